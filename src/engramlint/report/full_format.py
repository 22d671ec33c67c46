"""For people: each finding with its source lines, then its hint. Findings with one cause are grouped."""

import shutil
import unicodedata
from collections.abc import Iterator

from engramlint.engine.findings import Finding, Location, Report
from engramlint.terminal import plural, printable

_STYLES = {"error": "1;31", "warning": "1;33", "notice": "1;36", "bold": "1", "frame": "34", "faint": "2"}
_LINES_PER_FRAME = 4
_PLACES_PER_GROUP = 5
_PIPED_WIDTH = 200


class _Painter:
    def __init__(self, colour: bool) -> None:
        self._colour = colour
        self._width = max(40, shutil.get_terminal_size().columns) if colour else _PIPED_WIDTH

    def paint(self, text: str, style: str) -> str:
        return f"\x1b[{_STYLES[style]}m{text}\x1b[0m" if self._colour else text

    def group(self, findings: list[Finding]) -> Iterator[str]:
        first, *others = findings
        label = self.paint(f"{first.severity} {first.code}", first.severity)
        yield f"{self.paint(printable(_place(first.location)), 'bold')}: {label} {printable(first.message)}"
        gutter = max(len(str(location.end_line)) for location in first.locations)
        yield from self._frame(first.location, gutter, first.severity)
        for location in first.related:
            yield f" {' ' * gutter}{self.paint('-->', 'frame')} {printable(_place(location))}"
            yield from self._frame(location, gutter, "notice")
        if first.hint:
            yield f"  {self.paint('hint:', 'bold')} {printable(first.hint)}"
        if others:
            yield f"  the same cause in {plural(len(others), 'more place')}:"
            for other in others[:_PLACES_PER_GROUP]:
                yield f"    {printable(_place(other.location))} {self.paint(f'(id {other.id})', 'faint')}"
            if len(others) > _PLACES_PER_GROUP:
                yield "    ... (--format concise lists them all)"
        yield self.paint(f"  id: {first.id}", "faint")
        yield ""

    def _frame(self, location: Location, gutter: int, style: str) -> Iterator[str]:
        bar, room = self.paint("|", "frame"), self._width - gutter - 5
        shown = location.source[:_LINES_PER_FRAME] if any(location.source) else ()
        for number, line in enumerate(shown, location.line):
            start = location.column - 1 if number == location.line else len(line) - len(line.lstrip())
            end = location.end_column - 1 if number == location.end_line else len(line.rstrip())
            label = location.message if number == location.line + len(shown) - 1 else ""
            for index, (row, first, last) in enumerate(_rows(line, start, end, room)):
                yield f" {self.paint(f'{number if not index else chr(32):>{gutter}}', 'frame')} {bar} {printable(row)}".rstrip()
                marks = " " * _cells(row[:first]) + "^" * max(1, _cells(row[first:last]))
                yield f" {' ' * gutter} {bar} {self.paint(marks, style)}"
            if label:
                yield f" {' ' * gutter} {bar} {self.paint(printable(label), style)}"


def _rows(line: str, start: int, end: int, room: int) -> Iterator[tuple[str, int, int]]:
    """The marked part of a line in rows that fit, each with the span to mark."""
    offset = 0 if end <= room or start < room // 2 else start - min(start, 20)
    for _ in range(_LINES_PER_FRAME):
        row = line[offset : offset + room]
        if end > offset + room and (space := row.rfind(" ", max(room // 2, start - offset))) > 0:
            row = row[: space + 1]
        yield row, max(0, start - offset), min(len(row.rstrip()), end - offset)
        offset += len(row)
        if offset >= end or not row:
            return


def _cells(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(
        0 if unicodedata.combining(c) else 2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in text
    )


def _place(location: Location) -> str:
    return f"{location.path}:{location.line}:{location.column}"


def render(report: Report, *, colour: bool) -> str:
    groups: dict[object, list[Finding]] = {}
    for index, finding in enumerate(report):
        groups.setdefault((finding.code, finding.cause) if finding.cause else index, []).append(finding)
    painter = _Painter(colour)
    return "".join(f"{line}\n" for group in groups.values() for line in painter.group(group))
