"""Links in frontmatter values: supersession keys, a status that names a note, and wikilink properties."""

from collections.abc import Iterator

from engramlint.archive.bullets import WIKILINK, markdown_link, wikilink
from engramlint.archive.parts import PARTLY, Link
from engramlint.archive.profiles import Profile
from engramlint.archive.supersession import ADR_NUMBER, IS_PARTIAL, Declarations, relation_of
from engramlint.archive.text import Positions
from engramlint.archive.values import Value
from engramlint.regex import lazy

_INLINE_LINK = lazy(r"\[[^\[\]]*+\]\(<?([^()<>]++)>?\)")
_SEPARATOR = lazy(r",|\b(?:and|und)\b")
_NOTHING = frozenset({"", "-", "–", "—", "none", "n/a", "na", "false", "no", "tbd", "keine", "nothing"})


def property_links(values: dict[str, Value], status: Value | None, profile: Profile) -> Iterator[Link]:
    for key, value in values.items():
        relation = relation_of(key, profile)
        for item in value.items:
            if relation:
                yield from _named(item, relation)
            elif value is status or item.text.startswith("[["):
                links = _written_links(item.text)
                if value is status:
                    Declarations(item.text, Positions(item.text), profile).mark(links, is_retired=True)
                yield from (_placed(link, item) for link in links.values())


def _named(item: Value, relation: str) -> Iterator[Link]:
    # Unquoted, `[[Note]]` is a list inside a list, and a comma in the name splits it.
    if isinstance(item.data, tuple):
        if len(item.data) == 1 and item.data[0].style == "[":
            item = item.data[0]
        name = ", ".join(inner.text for inner in item.items if inner.text)
        item = item._replace(data=f"[[{name}]]" if name else "")
    remark = _INLINE_LINK.sub("", WIKILINK.sub("", item.text)).partition("(")[2]
    if IS_PARTIAL.search(remark):
        relation = PARTLY + relation
    links = list(_written_links(item.text).values())
    if (
        not links
        and item.text.lower() not in _NOTHING
        and not any(mark in item.text for mark in ("://", "{{", "[["))
    ):
        numbers = [part.strip() for part in _SEPARATOR.split(item.text.partition(" (")[0])]
        are_numbers = all(ADR_NUMBER.fullmatch(part) or part.isdigit() for part in numbers)
        links = [Link(name, "name", 0, 0, 0) for name in (numbers if are_numbers else [item.text])]
    for link in links:
        yield _placed(link._replace(relation=relation), item)


def _written_links(text: str) -> dict[int, Link]:
    links = {match.start(): wikilink(match, 1, match.start() + 1) for match in WIKILINK.finditer(text)}
    for match in _INLINE_LINK.finditer(text):
        links[match.start()] = markdown_link(match[1], 1, match.start() + 1, match.end() + 1, image=False)
    return {start: link for start, link in links.items() if link}


def _placed(link: Link, value: Value) -> Link:
    line, column = value.start
    end_column = value.end[1] if value.end[0] == line else column + 1
    return link._replace(line=line, column=column, end_column=end_column)
