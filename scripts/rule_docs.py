"""Write docs/rules.md from the installed rules, and refresh the examples in the rules' pages."""

import argparse
import sys
from pathlib import Path

from engramlint.archive.profiles import PROFILES
from engramlint.engine.plugins import installed
from engramlint.testing import refreshed_page

PROJECT = Path(__file__).resolve().parent.parent
HEAD = """\
# Rules

<!-- Written by scripts/rule_docs.py. -->

`engramlint explain CODE` prints a rule's page. `--select CODE`, or `rules: {CODE: on}` in `.engramlint.yaml`,
turns on a rule that the profile leaves off. V301 and V302 also need `evolve.contradictions`.

| Code | Name | Severity | Profiles | Finds |
|---|---|---|---|---|
"""


def built_in_rules():
    return [rule for rule in installed().rules.values() if rule.__module__.startswith("engramlint.")]


def table():
    rows = []
    for rule in built_in_rules():
        profiles = ", ".join(name for name, profile in PROFILES.items() if rule.code not in profile.rules_off)
        link = f"[{rule.code}](../rules/{rule.code}/README.md)"
        rows.append(f"| {link} | {rule.name} | {rule.severity} | {profiles} | {rule.summary} |\n")
    return HEAD + "".join(rows)


def stale_pages():
    """Each page that differs from what it should be, with its right text."""
    pages = {PROJECT / "docs/rules.md": table()}
    pages |= {folder / "README.md": refreshed_page(r) for r in built_in_rules() if (folder := r.folder())}
    return {path: text for path, text in pages.items() if path.read_text(encoding="utf-8") != text}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="write nothing, and fail if a page is stale")
    check_only = parser.parse_args().check
    stale = stale_pages()
    if check_only and stale:
        sys.exit("\n".join(f"{path} is stale: run `python scripts/rule_docs.py`" for path in stale))
    for path, text in stale.items():
        path.write_text(text, encoding="utf-8", newline="\n")
