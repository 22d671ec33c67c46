"""Fitting the marked part of a source line into the width of a terminal."""

import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from engramlint.terminal import printable

_MAX_ROWS = 4
_LEAD_IN = 16
_CUT = "..."


class Row(NamedTuple):
    text: str
    marks: str


def rows(line: str, start: int, end: int, room: int) -> Iterator[Row]:
    """`line[start:end]` with what fits around it, wrapped at spaces. Dots stand for what is cut."""
    room -= len(_CUT)
    length = len(line.rstrip())
    end = min(end, length)
    stays_left = _fitting(line, 0, room) >= min(end, start + room // 2)
    offset = 0 if stays_left else max(0, min(start, length) - min(_LEAD_IN, room // 4))
    lead = _CUT * bool(offset)
    for number in range(1, _MAX_ROWS + 1):
        stop = min(length, _fitting(line, offset, room - len(lead)))
        if stop < length and (space := line.rfind(" ", max(start, (offset + stop) // 2), stop)) > 0:
            stop = space + 1
        is_last = stop >= end or number == _MAX_ROWS
        # Behind a bar, `printable` keeps the length.
        text = printable(f"|{line[offset:stop]}")[1:].rstrip()
        first, last = max(0, start - offset), max(0, end - offset)
        marks = " " * cells(lead + text[:first]) + "^" * max(1, cells(text[first:last]))
        yield Row(lead + text + _CUT * (is_last and stop < length), marks)
        if is_last:
            return
        offset, lead = stop, ""


def _fitting(line: str, offset: int, room: int) -> int:
    """Where the longest piece from `offset` that fits ends."""
    piece = line[offset : offset + room]
    if not piece.isascii():
        for index, character in enumerate(piece):
            if (room := room - cells(character)) < 0:
                return offset + index
    return offset + len(piece)


def cells(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(
        0 if unicodedata.category(c) in ("Mn", "Me", "Cf") else 1 + (unicodedata.east_asian_width(c) in "WF")
        for c in text
    )
