"""Which statement a line number, and perhaps some words, point at."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Literal, NamedTuple

from engramlint.answers.draft import Draft, Refusal
from engramlint.archive.fields import Fields
from engramlint.archive.parts import Block, Observation
from engramlint.archive.text import collapse, fold

Span = tuple[int, int]

_ITEM_MARKER = re.compile(r"[ \t>]*(?:[-*+]|\d{1,9}[.)])[ \t]+")
_WORD = re.compile(r"[^\W_]+")
_LINK = re.compile(r"\[\[[^\[\]]{1,300}\]\]|\[[^\[\]]{0,300}\]\([^()]{0,500}\)")
_LINE_BREAK = re.compile(r"[\r\n][\s>]*+")
# A hard break, or a next line that starts with a label such as `**Owner**:`.
_NEW_THOUGHT = re.compile(r"(?:  |\\)[\r\n]|[\r\n][\s>]*+(?=(?:\*\*|__)[^*_\n]{1,50}(?::[*_]|[*_]{2}:))")
_UNREAD = re.compile(r"\]\([^()]*\)|\]\[[^\[\]]*\]|\[\[[^\[\]|]*\||<[^<>]*>|\[\^[^\[\]]*\]")
_SHOWN = 50


class Passage(NamedTuple):
    """A list item's text, a paragraph, or the description in the frontmatter."""

    kind: Literal["observation", "item", "paragraph", "description"]
    line: int
    end_line: int
    source: str
    offset: int
    """Where `source` starts in the draft's text. A description's is its value, and has no offset."""


class Piece(NamedTuple):
    passage: Passage
    sentences: Sequence[Span]
    chosen: range

    @property
    def is_whole(self) -> bool:
        return len(self.chosen) == len(self.sentences)

    @property
    def span(self) -> Span:
        return self.sentences[self.chosen[0]][0], self.sentences[self.chosen[-1]][1]

    @property
    def text(self) -> str:
        return collapse(self.passage.source[slice(*self.span)])


def words(text: str) -> list[str]:
    return _WORD.findall(fold(text))


def choose(draft: Draft, line: int, text: str | None) -> Piece:
    passages = list(_passages(draft))
    here = next((passage for passage in passages if passage.line <= line <= passage.end_line), None)
    if text is not None:
        return _by_words(draft, here, passages, line, words(text))
    if here is None:
        is_in_file = draft.line_start(line) < len(draft.text)
        cause = (
            "holds no statement: no list item, paragraph or description" if is_in_file else "is past the end"
        )
        raise Refusal(f"{draft.path}:{line} {cause}; `engramlint check` shows where findings stand now")
    sentences = _sentences(here)
    if here.kind != "paragraph":
        return Piece(here, sentences, range(len(sentences)))
    pieces = _on_line(draft, [Piece(here, sentences, range(n, n + 1)) for n in range(len(sentences))], line)
    if len(pieces) != 1:
        shown = ", ".join(f'"{piece.text[:_SHOWN]}"' for piece in pieces[:5])
        raise Refusal(
            f"{draft.path}:{line} holds {len(pieces)} sentences ({shown}); pick one with --text WORDS"
        )
    return pieces[0]


def _by_words(
    draft: Draft, here: Passage | None, everywhere: list[Passage], line: int, wanted: list[str]
) -> Piece:
    found = list(_holding(here, wanted)) if here else []
    found = found or [piece for passage in everywhere for piece in _holding(passage, wanted)]
    if len(found) > 1:
        found = [piece for piece in found if words(piece.text) == wanted] or found
        found = _on_line(draft, found, line) or found
    if len(found) != 1:
        count = f"{len(found)} statements hold" if found else "no statement holds"
        raise Refusal(f"{draft.path}:{line}: {count} the words given with --text; copy them from the note")
    return found[0]


def _holding(passage: Passage, wanted: list[str]) -> Iterator[Piece]:
    """The runs of sentences with these words, as they are written or as they are displayed."""
    sentences = _sentences(passage)
    runs: dict[range, None] = {}
    for source in (passage.source, _UNREAD.sub(_blank, passage.source)):
        numbered = [
            (word, n) for n, (start, end) in enumerate(sentences) for word in words(source[start:end])
        ]
        plain = [word for word, _ in numbered]
        for index, word in enumerate(plain):
            if [word] == wanted[:1] and plain[index : index + len(wanted)] == wanted:
                runs[range(numbered[index][1], numbered[index + len(wanted) - 1][1] + 1)] = None
    return (Piece(passage, sentences, run) for run in runs)


def _blank(match: re.Match[str]) -> str:
    return " " * len(match[0])


def _on_line(draft: Draft, pieces: list[Piece], line: int) -> list[Piece]:
    first, last = draft.line_start(line), draft.line_end(line)
    return [p for p in pieces if p.passage.offset + p.span[0] < last and first < p.passage.offset + p.span[1]]


def _passages(draft: Draft) -> Iterator[Passage]:
    engram = draft.engram
    if found := Fields(engram.frontmatter.values, engram.profile).find("description"):
        value = found[1]
        yield Passage("description", value.line, value.end[0] - (value.end[1] == 1), engram.description, 0)
    observed = {line for found in engram.observations for line in range(found.line, found.end_line + 1)}
    others = [block for block in engram.blocks if block.line not in observed]
    parts: list[Observation | Block] = [*engram.observations, *others]
    for part in parts:
        start = draft.offset((part.line, part.column))
        source = draft.text[start : draft.line_end(part.end_line)].rstrip()
        is_item = _ITEM_MARKER.fullmatch(draft.text, draft.line_start(part.line), start)
        kind: Literal["observation", "item", "paragraph"] = "item" if is_item else "paragraph"
        yield Passage(
            "observation" if part.line in observed else kind, part.line, part.end_line, source, start
        )


def _sentences(passage: Passage) -> list[Span]:
    """V302's sentences, so that a finding's quote is exactly what goes."""
    from engramlint.meaning.wording import sentences

    source = passage.source
    if passage.kind == "observation":
        return [(0, len(source))]
    flat = _LINK.sub(lambda match: "X" * len(match[0]), _LINE_BREAK.sub(_blank, source))
    starts = {start for start, _ in sentences(flat)} | {
        match.end() for match in _NEW_THOUGHT.finditer(source)
    }
    spans = []
    for start, end in pairwise(sorted({0, *starts, len(source)})):
        if (part := flat[start:end]).strip():
            spans.append((end - len(part.lstrip()), start + len(part.rstrip())))
    return spans or [(0, len(source))]
