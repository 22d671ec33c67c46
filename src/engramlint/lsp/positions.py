"""From our lines and code points to the units that the editor counts in."""

from collections.abc import Sequence
from difflib import SequenceMatcher

from lsprotocol import types
from pygls.workspace import PositionCodec

from engramlint.answers.draft import lines_with_ends
from engramlint.engine.findings import Location

# Comparing more lines than this could take quadratic time.
_MAX_COMPARED_LINES = 2000


def range_of(place: Location, codec: PositionCodec) -> types.Range:
    lines = place.source or ("",)

    def position(line: int, column: int, text: str) -> types.Position:
        before = text[: max(0, column - 1)]
        return types.Position(max(0, line - 1), codec.client_num_units(before))

    start = position(place.line, place.column, lines[0])
    return types.Range(start, max(start, position(place.end_line, place.end_column, lines[-1])))


def text_edits(old_text: str, new_text: str, codec: PositionCodec) -> list[types.TextEdit]:
    """Whole lines, and only those that differ, so that the cursor and marks stay where they are."""
    old, new = lines_with_ends(old_text), lines_with_ends(new_text)

    def start_of(index: int) -> types.Position:
        if old and index == len(old) and not old[-1].endswith(("\n", "\r")):
            return types.Position(index - 1, codec.client_num_units(old[-1]))
        return types.Position(index, 0)

    return [
        types.TextEdit(types.Range(start_of(first), start_of(last)), "".join(lines))
        for first, last, lines in _differences(old, new)
    ]


def _differences(old: Sequence[str], new: Sequence[str]) -> list[tuple[int, int, Sequence[str]]]:
    head = _shared_start(old, new)
    tail = _shared_start(old[head:][::-1], new[head:][::-1])
    old, new = old[head : len(old) - tail], new[head : len(new) - tail]
    if len(old) + len(new) > _MAX_COMPARED_LINES:
        return [(head, head + len(old), new)]
    return [
        (head + first, head + last, new[start:end])
        for kind, first, last, start, end in SequenceMatcher(None, old, new).get_opcodes()
        if kind != "equal"
    ]


def _shared_start(old: Sequence[str], new: Sequence[str]) -> int:
    pairs = enumerate(zip(old, new, strict=False))
    return next((index for index, (one, other) in pairs if one != other), min(len(old), len(new)))
