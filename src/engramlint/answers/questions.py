"""A finding as `review` shows it: each line in its context, with its author and date."""

import textwrap
from collections.abc import Iterator

from engramlint.answers.commits import blame
from engramlint.archive.archive import Archive
from engramlint.archive.engram import Engram
from engramlint.archive.git import git_root
from engramlint.engine.findings import Finding, Location
from engramlint.terminal import printable

_CONTEXT_LINES = 2
_MAX_PLACES = 4
_MAX_ROWS_OF_A_LINE = 8


def question(archive: Archive, finding: Finding, width: int) -> Iterator[tuple[str, str]]:
    """Rows that are safe for a terminal, each with its role: `title`, `place`, `marked` or `context`."""
    for row in textwrap.wrap(printable(f"{finding.severity} {finding.code} {finding.message}"), width):
        yield row, "title"
    for number, location in enumerate(finding.locations[:_MAX_PLACES], 1):
        engram = archive.engram(location.path)
        about = "; ".join(_about(archive, engram, location))
        yield "", ""
        yield printable(f"[{number}] {location.path}:{location.line}  {about}").rstrip(), "place"
        if engram:
            yield from _excerpt(engram, location, width)
    yield "", ""
    for remark in (finding.data.get("newer_because"), finding.hint):
        for row in textwrap.wrap(printable(str(remark or "")), width):
            yield row, "context"


def _about(archive: Archive, engram: Engram | None, location: Location) -> Iterator[str]:
    if git_root(archive.root):
        yield blame(archive.root, location.path, location.line) or "not in git yet"
    for day in (engram.recorded_at, engram.valid_from, engram.valid_to) if engram else ():
        if day:
            yield f"{day.key} {day.date}"


def _excerpt(engram: Engram, location: Location, width: int) -> Iterator[tuple[str, str]]:
    first = max(1, location.line - _CONTEXT_LINES)
    last = min(location.end_line, location.line + _MAX_ROWS_OF_A_LINE) + _CONTEXT_LINES
    for number, line in enumerate(engram.lines[first - 1 : last], first):
        is_marked = location.line <= number <= location.end_line
        start = location.column - 1 if number == location.line and location.column > width else 0
        text = printable(line[start : start + width * _MAX_ROWS_OF_A_LINE])
        rows = textwrap.wrap(text, width - 10, max_lines=_MAX_ROWS_OF_A_LINE if is_marked else 1) or [""]
        for index, row in enumerate(rows):
            gutter = f"{'>' if is_marked else ' '} {'' if index else number:>5} |"
            yield f"{gutter} {row}".rstrip(), "marked" if is_marked else "context"
