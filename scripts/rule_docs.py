"""Write docs/rules.md from the installed rules, and refresh the examples in the rules' pages."""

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


if __name__ == "__main__":
    (PROJECT / "docs/rules.md").write_text(table(), encoding="utf-8", newline="\n")
    for rule in built_in_rules():
        if (folder := rule.folder()) and (page := refreshed_page(rule)) != rule.page():
            (folder / "README.md").write_text(page, encoding="utf-8", newline="\n")
