"""Crystalline's body grammar, which goes line by line and is not CommonMark."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice

from engramlint.archive import bullets
from engramlint.archive.limits import MAX_LINKS, too_many
from engramlint.archive.parts import SUPERSEDED_BY, SUPERSEDES, Body, Heading, Link, Observation, Problem
from engramlint.archive.profiles import Profile
from engramlint.archive.text import Positions
from engramlint.regex import lazy

_FENCE = lazy(r" {0,3}(`{3,}+|~{3,}+)")
_HEADING = lazy(r" {0,3}(#{1,6})(?:[ \t]|$)")
_ENDS_BULLET = lazy(
    r"""
    \s*+ (?: $ | [><|] | \#{1,6} (?:\s|$)
           | (?: [-*+] | \d++[.)] ) (?:\s|$)        # a list item
           | ([-*_]) (?: \s*+\1 ){2,}+ \s*+$        # a thematic break
         )
    """,
    re.VERBOSE,
)
_BACKTICKS = lazy(r"`+")
_MARKDOWN_LINK = lazy(
    r"""
    (?P<image> !? ) \[ [^\[\]\n]*+ \] \( [ \t]*+
    (?: < (?P<bracketed> [^<>\n]*+ ) > | (?P<bare> (?: [^()\s] | \( [^()\s]*+ \) )*+ ) )
    (?: [ \t]++ (?: "[^"\n]*+" | '[^'\n]*+' ) )?    # a title
    [ \t]*+ \)
    """,
    re.VERBOSE,
)
_WIKI_RELATION = lazy(r'- \s*+(?:"([^"]++)"|([^\s:\["][^\s\[]*+))\s*+(?=\[\[)')
_MARKDOWN_RELATION = lazy(r'- \s*+(?:"([^"]++)"|([a-z][a-z0-9_-]*+))\s++(?=\[[^\[])')


def unfenced(lines: list[str], *, strict: bool = True) -> Iterator[str | None]:
    """Each line, or None where it belongs to a fenced code block."""
    fence = ""
    for line in lines:
        if fence:
            bare = line.strip()
            if bare.startswith(fence) and not bare.strip(fence[0]) and not line.startswith("    "):
                fence = ""
            yield None
        # To CommonMark, but not to Crystalline, a line such as ```x``` is inline code.
        elif (opening := _FENCE.match(line)) and (
            strict or "~" in opening[1] or "`" not in line[opening.end() :]
        ):
            fence = opening[1]
            yield None
        else:
            yield line


def read_body(body: str, first_line: int, profile: Profile) -> Body:
    """Raises `Unreadable` past a limit."""
    lines = [line or "" for line in unfenced(body.split("\n"))]
    visible = [_blank_code(line) for line in lines]
    headings: list[Heading] = []
    observations: list[Observation] = []
    links: list[Link] = []
    problems: list[Problem] = []
    index = 0
    while index < len(lines):
        line, number = lines[index], index + first_line
        end = _last_line_of_bullet(visible, lines, index) + 1 if line.startswith("- ") else index + 1
        if heading := _HEADING.match(line):
            headings.append(Heading(len(heading[1]), _heading_text(line[heading.end() :]), number))
        elif line:
            found = [link for at in range(index, end) for link in _links(visible[at], at + first_line)]
            bullet = _joined(visible[index:end]) if line.startswith(("- ", "-[")) else ""
            if fault := bullets.bullet_fault(bullet):
                problems.append(Problem("bullet", fault, number))
            if bullet.startswith("- "):
                text = _joined(lines[index:end])[2:].strip()
                if observation := bullets.observation(text, number, 3, end - 1 + first_line):
                    observations.append(observation)
                elif found:
                    found[0] = _with_relation(found[0], bullet, visible[found[0].line - first_line], profile)
            links += _once_per_line(found)
            if len(links) > MAX_LINKS:
                raise too_many(MAX_LINKS, "links", number)
        index = end
    text = "\n".join(visible)
    ignores = bullets.ignores(text, Positions(text, first_line))
    return Body(tuple(headings), tuple(observations), tuple(links), tuple(problems), ignores)


def _joined(lines: list[str]) -> str:
    return " ".join(map(str.strip, lines))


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


def _with_relation(link: Link, bullet: str, line: str, profile: Profile) -> Link:
    """The bullet's first link has a type if it follows one directly."""
    match = (_WIKI_RELATION if link.kind == "wiki" else _MARKDOWN_RELATION).match(bullet)
    if not match or not bullet.startswith(line[link.column - 1 : link.end_column - 1], match.end()):
        return link
    name = match[1] or match[2]
    spelled = (row for row in (SUPERSEDES, SUPERSEDED_BY) if name in profile.relations[row])
    return link._replace(relation=next(spelled, name))


def _links(line: str, number: int) -> list[Link]:
    if "[" not in line:
        return []
    found = []
    for match in islice(bullets.WIKILINK.finditer(line), MAX_LINKS + 1):
        if target := match[1].partition("|")[0].strip():
            found.append(Link(target, "wiki", number, match.start() + 1, match.end() + 1))
    for match in islice(_MARKDOWN_LINK.finditer(line), MAX_LINKS + 1) if "](" in line else ():
        span, destination = (match.start() + 1, match.end() + 1), match["bracketed"] or match["bare"]
        if link := bullets.markdown_link(destination, number, *span, image=bool(match["image"])):
            found.append(link)
    if len(found) > MAX_LINKS:
        raise too_many(MAX_LINKS, "links", number)
    return sorted(found, key=lambda link: link.column)


def _once_per_line(links: list[Link]) -> Iterable[Link]:
    distinct: dict[tuple[object, ...], Link] = {}
    for link in links:
        distinct.setdefault((link.line, link.kind, link.target, link.anchor, link.relation, link.image), link)
    return distinct.values()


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
