"""The harness that tests a rule against its folder: `rules/<CODE>/` with README.md, fail/ and pass/."""

import os
import re
import shutil
import tempfile
from dataclasses import replace
from datetime import UTC, date, datetime, time, timedelta
from pathlib import Path

from engramlint.archive.layout import CONFIG_NAME
from engramlint.archive.sources import Overlay
from engramlint.engine.context import Request
from engramlint.engine.findings import Finding
from engramlint.engine.plugins import Registry, installed
from engramlint.engine.rule import Rule
from engramlint.engine.run import run_rules
from engramlint.engine.workspace import open_workspace

TODAY = date(2026, 12, 25)
SECTIONS = ("Why it matters", "Failing example", "Passing example", "Options", "When to suppress")
# `Kiln.md.overlay` is read as `Kiln.md`: for a name that not every file system could hold.
_OVERLAY = ".overlay"
_FILE_AGE = timedelta(days=30)
_SHOWN_FILE = re.compile(r"^`((?:fail|pass)/[^`\n]+)`:\n\n(`{3,})(\w*)\n.*?^\2$", re.MULTILINE | re.DOTALL)


def assert_rule(rule: type[Rule], *, today: date = TODAY) -> None:
    """The rule has a complete page, fires in each failing archive, and is quiet in each passing one."""
    faults = page_faults(rule)
    for kind in ("fail", "pass"):
        archives = example_archives(rule, kind)
        faults += [] if archives else [f"there is no archive in {kind}/"]
        for archive in archives:
            found = run_rule(rule, archive, today=today)
            if kind == "pass":
                faults += [f"{archive / f.path}:{f.line}: {f.message}" for f in found]
            elif not found:
                faults.append(f"nothing is found in {archive}")
    if faults:
        raise AssertionError(f"{rule.code}: " + "\n".join(faults))


def example_archives(rule: type[Rule], kind: str) -> list[Path]:
    """`fail/` or `pass/` itself if a file lies directly in it, else each of its folders."""
    folder = rule.folder()
    entries = sorted((folder / kind).glob("*")) if folder else []
    return [entries[0].parent] if any(entry.is_file() for entry in entries) else entries


def run_rule(rule: type[Rule], archive: str | os.PathLike[str], *, today: date = TODAY) -> list[Finding]:
    """The findings of a rule, installed or not, in a copy of a folder whose files are a month old."""
    registry = installed()
    if registry.rules.get(rule.code) is not rule:
        registry = Registry()
        registry.rules[rule.code] = rule
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(shutil.copytree(archive, Path(scratch, "archive")))
        # Marks the root, so that no repository or config above the copy takes part.
        (root / CONFIG_NAME).touch()
        changed = datetime.combine(today - _FILE_AGE, time(), UTC).timestamp()
        for path in root.rglob("*"):
            os.utime(path, (changed, changed))
        overlaid = {}
        for path in list(root.rglob(f"*{_OVERLAY}")):
            overlaid[path.relative_to(root).as_posix().removesuffix(_OVERLAY)] = path.read_bytes()
            path.unlink()
        workspace = open_workspace(root)
        workspace = replace(workspace, source=Overlay(workspace.source, overlaid))
        loaded = workspace.load(use_cache=False)
        request = Request(("ALL" if rule.runs_last else rule.code,), today=today, use_cache=False)
        report = run_rules(loaded, workspace.settings, request, registry=registry)
    unreadable = [] if rule.reads_unreadable else [e.path for e in loaded.engrams if not e.readable]
    faults = [*report.failures, *(f"{path} cannot be read" for path in unreadable)]
    if faults:
        raise AssertionError(f"{os.fspath(archive)}: " + "\n".join(faults))
    return [finding for finding in report if finding.code == rule.code]


def page_faults(rule: type[Rule]) -> list[str]:
    if rule.folder() is None:
        return [f"there is no rules/{rule.code}/README.md beside or above {rule.__module__}"]
    page = rule.page()
    expected = [
        f"# {rule.code} {rule.name}\n",
        f"| {rule.severity} |",
        *(f"\n## {section}\n" for section in SECTIONS),
        *(f"`{option}`" for option in rule.options),
    ]
    faults = [f"the page lacks {text.strip()!r}" for text in expected if text not in page]
    return faults + ["the page's examples differ from their files"] * (refreshed_page(rule) != page)


def refreshed_page(rule: type[Rule]) -> str:
    """The page, with each block that follows a line such as `fail/note.md`: read again from its file."""

    def block(match: re.Match[str]) -> str:
        text = Path(rule.folder() or "", match[1]).read_text(encoding="utf-8").rstrip("\n")
        return f"`{match[1]}`:\n\n{match[2]}{match[3]}\n{text}\n{match[2]}"

    return _SHOWN_FILE.sub(block, rule.page())
