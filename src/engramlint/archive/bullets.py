"""What both grammars share: observations, wikilinks and ignore comments."""

import re
from collections.abc import Iterator
from urllib.parse import unquote

from engramlint.archive.parts import Link, Observation, Problem
from engramlint.archive.text import Positions

WIKILINK = re.compile(r"\[\[((?:[^\[\]\n]|\[[^\[\]\n]*+\])++)\]\]")
_CATEGORY = re.compile(r"\[([^\[\]^][^\[\]]*+)\](?![(\[])")
_TAG = re.compile(r"#[A-Za-z0-9_/-]+")
_EXTERNAL = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:|//")
_IGNORE = re.compile(
    r"<!--\s*engramlint:\s*ignore\b([\w\s,-]{0,300}?)(?:[:(][^<>]{0,300}?|\s--\s[^<>]{0,300}?)?-->"
)
_NEXT_TEXT = re.compile(r"\S")


def observation(bullet: str, line: int, column: int, end_line: int) -> Observation | None:
    """Read `[category] text #tag (context)`, as Crystalline does."""
    match = _CATEGORY.match(bullet)
    if not match or match[1] in (" ", "x", "X", "~"):
        return None
    text, context = bullet[match.end() :].strip(), ""
    if text.endswith(")") and "(" in text:
        text, _, context = text[:-1].rpartition("(")
    words = text.split()
    tags: list[str] = []
    while words and _TAG.fullmatch(words[-1]):
        tags.append(words.pop()[1:])
    if tags:
        text = text.rsplit(None, len(tags))[0] if words else ""
    return Observation(
        match[1].strip(), text.strip(), tuple(tags[::-1]), context.strip(), line, column, end_line
    )


def malformed_bullet(text: str, line: int) -> Problem | None:
    """`text` is a whole bullet, from its marker on, with code blanked out."""
    if text.startswith("-["):
        message = "`-[` needs a space to start a bullet"
    elif text.startswith("- [") and "]" not in text:
        message = "the `[` of this bullet is never closed"
    elif text.rfind("[[") > text.rfind("]]"):
        message = "the `[[` in this bullet is never closed"
    else:
        return None
    return Problem("bullet", message, line)


def markdown_link(destination: str, line: int, column: int, end_column: int, *, image: bool) -> Link | None:
    """A link to a file or a heading; None for an address on the web."""
    if not destination or _EXTERNAL.match(destination):
        return None
    path, _, anchor = destination.partition("#")
    return Link(unquote(path), "markdown", line, column, end_column, anchor=unquote(anchor), image=image)


def ignores(visible: str, positions: Positions) -> dict[int, frozenset[str]]:
    """A comment covers its own line or, standing alone, the next line with text."""
    covered: dict[int, frozenset[str]] = {}
    for match in _IGNORE.finditer(visible) if "engramlint:" in visible else ():
        codes = frozenset(match[1].replace(",", " ").upper().split())
        for line in _covered_lines(visible, match, positions):
            covered[line] = covered.get(line, frozenset()) | codes
    return covered


def _covered_lines(visible: str, match: re.Match[str], positions: Positions) -> Iterator[int]:
    line, column = positions.at(match.start())
    yield line
    alone = column < 40 and not visible[match.start() - column + 1 : match.start()].strip(" \t>")
    if alone and (following := _NEXT_TEXT.search(visible, match.end())):
        next_line = positions.at(following.start())[0]
        if next_line > line:
            yield next_line
