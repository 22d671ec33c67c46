"""One file while it is being edited, in memory."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from engramlint.archive.engram import Engram
from engramlint.archive.parse import parse
from engramlint.archive.text import decode
from engramlint.archive.values import Position
from engramlint.errors import EngramlintError

_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_LINE_END = re.compile(r"\r\n|\r|\n")


class Refusal(EngramlintError):
    """A file cannot be edited as asked. Nothing was written."""


class Splice(NamedTuple):
    """Replaces the characters from `start` up to `end`. A `\\n` in `text` becomes the file's line end."""

    start: int
    end: int
    text: str = ""


def lines_with_ends(text: str) -> list[str]:
    return _LINE.findall(text)


class Draft:
    """`text` keeps the file's own line ends, and `engram` is always the reading of `text`."""

    def __init__(self, engram: Engram) -> None:
        if not engram.readable:
            problem = engram.problems[0]
            raise Refusal(f"{engram.path}:{problem.line}: {problem.message}; mend that before it is edited")
        self.path = engram.path
        self.original = engram.content
        self._decoded = decode(engram.content)
        self.original_text = self._decoded.text
        first_end = _LINE_END.search(self.original_text)
        self.newline = first_end[0] if first_end else "\n"
        self._become(self.original_text, engram)

    @property
    def content(self) -> bytes:
        return self.engram.content

    def can_hold(self, text: str) -> bool:
        """Whether the file's encoding has these characters."""
        try:
            text.encode(self._decoded.encoding)
        except UnicodeEncodeError:
            return False
        return True

    def offset(self, position: Position) -> int:
        """Where a line and column lie in `text`."""
        line, column = position
        return min(self.line_start(line) + column - 1, len(self.text))

    def line_start(self, line: int) -> int:
        return self._starts[line - 1] if line <= len(self._starts) else len(self.text)

    def line_end(self, line: int) -> int:
        """The offset of a line's break."""
        start = self.line_start(line)
        return start + len(self.text[start : self.line_start(line + 1)].rstrip("\r\n"))

    def splice(self, splices: Iterable[Splice]) -> None:
        """Make these edits at once; each one's offsets refer to the text before any of them."""
        pieces, done = [], 0
        for start, end, text in sorted(splices, key=lambda splice: splice[:2]):
            if start < done:
                raise self.refusal("two edits overlap")
            pieces += [self.text[done:start], text.replace("\n", self.newline)]
            done = end
        text = "".join([*pieces, self.text[done:]])
        content = self._decoded.bom + text.encode(self._decoded.encoding, "replace")
        engram = parse(self.path, content, self.engram.domain)
        if not engram.readable:
            raise self.refusal(f"it would become unreadable ({engram.problems[0].message})")
        if decode(content).text != text:
            raise Refusal(
                f"{self.path}: the new text does not fit {self._decoded.encoding}; save it as UTF-8"
            )
        self._become(text, engram)

    def restore(self, engram: Engram) -> None:
        """Go back to an earlier reading of this draft."""
        self._become(decode(engram.content).text, engram)

    def refusal(self, cause: str, line: int | None = None) -> Refusal:
        place = f"{self.path}:{line}" if line else self.path
        return Refusal(f"{place} cannot be edited safely: {cause}; make this change by hand")

    def _become(self, text: str, engram: Engram) -> None:
        self.text = text
        self.engram = engram
        self._starts = [0, *(match.end() for match in _LINE_END.finditer(text))]
