"""For people: each finding with its source lines, then its hint. Findings with one cause are grouped."""

import shutil
import sys
import textwrap
from collections.abc import Iterator

from engramlint.engine.findings import Finding, Location, Report
from engramlint.report.frames import rows
from engramlint.report.wording import place
from engramlint.terminal import plural, printable

_STYLES = {"error": "1;31", "warning": "1;33", "notice": "1;36", "bold": "1", "frame": "34", "faint": "2"}
_LINES_PER_FRAME = 4
_PLACES_PER_GROUP = 5
_MIN_WIDTH = 30
_PIPED_WIDTH = 200


class _Painter:
    def __init__(self, colour: bool) -> None:
        self._colour = colour
        on_screen = colour or sys.stdout.isatty()
        self._width = max(_MIN_WIDTH, shutil.get_terminal_size().columns) if on_screen else _PIPED_WIDTH

    def paint(self, text: str, style: str) -> str:
        return f"\x1b[{_STYLES[style]}m{text}\x1b[0m" if self._colour else text

    def group(self, findings: list[Finding]) -> Iterator[str]:
        first, *others = findings
        label = self.paint(f"{first.severity} {first.code}", first.severity)
        yield f"{self.paint(printable(place(first.location)), 'bold')}: {label} {printable(first.message)}"
        shown = first.related[:_PLACES_PER_GROUP]
        gutter = max(len(str(max(at.line, at.end_line))) for at in (first.location, *shown))
        yield from self._frame(first.location, gutter, first.severity)
        for location in shown:
            yield f" {' ' * gutter}{self.paint('-->', 'frame')} {printable(place(location))}"
            yield from self._frame(location, gutter, "notice")
        if more := len(first.related) - len(shown):
            yield f"  ... and {plural(more, 'more related place')} (--format json lists them all)"
        if first.hint:
            # Never wrapped, so that a command in it can be copied.
            yield f"  {self.paint('hint:', 'bold')} {printable(first.hint)}"
        yield self.paint(f"  id: {first.id}", "faint")
        if others:
            yield f"  the same cause in {plural(len(others), 'more place')}:"
            for other in others[:_PLACES_PER_GROUP]:
                yield f"    {printable(place(other.location))} {self.paint(f'(id {other.id})', 'faint')}"
            if len(others) > _PLACES_PER_GROUP:
                yield "    ... (--format concise lists them all)"
        yield ""

    def _frame(self, location: Location, gutter: int, style: str) -> Iterator[str]:
        bar, room = self.paint("|", "frame"), self._width - gutter - 4
        margin = f" {' ' * gutter} {bar}"
        shown = location.source[:_LINES_PER_FRAME] if any(location.source) else ()
        for number, line in enumerate(shown, location.line):
            start = location.column - 1 if number == location.line else len(line) - len(line.lstrip())
            end = location.end_column - 1 if number == location.end_line else len(line)
            numbered = f" {self.paint(f'{number:>{gutter}}', 'frame')} {bar}"
            for index, row in enumerate(rows(line, start, end, room)):
                yield f"{margin if index else numbered} {row.text}".rstrip()
                if row.text:
                    yield f"{margin} {self.paint(row.marks, style)}"
        if shown and len(location.source) > len(shown):
            yield f"{margin} ..."
        for words in textwrap.wrap(printable(location.message), room, break_on_hyphens=False):
            yield f"{margin} {self.paint(words, style)}"


def render(report: Report, *, colour: bool) -> str:
    groups: dict[object, list[Finding]] = {}
    for index, finding in enumerate(report):
        groups.setdefault((finding.code, finding.cause) if finding.cause else index, []).append(finding)
    painter = _Painter(colour)
    return "".join(f"{line}\n" for group in groups.values() for line in painter.group(group))
