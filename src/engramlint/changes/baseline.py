"""A committed list of known findings, so that an old archive can adopt the tool as it is."""

import json
import os
import posixpath
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from engramlint.archive.layout import CONFIG_NAME
from engramlint.archive.limits import Unreadable
from engramlint.archive.text import decode, unify_line_ends
from engramlint.changes.matching import Identity, identity, take_known
from engramlint.engine.findings import Finding, Report
from engramlint.engine.workspace import Workspace
from engramlint.errors import EngramlintError
from engramlint.files import write_atomically
from engramlint.terminal import plural

_VERSION = 1
_MARK = "# engramlint baseline, version "
_HEADER = f"""\
{_MARK}{_VERSION}
# Known findings: path, rule, evidence. Update with `engramlint check --write-baseline`.
"""
_MAX_BYTES = 64 * 1024 * 1024


@dataclass
class Baseline:
    workspace: Workspace
    path: str
    entries: Counter[Identity] = field(default_factory=Counter)
    problems: list[str] = field(default_factory=list)
    is_ours: bool = True
    """False if the file is there and is no baseline that this version can read."""

    @classmethod
    def of(cls, workspace: Workspace) -> "Baseline":
        """Empty if the file is not there. What cannot be read of it is in `problems`."""
        baseline = cls(workspace, _path(workspace))
        if workspace.source.exists(baseline.path):
            try:
                baseline._read(decode(workspace.source.read(baseline.path, _MAX_BYTES)).text)
            except Unreadable as error:
                baseline.problems.append(f"{baseline.path}:{error.line}: {error.message}")
                baseline.is_ours = False
        return baseline

    def _read(self, text: str) -> None:
        lines = [
            (n, line.strip()) for n, line in enumerate(unify_line_ends(text).split("\n"), 1) if line.strip()
        ]
        marks = [(number, line.removeprefix(_MARK)) for number, line in lines if line.startswith(_MARK)]
        if lines and not marks:
            raise Unreadable(f"this is not a baseline, as it lacks the line `{_MARK}{_VERSION}`")
        if marks and marks[0][1] != str(_VERSION):
            raise Unreadable("this baseline is for another version of engramlint; upgrade it", marks[0][0])
        damaged = []
        for number, line in lines:
            if entry := _entry(line):
                self.entries[entry] += 1
            elif not line.startswith("#"):
                damaged.append(number)
        if damaged:
            self.problems.append(
                f'{self.path}:{damaged[0]}: this is not a ["path", "rule", "evidence"] entry; '
                "mend it, or run `engramlint check --write-baseline`"
            )

    def apply(self, report: Report, already_known: Sequence[Finding] = ()) -> None:
        """Take the listed findings out of a report. `already_known` ones use up their entries first."""
        report.failures += self.problems
        if not (self.entries and report.findings):
            return
        entries = self._after_moves([*already_known, *report])
        take_known(already_known, entries)
        count, report.findings = len(report), take_known(report, entries)
        if count := count - len(report):
            report.notes.append(
                f"not reported: {plural(count, 'finding')} listed in {self.path}; --no-baseline shows them"
            )

    def write(self, findings: Iterable[Finding], was_checked: Callable[[Identity], bool]) -> int:
        """Keeps the entries that this run could not have found. Returns how many there are now."""
        if not self.is_ours:
            raise EngramlintError(f"{self.problems[0]}; it was not overwritten")
        file = self.workspace.root / self.path
        if os.path.realpath(file) != os.path.join(
            os.path.realpath(self.workspace.root), *self.path.split("/")
        ):
            raise EngramlintError(f"{self.path} is reached through a symbolic link, and was not written")
        kept = Counter({entry: count for entry, count in self.entries.items() if not was_checked(entry)})
        entries = kept | Counter(map(identity, findings))
        text = _HEADER + "".join(f"{json.dumps(e, ensure_ascii=False)}\n" for e in sorted(entries.elements()))
        if file.is_file() and b"\r\n" in file.read_bytes():
            text = text.replace("\n", "\r\n")
        # A name that is not valid UTF-8 becomes a JSON escape.
        write_atomically(file, text.encode(errors="backslashreplace"))
        return entries.total()

    def _after_moves(self, findings: Sequence[Finding]) -> Counter[Identity]:
        """A vanished file's entries pass to an unlisted one with its name, or with just its findings."""
        listed, found = _by_path(self.entries.elements()), _by_path(map(identity, findings))
        unlisted = [path for path in found if path not in listed]
        gone = [path for path in listed if path not in found and not self.workspace.source.exists(path)]
        by_name = {posixpath.basename(path): path for path in unlisted}
        by_findings = {found[path]: path for path in unlisted if any(evidence for _, evidence in found[path])}
        moves = {
            path: by_findings.get(listed[path]) or by_name.get(posixpath.basename(path)) for path in gone
        }
        return Counter(
            entry._replace(path=moves.get(entry.path) or entry.path) for entry in self.entries.elements()
        )


def _by_path(entries: Iterable[Identity]) -> dict[str, tuple[tuple[str, str], ...]]:
    grouped = defaultdict(list)
    for path, code, evidence in entries:
        grouped[path].append((code, evidence))
    return {path: tuple(sorted(group)) for path, group in grouped.items()}


def _entry(line: str) -> Identity | None:
    try:
        fields = json.loads(line)
    except (ValueError, RecursionError):
        return None
    is_entry = isinstance(fields, list) and len(fields) == 3 and all(isinstance(f, str) for f in fields)
    return Identity(*fields) if is_entry and _is_inside(fields[0]) else None


def _is_inside(path: str) -> bool:
    folders = path.split("/")
    return bool(folders[0]) and ".." not in folders and "\0" not in path and not os.path.splitdrive(path)[0]


def _path(workspace: Workspace) -> str:
    written = workspace.settings["baseline"]
    path = posixpath.normpath(written.strip().replace("\\", "/"))
    if not _is_inside(path) or path in (".", CONFIG_NAME) or ".git" in path.lower().split("/"):
        origin = workspace.settings.origin("baseline")
        raise EngramlintError(f"{origin}: `baseline` must be a file inside the archive, not `{written[:80]}`")
    return str(path)
