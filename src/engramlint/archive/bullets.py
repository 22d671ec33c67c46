"""What both grammars share: observations, wikilinks and ignore comments."""

import re
from collections.abc import Iterator
from urllib.parse import unquote

from engramlint.archive.parts import Link, Observation
from engramlint.archive.text import Positions
from engramlint.regex import lazy

WIKILINK = lazy(r"\[\[((?:[^\[\]\n]|\[[^\[\]\n]*+\])++)\]\]")
_CATEGORY = lazy(r"\[([^\[\]^][^\[\]]*+)\](?![(\[])")
_TAG = lazy(r"#[A-Za-z0-9_/-]+")
_EXTERNAL = lazy(r"[A-Za-z][A-Za-z0-9+.-]*:|//")
_IGNORE = lazy(
    r"""
    <!-- \s*+ engramlint: \s*+ ignore\b (?P<codes> (?: [\w\s,] | -(?!-) ){0,300}+ )
    (?: (?: [:(] | --\s ) [^<>]{0,300}? )?      # a reason
    -->
    """,
    re.VERBOSE,
)
_NEXT_TEXT = lazy(r"\s*+(?:<!--[^<>]{0,700}?-->\s*+){0,10}+(?=\S)")
_NOT_A_NAME = lazy(
    r"""
      ^:.*:$                                    # [[:space:]]
    | \{\{ | <% | \$\{ | \$(?:FOAM|TM)_         # a placeholder
    | ^\s (?: .*[$=] | -\w\s | !\s ) .*\s$      # a shell test
    | ^[\d\s.-]++ , [\d\s,.-]++$ | ^\[.*\]$     # a matrix
    | ^["'].*["']$ | `                          # a key, or code
    | ^[\s!-/:-@\[-`{-~…]*+$                    # only punctuation
    | ^_?toc_?$ | ^_TOSP_$                      # a table of contents
    """,
    re.IGNORECASE | re.VERBOSE,
)


def observation(bullet: str, line: int, column: int, end_line: int) -> Observation | None:
    """Read `[category] text #tag (context)`, as Crystalline does."""
    match = _CATEGORY.match(bullet)
    if not match or match[1] in ("x", "X", "~") or match[1].isspace():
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


def bullet_fault(text: str) -> str:
    """`text` is a whole bullet, from its marker on, with code blanked out."""
    if text.startswith("-["):
        return "`-[` needs a space to start a bullet"
    if text.startswith("- [") and "]" not in text:
        return "the `[` of this bullet is never closed"
    return "the `[[` in this bullet is never closed" if text.rfind("[[") > text.rfind("]]") else ""


def wikilink(match: re.Match[str], line: int, column: int) -> Link | None:
    """None where the double brackets are something else. In a table, the bar is written `\\|`."""
    target, _, label = match[1].partition("|")
    if _NOT_A_NAME.search(target[:300]):
        return None
    name = target.rstrip("\\").strip()
    return Link(name, "wiki", line, column, column + len(match[0]), label=label.strip())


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
        codes = frozenset(match["codes"].replace(",", " ").upper().split())
        for line in _covered_lines(visible, match, positions):
            covered[line] = covered.get(line, frozenset()) | codes
    return covered


def _covered_lines(visible: str, match: re.Match[str], positions: Positions) -> Iterator[int]:
    line, column = positions.at(match.start())
    yield line
    alone = column < 40 and not visible[match.start() - column + 1 : match.start()].strip(" \t>")
    if alone and (gap := _NEXT_TEXT.match(visible, match.end())):
        yield positions.at(gap.end())[0]
