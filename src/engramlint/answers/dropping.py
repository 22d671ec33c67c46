"""Removing one statement from a note."""

import re
from datetime import date

from engramlint.answers import authorship, frontmatter
from engramlint.answers.aftermath import settle
from engramlint.answers.change import Change
from engramlint.answers.draft import Draft, Splice
from engramlint.answers.pieces import Passage, Piece, choose, words
from engramlint.archive.archive import Archive
from engramlint.archive.engram import Engram
from engramlint.archive.fields import Fields

_IGNORE_COMMENT = re.compile(r"\s*<!--\s*engramlint:\s*ignore\b[^<>]*-->\s*")


def plan_drop(
    archive: Archive,
    engram: Engram,
    line: int,
    text: str | None = None,
    *,
    by: str | None = None,
    today: date | None = None,
) -> Change:
    """`text` picks one of a line's sentences, and finds the statement again if its line has moved."""
    change = Change(archive.root)
    change.notes += drop_statement(change.draft(engram), line, text)
    by, today = by or authorship.author(archive.root), today or authorship.now().date()
    settle(change, archive, engram, today, reason=f"dropped as stale from {engram.title}", by=by)
    return change


def drop_statement(draft: Draft, line: int, text: str | None) -> list[str]:
    """Returns lines that tell the user all that went."""
    piece = choose(draft, line, text)
    passage, before = piece.passage, draft.engram
    told = [f"this goes: {piece.text}"]
    if passage.kind == "description":
        _drop_from_description(draft, piece)
        return told
    if piece.is_whole:
        first, last = _extent(before, passage)
        nested = before.lines[passage.end_line : last]
        told += [f"and with it, nested under it: {row.strip()}" for row in nested if row.strip(" \t>")]
        draft.splice([_without_lines(draft, first, last)])
        expected = [block.text for block in before.blocks if not first <= block.line <= last]
    else:
        start, end = _with_a_gap(piece)
        draft.splice([Splice(passage.offset + start, passage.offset + end)])
        rest = passage.source[:start] + passage.source[end:]
        expected = [rest if block.line == passage.line else block.text for block in before.blocks]
    after = draft.engram
    # Crystalline's observations are not CommonMark's blocks, and whole lines of its grammar stand alone.
    is_exact = before.profile.strict and passage.kind == "observation"
    rest_is_same = is_exact or [words(block.text) for block in after.blocks] == list(map(words, expected))
    if not rest_is_same or after.frontmatter != before.frontmatter:
        draft.restore(before)
        raise draft.refusal("the text around this statement would be read differently without it", line)
    return told


def _drop_from_description(draft: Draft, piece: Piece) -> None:
    found = Fields(draft.engram.frontmatter.values, draft.engram.profile).find("description")
    assert found is not None
    if piece.is_whole:
        frontmatter.remove(draft, found[0])
    else:
        start, end = _with_a_gap(piece)
        frontmatter.set_value(draft, found[0], piece.passage.source[:start] + piece.passage.source[end:])


def _with_a_gap(piece: Piece) -> tuple[int, int]:
    """The sentence and the space on one side of it, so that no two lines are joined needlessly."""
    start, end = piece.span
    first, last = piece.chosen[0], piece.chosen[-1]
    before = piece.sentences[first - 1][1] if first else None
    after = piece.sentences[last + 1][0] if last + 1 < len(piece.sentences) else None
    if before is not None and (after is None or re.search("[\r\n]", piece.passage.source[end:after])):
        return before, end
    return start, after or end


def _extent(engram: Engram, passage: Passage) -> tuple[int, int]:
    """The first and last line. What is nested in a list item would otherwise hang from the one above."""
    lines, first, last = engram.lines, passage.line, passage.end_line
    if passage.kind != "paragraph":
        quotes, indent = _depth(lines[first - 1])
        for number in range(last + 1, len(lines) + 1):
            if lines[number - 1].strip(" \t>"):
                inner_quotes, inner_indent = _depth(lines[number - 1], quotes)
                if inner_quotes < quotes or inner_indent < indent + 2:
                    break
                last = number
    # Left behind, the comment would cover the next statement.
    has_comment = first > engram.body_line and _IGNORE_COMMENT.fullmatch(lines[first - 2])
    return first - bool(has_comment), last


def _depth(line: str, quotes: int = -1) -> tuple[int, int]:
    """How many quote marks a line has, up to a limit, and its indentation after them."""
    lead = line[: len(line) - len(line.lstrip(" \t>"))].expandtabs(4).split(">", quotes)
    return len(lead) - 1, len(lead[-1]) - len(lead[-1].lstrip())


def _without_lines(draft: Draft, first: int, last: int) -> Splice:
    """Takes one blank line too, where two would meet."""
    lines = draft.engram.lines

    def is_blank(number: int) -> bool:
        return not 1 <= number <= len(lines) or not lines[number - 1].strip(" \t>")

    if is_blank(first - 1) and is_blank(last + 1):
        if draft.line_start(last + 1) < len(draft.text):
            last += 1
        elif first > draft.engram.body_line:
            first -= 1
    return Splice(draft.line_start(first), draft.line_start(last + 1))
