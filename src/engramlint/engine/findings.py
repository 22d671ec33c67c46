"""What a run produces."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any, Literal, TypeVar, overload

from engramlint.archive.engram import Engram
from engramlint.files import shown_path

Severity = Literal["error", "warning", "notice"]
SEVERITIES: tuple[Severity, ...] = ("error", "warning", "notice")
_QUOTE_LENGTH = 500
_Frozen = TypeVar("_Frozen", "Finding", "Location")


@dataclass(frozen=True)
class Location:
    """Lines and columns count code points from 1. `end_column` is exclusive, and on `end_line`."""

    path: str
    line: int = 1
    column: int = 1
    end_line: int = 1
    end_column: int = 1
    message: str = ""
    quote: str = ""
    source: tuple[str, ...] = ()
    """The lines from `line` to `end_line`, as they stand in the file."""


def locate(engram: Engram, at: Any = None, message: str = "", quote: str = "") -> Location:
    """A place in an engram.

    `at` is a line number, or anything with a `line`: a link, a frontmatter value, a date, a status,
    an observation. Its `column`, `end_line` and `end_column` are used where it has them.
    """
    lines = engram.lines
    if at is None:
        at = engram.frontmatter.values.get("title") or next(iter(engram.headings), 1)
    line = at if isinstance(at, int) else at.line
    end_line = max(line, getattr(at, "end_line", line))
    source = tuple(lines[line - 1 : end_line]) or ("",)
    column = getattr(at, "column", 1)
    line_end = len(source[-1].rstrip()) + 1
    end_column = min(getattr(at, "end_column", line_end), line_end)
    if not quote:
        start = max(0, column - _QUOTE_LENGTH // 2) if len(source[0]) > _QUOTE_LENGTH else 0
        quote = source[0][start : start + _QUOTE_LENGTH].strip()
    if end_line == line:
        end_column = max(end_column, column)
    return made(Location, engram.path, line, column, end_line, end_column, message, quote, source)


@dataclass(frozen=True)
class Answer:
    """One way to answer a finding: the arguments of an `engramlint` command."""

    description: str
    arguments: tuple[str, ...]


@dataclass(frozen=True)
class Finding:
    """A question about one place in the archive. Rules make these with `Rule.finding`."""

    code: str
    name: str
    severity: Severity
    message: str
    location: Location
    hint: str = ""
    related: tuple[Location, ...] = ()
    data: Mapping[str, Any] = field(default_factory=dict)
    evidence: str = ""
    """What tells this finding from the rule's others in the file. Holds no line number and not today."""
    scope: str | None = ""
    """What an acknowledgment must name; None if the finding cannot be acknowledged."""
    cause: str = ""
    """Findings of a rule with the same cause are shown as a group."""
    mechanical: bool = False
    priority: int = 0
    id: str = ""
    answers: tuple[Answer, ...] = ()

    @property
    def path(self) -> str:
        return self.location.path

    @property
    def line(self) -> int:
        return self.location.line

    @property
    def column(self) -> int:
        return self.location.column

    @property
    def quote(self) -> str:
        return self.location.quote

    @property
    def locations(self) -> tuple[Location, ...]:
        return (self.location, *self.related)


def made(kind: type[_Frozen], *values: Any) -> _Frozen:
    """From all the fields in order. Several times quicker than the constructor, which sets each by a call."""
    new = object.__new__(kind)
    vars(new).update(zip(kind.__match_args__, values, strict=True))
    return new


def changed(original: _Frozen, **changes: Any) -> _Frozen:
    """`dataclasses.replace`, several times quicker: a large archive has thousands of findings."""
    copy = object.__new__(type(original))
    vars(copy).update(vars(original), **changes)
    return copy


@dataclass
class Summary:
    files: int = 0
    acknowledged: int = 0
    lines_compared: int = 0
    pairs_scored: int = 0
    pending: int = 0


@dataclass
class Report(Sequence[Finding]):
    """The findings of a run, in order, and what else must be said about it. Paths are relative to `root`."""

    root: Path
    findings: list[Finding] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)
    """Why a rule could not run or finish. With any, the findings are incomplete."""
    summary: Summary = field(default_factory=Summary)
    pending_lines: set[str] = field(default_factory=set)
    """The hashes of the statements that still wait for a model."""

    @overload
    def __getitem__(self, index: int) -> Finding: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Finding]: ...
    def __getitem__(self, index: int | slice) -> Finding | Sequence[Finding]:
        return self.findings[index]

    def __len__(self) -> int:
        return len(self.findings)

    def __iter__(self) -> Iterator[Finding]:
        return iter(self.findings)

    def reaches(self, severity: Severity) -> bool:
        """Whether any finding is at least this severe."""
        severe = SEVERITIES[: SEVERITIES.index(severity) + 1]
        return any(finding.severity in severe for finding in self.findings)

    def relative_to(self, folder: Path) -> "Report":
        if folder == self.root:
            return self

        @cache
        def rebased(path: str) -> str:
            return shown_path(self.root / path, folder)

        def move(location: Location) -> Location:
            return changed(location, path=rebased(location.path))

        moved = [
            changed(f, location=move(f.location), related=tuple(map(move, f.related))) for f in self.findings
        ]
        return replace(self, root=folder, findings=moved)

    def add(self, other: "Report") -> None:
        """Take in another archive's report."""
        self.findings += other.relative_to(self.root).findings
        self.notes += [note for note in other.notes if note not in self.notes]
        self.failures += [failure for failure in other.failures if failure not in self.failures]
        self.pending_lines |= other.pending_lines
        self.summary = Summary(
            **{name: count + getattr(other.summary, name) for name, count in vars(self.summary).items()}
        )
