"""Crystalline's body grammar, which goes line by line and is not CommonMark."""

import re
from collections.abc import Iterator

from engramlint.archive import bullets
from engramlint.archive.parts import Body, Heading, Link, Observation, Problem
from engramlint.archive.text import Positions

_FENCE = re.compile(r" {0,3}(`{3,}(?!.*`)|~{3,})")
_HEADING = re.compile(r" {0,3}(#{1,6})(?:[ \t]|$)")
_ENDS_BULLET = re.compile(
    r"\s*(?:$|[><|]|#{1,6}(?:\s|$)|(?:[-*+]|\d+[.)])(?:\s|$)|([-*_])(?:\s*+\1){2,}+\s*$)"
)
_BACKTICKS = re.compile(r"`+")
_MARKDOWN_LINK = re.compile(
    r"""(!?)\[[^\[\]\n]*+\]\([ \t]*+(?:<([^<>\n]*+)>|((?:[^()\s]|\([^()\s]*+\))*+))"""
    r"""(?:[ \t]++(?:"[^"\n]*+"|'[^'\n]*+'))?[ \t]*+\)"""
)
_WIKI_RELATION = re.compile(r'- \s*+(?:"([^"]++)"|([^\s:\["][^\s\[]*+))\s*+(?=\[\[)')
_MARKDOWN_RELATION = re.compile(r'- \s*+(?:"([^"]++)"|([a-z][a-z0-9_-]*+))\s++(?=\[[^\[])')


def unfenced(lines: list[str]) -> Iterator[str | None]:
    """Each line, or None where it belongs to a fenced code block."""
    fence = ""
    for line in lines:
        if fence:
            bare = line.strip()
            if bare.startswith(fence) and not bare.strip(fence[0]) and not line.startswith("    "):
                fence = ""
            yield None
        elif opening := _FENCE.match(line):
            fence = opening[1]
            yield None
        else:
            yield line


def read_body(body: str, first_line: int) -> Body:
    lines = [line or "" for line in unfenced(body.split("\n"))]
    visible = [_blank_code(line) for line in lines]
    headings: list[Heading] = []
    observations: list[Observation] = []
    links: list[Link] = []
    problems: list[Problem] = []
    index = 0
    while index < len(lines):
        number, last = index + first_line, index
        if heading := _HEADING.match(lines[index]):
            headings.append(Heading(len(heading[1]), _heading_text(lines[index][heading.end() :]), number))
            index += 1
            continue
        if lines[index].startswith("- "):
            last = _last_line_of_bullet(visible, lines, index)
        found = [link for at in range(index, last + 1) for link in _links(visible[at], at + first_line)]
        if lines[index].startswith(("- ", "-[")):
            joined = " ".join(line.strip() for line in lines[index : last + 1])
            joined_visible = " ".join(line.strip() for line in visible[index : last + 1])
            if problem := bullets.malformed_bullet(joined_visible, number):
                problems.append(problem)
            if joined.startswith("- "):
                if observation := bullets.observation(joined[2:].strip(), number, 3, last + first_line):
                    observations.append(observation)
                elif found and (relation := _relation(joined_visible, found[0])):
                    found[0] = found[0]._replace(relation=relation)
        links.extend(found)
        index = last + 1
    text = "\n".join(visible)
    ignores = bullets.ignores(text, Positions(text, first_line))
    return Body(tuple(headings), tuple(observations), tuple(links), tuple(problems), ignores)


def _heading_text(rest: str) -> str:
    unclosed = rest.strip().rstrip("#")
    return (unclosed if unclosed[-1:] in ("", " ", "\t") else rest).strip()


def _last_line_of_bullet(visible: list[str], lines: list[str], first: int) -> int:
    if lines[first].startswith("- [") and "]" not in lines[first]:
        return first
    last = first
    while last + 1 < len(lines) and not _ENDS_BULLET.match(lines[last + 1]):
        if visible[last].rfind("[[") > visible[last].rfind("]]"):
            break
        last += 1
    return last


def _relation(bullet: str, first_link: Link) -> str | None:
    match = (_WIKI_RELATION if first_link.kind == "wiki" else _MARKDOWN_RELATION).match(bullet)
    return (match[1] or match[2]) if match and not first_link.image else None


def _links(line: str, number: int) -> list[Link]:
    if "[" not in line:
        return []
    found: dict[tuple[str, str, bool], Link] = {}
    for match in bullets.WIKILINK.finditer(line):
        if target := match[1].partition("|")[0].strip():
            found.setdefault(
                (target, "wiki", False), Link(target, "wiki", number, match.start() + 1, match.end() + 1)
            )
    for match in _MARKDOWN_LINK.finditer(line):
        span = (match.start() + 1, match.end() + 1)
        if link := bullets.markdown_link(match[2] or match[3], number, *span, image=bool(match[1])):
            found.setdefault((link.target, "#" + link.anchor, link.image), link)
    return sorted(found.values(), key=lambda link: link.column)


def _blank_code(line: str) -> str:
    """The line with each code span overwritten, so that columns stay."""
    if "`" not in line:
        return line
    runs = [match.span() for match in _BACKTICKS.finditer(line)]
    next_of_length: dict[int, int] = {}
    closers: dict[int, int] = {}
    for index in reversed(range(len(runs))):
        length = runs[index][1] - runs[index][0]
        if length in next_of_length:
            closers[index] = next_of_length[length]
        next_of_length[length] = index
    pieces, done, index = [], 0, 0
    while index < len(runs):
        if index in closers:
            start, index = runs[index][0], closers[index]
            pieces += [line[done:start], "`" * (runs[index][1] - start)]
            done = runs[index][1]
        index += 1
    return "".join(pieces) + line[done:]
