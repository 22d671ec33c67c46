"""The first stage: the lines of an engram that V302 compares, each with its context."""

import unicodedata
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

from engramlint.archive.engram import Engram
from engramlint.archive.layout import MANIFEST_NAME
from engramlint.archive.parts import Observation
from engramlint.archive.text import collapse, line_hash
from engramlint.meaning import lexicon, prose, wording
from engramlint.regex import lazy

_COMMENT = lazy(r"\s?<!--[^<>]*+-->")


@dataclass(frozen=True, eq=False)
class Statement:
    engram: Engram
    text: str
    """As written. An acknowledgment names it by its hash."""
    reading: str
    """In plain words. A very long line is several statements, with one `text` and a part of it here."""
    context: str
    line: int
    column: int
    end_line: int
    end_column: int
    stands_alone: bool = False
    """An observation, or a line of a brief note: written as a claim, and not picked out of longer prose."""

    @cached_property
    def hash(self) -> str:
        return line_hash(self.text)

    @cached_property
    def words(self) -> frozenset[str]:
        return wording.content_words(self.reading)

    @property
    def in_context(self) -> str:
        """What the models read: the subject is often only in the title or heading."""
        return f"{self.context}: {self.reading}"


def statements_of(engram: Engram, mode: str) -> list[Statement]:
    """`mode` is `observations`, `all`, or `auto`, which reads prose only where there is no observation."""
    known = known_statements(engram)
    return list(known[mode] if mode in known else known.setdefault(mode, _read(engram, mode)))


def known_statements(engram: Engram) -> dict[str, list[Statement]]:
    """By mode. Kept on the engram, which two states of an archive share: the hook asks for both."""
    known: dict[str, list[Statement]] = vars(engram).setdefault("_statements", {})
    return known


def _read(engram: Engram, mode: str) -> list[Statement]:
    if not engram.readable or engram.path_in_domain == MANIFEST_NAME:
        return []
    found = list(_observations(engram))
    if mode == "all" or (mode == "auto" and not engram.observations):
        found += [*_description(engram), *_prose(engram)]
    return list({statement.in_context: statement for statement in reversed(found)}.values())[::-1]


def _statements(
    engram: Engram,
    text: str,
    headings: tuple[str, ...],
    place: tuple[int, int, int, int],
    observation: Observation | None = None,
) -> Iterator[Statement]:
    if not engram.profile.strict and not text.isascii():
        text = unicodedata.normalize("NFC", text)
    reading = wording.plain(prose.without_empty_label(text) + (_aside(observation) if observation else ""))
    context = wording.context(engram.title, headings)
    stands_alone = observation is not None or prose.is_brief(engram)
    for piece in filter(prose.is_more_than_a_label, wording.pieces(reading)):
        yield Statement(engram, collapse(text), piece, context, *place, stands_alone)


def _observations(engram: Engram) -> Iterator[Statement]:
    trail: dict[int, str] = {}
    upcoming = list(engram.headings[::-1])
    for observation in engram.observations:
        while upcoming and upcoming[-1].line < observation.line:
            heading = upcoming.pop()
            trail = {level: text for level, text in trail.items() if level < heading.level} | {
                heading.level: heading.text
            }
        sections = tuple(text for level, text in trail.items() if level > 1)
        if _stands(observation) and not any(map(lexicon.NOT_IN_FORCE.search, sections)):
            end_column = len(engram.lines[observation.end_line - 1].rstrip()) + 1
            place = (observation.line, observation.column, observation.end_line, end_column)
            yield from _statements(engram, observation.text, sections, place, observation)


def _aside(observation: Observation) -> str:
    """A closing parenthesis is no part of the hash, but may be what limits the claim."""
    is_link_target = observation.text.endswith("]")
    return f"{'' if is_link_target else ' '}({observation.context})" if observation.context else ""


def _stands(observation: Observation) -> bool:
    is_set_aside = observation.category.lower() in lexicon.NOT_CLAIMS or observation.text.endswith("?")
    tags = " ".join(f"#{tag}" for tag in observation.tags)
    return not is_set_aside and not prose.is_struck_off(f"{observation.text} {tags}")


def _description(engram: Engram) -> Iterator[Statement]:
    value = next(
        (v for v in engram.frontmatter.values.values() if v.text and v.text == engram.description), None
    )
    if value and prose.is_claim(collapse(value.text), lenient=True):
        # A block scalar ends at the start of the next line.
        end_line = max(value.start[0], value.end[0] - (value.end[1] == 1))
        end_column = len(engram.lines[end_line - 1].rstrip()) + 1
        yield from _statements(engram, value.text, (), (*value.start, end_line, end_column))


def _prose(engram: Engram) -> Iterator[Statement]:
    observed = {observation.line for observation in engram.observations}
    last_block, starts, text = None, [0], ""
    for block, start, end, headings in prose.passages(engram):
        if block.line in observed:
            continue
        if block is not last_block:
            last_block, text = block, block.text
            starts = [0, *accumulate(len(line) + 1 for line in block.lines)]
        places = []
        for offset in (start, end - 1):
            index = bisect_right(starts, offset) - 1
            source = engram.lines[block.line + index - 1]
            indent = max(0, len(source.rstrip()) - len(block.lines[index])) if index else block.column - 1
            places += [block.line + index, indent + offset - starts[index] + 1]
        line, column, end_line, last_column = places
        written = _COMMENT.sub("", text[start:end])
        yield from _statements(engram, written, headings, (line, column, end_line, last_column + 1))
