"""The many ways in which people write that one note replaces another."""

import re
from collections.abc import Iterator
from functools import cache

from engramlint.archive.bullets import WIKILINK, markdown_link
from engramlint.archive.parts import PARTLY, Link
from engramlint.archive.profiles import Profile
from engramlint.archive.text import Positions, fold
from engramlint.archive.values import Value

_PARTIAL = r"part(?:ly|ially|ial|s)|in[ _]part|teilweise"
_IS_PARTIAL = re.compile(rf"\b(?:{_PARTIAL})\b", re.IGNORECASE)
# What may stand before the verb. Anything else is prose that merely mentions a supersession.
_LEAD = (
    r"^[ \t>#|]*+(?:[-*+][ \t]++)?[^\w\n\[`]{0,8}?"
    r"(?:(?:status|note|hinweis)[*_: \t|]++)?"
    r"(?:[^\W\d]++[*_]*+(?: \(?\d[\d-]{3,10}\)?)?(?:[;,.:]| [-–—(])[*_ ]*+)?"
    r"(?:(?:this|diese[rs]?)(?: (?:adr|decision|note|record|document|page|proposal|entscheidung|notiz))? )?"
    r"(?:(?:is|was|has been|ist|wurde) )?(?:now )?[*_\"']*+"
    rf"(?:(?:{_PARTIAL})[ _-])?"
)
_BETWEEN = re.compile(
    rf"(?:[ \t*_:,;&|\"'(]|\band\b|\bund\b|(?:{_PARTIAL})(?: of)?\b|\bthe\b)*+", re.IGNORECASE
)
_NUMBER = re.compile(r"(?:ADR[ _-]?#?(\d{1,6})|(0\d{2,5}))(?![\d/]|[.-]\d)", re.IGNORECASE)
_INLINE_LINK = re.compile(r"\[[^\[\]]*+\]\(<?([^()<>]++)>?\)")
_NOTHING = frozenset({"", "-", "none", "n/a", "na", "false", "no", "tbd", "keine", "nothing"})


def key_form(word: str) -> str:
    """`Superseded by`, `superseded-by` and `supersededBy` are one key."""
    return fold(word).replace("_", "").replace("-", "").replace(" ", "")


@cache
def _relations(profile: Profile) -> dict[str, str]:
    return {key_form(word): relation for relation, words in profile.relations.items() for word in words}


@cache
def _declaration(profile: Profile) -> tuple[re.Pattern[str], frozenset[str]]:
    words = sorted((word for words in profile.relations.values() for word in words), key=len, reverse=True)
    verbs = "|".join("[ _-]?".join(map(re.escape, re.split("[ _-]", word))) for word in words)
    stems = frozenset(re.split("[ _-]", word)[0].lower()[:7] for word in words)
    return re.compile(rf"{_LEAD}(?P<verb>{verbs})(?![^\W_])", re.IGNORECASE | re.MULTILINE), stems


def is_spelling(word: str, profile: Profile) -> bool:
    return key_form(word) in _relations(profile)


def mark(text: str, links: dict[int, Link], positions: Positions, profile: Profile) -> None:
    """Give the links that follow a declaring verb their relation, and add those written as a bare number."""
    pattern, stems = _declaration(profile)
    lowered = text.lower()
    if not any(stem in lowered for stem in stems):
        return
    for match in pattern.finditer(text):
        relation = _relations(profile).get(key_form(match["verb"]))
        declared: dict[int, Link] = {}
        offset = match.end()
        while relation and (gap := _BETWEEN.match(text, offset)):
            offset = gap.end()
            link = links.get(offset)
            if link is None and (number := _NUMBER.match(text, offset)):
                line, column = positions.at(offset)
                link = Link(number[1] or number[2], "number", line, column, column + len(number[0]))
            if link is None:
                break
            declared[offset] = link
            offset += link.end_column - link.column
        rest = text[offset : offset + 40].partition("\n")[0]
        if declared and relation and not rest.startswith("?"):
            partial = _IS_PARTIAL.search(
                text[match.start() : match.end()].replace("_", " ")
            ) or _IS_PARTIAL.search(_without_links(text, match.end(), offset, declared) + rest)
            for start, link in declared.items():
                links[start] = link._replace(relation=PARTLY + relation if partial else relation)


def _without_links(text: str, start: int, end: int, links: dict[int, Link]) -> str:
    gaps = []
    for offset, link in links.items():
        gaps.append(text[start:offset])
        start = offset + link.end_column - link.column
    return " ".join([*gaps, text[start:end]])


def from_frontmatter(values: dict[str, Value], status: Value | None, profile: Profile) -> Iterator[Link]:
    """Links in top-level values: supersession keys, a status that names a note, and wikilink properties."""
    for key, value in values.items():
        relation = _relations(profile).get(key_form(key))
        for item in value.items if key != "evolve_ack" else ():
            if relation:
                yield from _named(item, relation)
            elif value is status or item.text.startswith("[["):
                links = _written_links(item.text)
                mark(item.text, links, Positions(item.text), profile)
                yield from (_placed(link, item) for link in links.values())


def _named(item: Value, relation: str) -> Iterator[Link]:
    # Unquoted, `[[Note]]` is a list inside a list.
    if isinstance(item.data, tuple):
        for inner in item.data:
            yield from _named(inner, relation)
        return
    if _IS_PARTIAL.search(item.text.partition("(")[2]):
        relation = PARTLY + relation
    links = list(_written_links(item.text).values())
    if not links and item.text.lower() not in _NOTHING and "://" not in item.text:
        numbers = [part.strip() for part in re.split(r",|\band\b", item.text.partition(" (")[0])]
        names = numbers if all(_NUMBER.fullmatch(part) or part.isdigit() for part in numbers) else [item.text]
        links = [Link(name, "name", 0, 0, 0) for name in names]
    for link in links:
        yield _placed(link._replace(relation=relation), item)


def _written_links(text: str) -> dict[int, Link]:
    links = {
        match.start(): Link(target, "wiki", 1, match.start() + 1, match.end() + 1)
        for match in WIKILINK.finditer(text)
        if (target := match[1].partition("|")[0].strip())
    }
    for match in _INLINE_LINK.finditer(text):
        if link := markdown_link(match[1], 1, match.start() + 1, match.end() + 1, image=False):
            links[match.start()] = link
    return links


def _placed(link: Link, value: Value) -> Link:
    line, column = value.start
    return link._replace(
        line=line, column=column, end_column=value.end[1] if value.end[0] == line else column + 1
    )
