"""What a note says about itself in its body: a status, a `Date:` line, and `key:: value` fields."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from engramlint.archive.text import Positions
from engramlint.archive.values import Value
from engramlint.regex import lazy

_LABEL_LINE = lazy(
    r"""
    ^ (?: >[ ]? )? [ ]? (?: [-*+][ \t]++ )?                 # not nested: that would be about a list item
    [*_]{0,2} (?P<key> [^\W\d_] [\w\u0300-\u036f -]{0,40}? ) [*_]{0,2} [ \t]*+
    (?P<colons> ::?+ ) [*_]{0,2}+ [ \t]*+ (?=\S)
    """,
    re.MULTILINE | re.VERBOSE,
)
_LABEL_ROW = lazy(
    r"""
    ^ \| [ \t*]*+ (?P<key> status | date | datum ) [ \t*:]*+ \| [ \t]*+
    (?= [^|\n]++ \| [ \t]*+ $ (?! \n \| [ :]*+ - ) )        # two columns, and not the table's header
    """,
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)
_STATUS_HEADING = lazy(
    r"[#\s]*+ (?: \d++\. [ \t]*+ )? [^\w\n]{0,4}? [*_]*+ status [*_ \t]*+ (?: : [*_ \t]*+ | [ \t#]*+ $ )",
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)
_SECTION_TEXT = lazy(r"[\s>]*+(?:[-*+][ \t]++)?(?:\*\*status\*?\*?:\*?\*?[ \t]*+)?(?=[^#|])", re.IGNORECASE)
# With one colon, any other label is more likely about the note's subject than about the note.
_PLAIN_LABELS = frozenset({"status", "date", "datum", "created", "erstellt"})
_METADATA_HEADINGS = frozenset({"metadata", "meta", "metadaten"})
_LONGEST_VALUE = 300


class Section(NamedTuple):
    """A heading, with the offsets of its own source."""

    start: int
    end: int
    level: int
    text: str


def preamble_end(body: str, sections: Sequence[Section]) -> int:
    """Where the first section starts. The title does not open one, nor does a heading such as Metadata."""
    for index, section in enumerate(sections):
        is_title = not index and (section.level == 1 or not body[: section.start].strip())
        if not is_title and section.text.lower() not in _METADATA_HEADINGS:
            return section.start
    return len(body)


def read_labels(
    body: str, visible: str, sections: Sequence[Section], positions: Positions
) -> dict[str, Value]:
    """`visible` is the body with code and comments blanked. Of a label with two values, neither counts."""
    end = preamble_end(visible, sections)
    # Where the first heading has peers, it may be just the first entry of a list.
    if sections and any(section.level <= sections[0].level for section in sections[1:]):
        rivals_end = len(body)
    else:
        rivals_end = end
    offsets: dict[str, list[int]] = {}
    for key, offset in _labelled(visible, rivals_end):
        if offset < end or key in offsets:
            offsets.setdefault(key, []).append(offset)
    if "status" not in offsets and (under_headings := list(_status_sections(visible, sections))):
        offsets["status"] = under_headings
    return {
        key: _value(body, found[0], positions)
        for key, found in offsets.items()
        if len({_text(body, offset).lower() for offset in found}) == 1
    }


def _labelled(visible: str, end: int) -> Iterator[tuple[str, int]]:
    for match in _LABEL_LINE.finditer(visible, 0, end):
        key = match["key"].strip().lower()
        if match["colons"] == "::" or key in _PLAIN_LABELS:
            yield key, match.end()
    for match in _LABEL_ROW.finditer(visible, 0, end) if visible.find("|", 0, end) >= 0 else ():
        yield match["key"].lower(), match.end()


def _status_sections(visible: str, sections: Sequence[Section]) -> Iterator[int]:
    """The note's own Status sections, not those of its subsections."""
    named = [section for section in sections if "status" in section.text.lower()]
    top = max(2, min((section.level for section in sections[1:]), default=6)) if named else 0
    for start, end, level, _ in named:
        if level <= top and (label := _STATUS_HEADING.match(visible, start, end)):
            if visible[label.end() : end].partition("\n")[0].strip():
                yield label.end()
            elif following := _SECTION_TEXT.match(visible, end):
                yield following.end()


def _text(body: str, offset: int) -> str:
    line = body[offset : offset + _LONGEST_VALUE].partition("\n")[0]
    return line.partition("<!--")[0].rstrip(" \t|\\")


def _value(body: str, offset: int, positions: Positions) -> Value:
    text, (line, column) = _text(body, offset), positions.at(offset)
    return Value(text, line, column, (line, column), (line, column + len(text)))
