"""One pass over pyromark's events, keeping only the spans that the readers need."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from engramlint.archive.parts import Block
from engramlint.archive.text import Positions

ITEM_MARKER = re.compile(r"[ \t>]*+(?:[-*+]|\d{1,9}[.)])(?:[ \t]++|$)", re.MULTILINE)
_CONTINUATION_BYTES = re.compile(rb"[\x80-\xbf]+")
_HEADING_ID = re.compile(r"\{#[^{}]*\}$")
_BLOCK_TAGS = frozenset({"List", "CodeBlock", "BlockQuote", "Heading", "Table", "FootnoteDefinition"})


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


@dataclass
class Outline:
    """Offsets count code points."""

    texts: list[TextSpan] = field(default_factory=list)
    headings: list[tuple[int, int, int]] = field(default_factory=list)
    links: list[LinkSpan] = field(default_factory=list)
    code: list[tuple[int, int]] = field(default_factory=list)


def outline(text: str) -> Outline:
    import pyromark

    flags = pyromark.Options
    options = flags.ENABLE_TABLES | flags.ENABLE_FOOTNOTES | flags.ENABLE_MATH
    found = Outline()
    at = _code_point_offsets(text)
    depth = quotes = 0
    item = -1
    event: Any
    for event, span in pyromark.events_with_range(text, options=options):
        if "Text" in event or type(event) is str:
            continue
        tag = event.get("Start")
        if tag is None:
            tag = event.get("End")
            if tag == "Item":
                if item >= 0:
                    found.texts.append(TextSpan(item, at(span["end"]), depth, True, quotes > 0))
                depth, item = depth - 1, -1
            elif tag is None:
                if "Code" in event or "InlineMath" in event or "DisplayMath" in event:
                    found.code.append((at(span["start"]), at(span["end"])))
            elif type(tag) is dict and "BlockQuote" in tag:
                quotes -= 1
        elif tag == "Item":
            depth, item = depth + 1, at(span["start"])
        elif tag == "Paragraph":
            start = at(span["start"]) if item < 0 else item
            found.texts.append(TextSpan(start, at(span["end"]), depth, item >= 0, quotes > 0))
            item = -1
        elif type(tag) is dict:
            ((name, details),) = tag.items()
            start, end = at(span["start"]), at(span["end"])
            if name == "Link" or name == "Image":
                if details["link_type"] != "Email":
                    found.links.append(LinkSpan(start, end, details["dest_url"], name == "Image"))
                continue
            if item >= 0 and name in _BLOCK_TAGS:
                found.texts.append(TextSpan(item, start, depth, True, quotes > 0))
                item = -1
            if name == "CodeBlock":
                found.code.append((start, end))
            elif name == "Heading":
                found.headings.append((start, end, int(details["level"][1])))
            elif name == "BlockQuote":
                quotes += 1
        elif tag == "HtmlBlock" and item >= 0:
            found.texts.append(TextSpan(item, at(span["start"]), depth, True, quotes > 0))
            item = -1
    return found


def _code_point_offsets(text: str) -> Callable[[int], int]:
    """pyromark counts UTF-8 bytes."""
    if text.isascii():
        return int
    ends, extra = [0], [0]
    for match in _CONTINUATION_BYTES.finditer(text.encode()):
        ends.append(match.end())
        extra.append(extra[-1] + match.end() - match.start())
    return lambda offset: offset - extra[bisect_right(ends, offset) - 1]


def blank(text: str, spans: list[tuple[int, int]]) -> str:
    """The text with ordered spans overwritten, so that offsets stay."""
    pieces, done = [], 0
    for start, end in spans:
        if start >= done:
            pieces += [text[done:start], "`" * (end - start - 1), "\n" if text[end - 1] == "\n" else "`"]
            done = end
    return "".join(pieces) + text[done:]


def heading_text(source: str) -> str:
    source = source.strip()
    if not source.startswith("#"):
        return " ".join(line.strip() for line in source.split("\n")[:-1])
    inner = source.lstrip("#")
    unclosed = inner.rstrip("#")
    return _HEADING_ID.sub("", (unclosed if unclosed[-1:] in (" ", "\t") else inner).strip()).strip()


def block(text: str, span: TextSpan, positions: Positions, headings: tuple[str, ...] = ()) -> Block | None:
    marker = ITEM_MARKER.match(text, span.start) if span.is_item else None
    start = marker.end() if marker else span.start
    first, *rest = text[start : span.end].rstrip(" \t\n>" if span.quoted else None).split("\n")
    lines = (first.strip(), *(line.lstrip(" \t>" if span.quoted else None).rstrip() for line in rest))
    if not any(lines):
        return None
    ordered = bool(marker and marker[0].rstrip()[-1] in ".)")
    return Block(lines, *positions.at(start), headings, span.depth, ordered, span.quoted)


def blocks(text: str, first_line: int) -> Iterator[Block]:
    found, positions = outline(text), Positions(text, first_line)
    upcoming = found.headings[::-1]
    trail: dict[int, str] = {}
    for span in found.texts:
        while upcoming and upcoming[-1][0] < span.start:
            start, end, level = upcoming.pop()
            trail = {above: name for above, name in trail.items() if above < level}
            trail[level] = heading_text(text[start:end])
        if made := block(text, span, positions, tuple(trail.values())):
            yield made
