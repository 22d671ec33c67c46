"""One pass over pyromark's events, keeping only the spans that the readers need."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import islice
from typing import Any, NamedTuple

from engramlint.archive import hidden
from engramlint.archive.limits import (
    MAX_MARKDOWN_NESTING,
    MAX_MARKDOWN_TOKENS,
    Unreadable,
    too_deep,
    too_many,
)
from engramlint.archive.parts import Block
from engramlint.archive.text import Positions
from engramlint.regex import lazy

# After a tab, the parser has an item start at the end of the line before.
ITEM_MARKER = lazy(r"[ \t\n>]*+(?:[-*+]|\d{1,9}[.)])(?:[ \t]++|$)", re.MULTILINE)
_OPENS_BLOCK = r"[ \t]*+(?:>|(?:[-*+]|\d{1,9}[.)])[ \t]|\[\^[^\]\n]++\]:)"
_NOT_A_RULE = r"(?![- \t]*+$|[* \t]*+$)"
_DEEP_LINE = lazy(rf"^{_NOT_A_RULE}(?:{_OPENS_BLOCK}){{{MAX_MARKDOWN_NESTING + 1}}}", re.MULTILINE)
_QUICK_AT_ANY_DEPTH = 10_000
_NON_ASCII = lazy(r"[^\0-\x7f]")
_HEADING_ID = lazy(r"\{#[^{}]*+\}$")
_LEVELS = {f"H{level}": level for level in range(1, 7)}


class TextSpan(NamedTuple):
    """A paragraph, or the start of a list item up to its first nested block."""

    start: int
    end: int
    depth: int
    is_item: bool
    quoted: bool


class LinkSpan(NamedTuple):
    start: int
    end: int
    destination: str
    image: bool


class Outline:
    """Offsets count code points. Raises `Unreadable` past a limit."""

    def __init__(self, text: str, first_line: int) -> None:
        self._text = text
        self._first_line = first_line
        self._at = _code_point_offsets(text)
        self._texts: list[tuple[int, int, int, bool, bool]] = []
        self.headings: list[tuple[int, int, int]] = []
        self.links: list[LinkSpan] = []
        self.code: list[tuple[int, int]] = []
        # Before its first event, the parser spends time on each line for each block that is open.
        if len(text) > _QUICK_AT_ANY_DEPTH and (deep := _DEEP_LINE.search(text)):
            raise self._too_deep(len(text[: deep.start()].encode()))
        try:
            events = iter(_parser()(text))
            self._read(islice(events, MAX_MARKDOWN_TOKENS))
        except BaseException as error:
            # A panic in Rust arrives as a class that cannot be imported and is no `Exception`.
            if type(error).__name__ != "PanicException":
                raise
            raise Unreadable("the Markdown parser fails on this body", first_line) from None
        if next(events, None):
            raise too_many(MAX_MARKDOWN_TOKENS, "Markdown tokens", first_line)

    def texts(self, holding: bytes = b"") -> Iterator[TextSpan]:
        find, at = self._text.encode().find, self._at
        upcoming = find(holding)
        for start, end, depth, is_item, quoted in self._texts:
            if end < upcoming:
                continue
            if (upcoming := find(holding, start)) < 0:
                return
            if upcoming + len(holding) <= end:
                yield TextSpan(at(start), at(end), depth, is_item, quoted)

    def _read(self, events: Iterator[Any]) -> None:
        """The hottest loop of a check, so the most frequent events are tested for first."""
        at, add_text, add_code = self._at, self._texts.append, self.code.append
        is_ascii = at is int
        depth = quotes = 0
        item = -1
        for event, span in events:
            if "Text" in event:
                continue
            if "End" in event:
                tag = event["End"]
                if tag == "Item":
                    if item >= 0:
                        add_text((item, span["end"], depth, True, quotes > 0))
                    depth, item = depth - 1, -1
                elif quotes and "BlockQuote" in tag:
                    quotes -= 1
            elif "Start" in event:
                tag = event["Start"]
                if tag == "Item":
                    depth, item = depth + 1, span["start"]
                    if depth > MAX_MARKDOWN_NESTING:
                        raise self._too_deep(item)
                elif tag == "Paragraph":
                    add_text((span["start"] if item < 0 else item, span["end"], depth, item >= 0, quotes > 0))
                    item = -1
                else:
                    if type(tag) is str:
                        if tag != "HtmlBlock":
                            continue
                    elif "Heading" in tag:
                        level = _LEVELS[tag["Heading"]["level"]]
                        self.headings.append((at(span["start"]), at(span["end"]), level))
                    elif "CodeBlock" in tag:
                        add_code((at(span["start"]), at(span["end"])))
                    elif "BlockQuote" in tag:
                        if quotes >= MAX_MARKDOWN_NESTING:
                            raise self._too_deep(span["start"])
                        if item >= 0:
                            add_text((item, span["start"], depth, True, quotes > 0))
                        quotes, item = quotes + 1, -1
                    elif "Link" in tag or "Image" in tag:
                        self._add_link(tag, span)
                        continue
                    # Any block ends the text of the item that it is in.
                    if item >= 0:
                        add_text((item, span["start"], depth, True, quotes > 0))
                        item = -1
            elif "Code" in event or "InlineMath" in event or "DisplayMath" in event:
                add_code((span["start"], span["end"]) if is_ascii else (at(span["start"]), at(span["end"])))

    def _add_link(self, tag: dict[str, Any], span: dict[str, int]) -> None:
        ((name, details),) = tag.items()
        if details["link_type"] != "Email":
            start, end = self._at(span["start"]), self._at(span["end"])
            self.links.append(LinkSpan(start, end, details["dest_url"], name == "Image"))

    def _too_deep(self, offset: int) -> Unreadable:
        line = self._first_line + self._text.count("\n", 0, self._at(offset))
        return too_deep("lists or quotes", line, limit=MAX_MARKDOWN_NESTING)


@cache
def _parser() -> Callable[[str], Iterator[Any]]:
    import pyromark

    flags = pyromark.Options
    options = flags.ENABLE_TABLES | flags.ENABLE_FOOTNOTES | flags.ENABLE_MATH
    return partial(pyromark.events_with_range, options=options)


def _code_point_offsets(text: str) -> Callable[[int], int]:
    """pyromark counts UTF-8 bytes."""
    if text.isascii():
        return int
    ends, extra = [0], [0]
    for run in _NON_ASCII.finditer(text):
        extra.append(extra[-1] + len(run[0].encode()) - 1)
        ends.append(run.end() + extra[-1])
    return lambda offset: offset - extra[bisect_right(ends, offset) - 1]


def heading_text(source: str) -> str:
    source = source.strip()
    if "\n" in source:
        return " ".join(line.strip() for line in source.split("\n")[:-1])
    inner = source.lstrip("#")
    if not inner.endswith(("#", "}")):
        return inner.strip()
    unclosed = inner.rstrip("#")
    return _HEADING_ID.sub("", (unclosed if unclosed[-1:] in (" ", "\t") else inner).strip()).strip()


def block(text: str, span: TextSpan, positions: Positions, headings: tuple[str, ...] = ()) -> Block | None:
    marker = ITEM_MARKER.match(text, span.start, span.end) if span.is_item else None
    source = text[marker.end() if marker else span.start : span.end]
    margin = " \t\n>" if span.quoted else None
    start = span.end - len(source.lstrip(margin))
    lines = tuple(line.lstrip(margin).rstrip() for line in source.strip(margin).split("\n"))
    if not any(lines):
        return None
    ordered = bool(marker and marker[0].rstrip()[-1] in ".)")
    return Block(lines, *positions.at(start), headings, span.depth, ordered, span.quoted)


def blocks(text: str, first_line: int) -> Iterator[Block]:
    found, positions = Outline(text, first_line), Positions(text, first_line)
    text = hidden.erase(text, hidden.comments(hidden.mask(text, found.code)))
    upcoming = found.headings[::-1]
    trail: dict[int, str] = {}
    for span in found.texts():
        while upcoming and upcoming[-1][0] < span.start:
            start, end, level = upcoming.pop()
            if text[start:end].strip():
                trail = {above: name for above, name in trail.items() if above < level}
                trail[level] = heading_text(text[start:end])
        if made := block(text, span, positions, tuple(trail.values())):
            yield made
