"""Indexes from the names by which notes are linked to the notes themselves."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence

from engramlint.archive.engram import Domain, Engram
from engramlint.archive.text import fold, slug, without_suffix

_NUMBERED = re.compile(r"(adr[-_ ]?)?(\d{1,6})(?![^\W_]|-\d\d-\d\d)", re.IGNORECASE)


def tails(path: str) -> Iterator[str]:
    """`a/b/c`, `b/c` and `c`."""
    while path:
        yield path
        path = path.partition("/")[2]


def adr_number(name: str) -> tuple[int, bool] | None:
    """The number that a name starts with, and whether `ADR` precedes it."""
    match = _NUMBERED.match(name)
    return (int(match[2]), bool(match[1])) if match else None


def _loose_slug(name: str) -> str:
    return re.sub("-+", "-", slug(name.replace("'", ""), unicode=True))


def _stem(engram: Engram) -> str:
    return without_suffix(engram.path.rpartition("/")[2])


def _numbers(engram: Engram) -> Iterator[str]:
    folder = engram.path.rpartition("/")[0]
    for name in (_stem(engram), engram.title, *engram.aliases):
        if number := adr_number(name):
            yield f"{folder}/{number[0]}"
            if number[1] or re.search("adr|decision", folder, re.IGNORECASE):
                yield str(number[0])


# For each kind of name: an engram's names of that kind, and the form in which a link is compared.
_Tier = tuple[Callable[[Engram], Iterable[str]], Callable[[str], str]]
_EXACT: dict[str, _Tier] = {
    "permalink": (lambda engram: [engram.permalink], str),
    "title": (
        lambda engram: [engram.title] * (not engram.readable or "title" in engram.frontmatter.values),
        str.lower,
    ),
    "path": (lambda engram: [engram.path_in_domain], str),
}
_LENIENT: dict[str, _Tier] = {
    "path": (lambda engram: tails(engram.path), lambda name: fold(without_suffix(name))),
    "permalink": (lambda engram: tails(engram.permalink), fold),
    "title": (lambda engram: [engram.title], fold),
    "alias": (lambda engram: engram.aliases, fold),
    "slug": (lambda engram: [engram.title, *tails(engram.path), *engram.aliases], _loose_slug),
    "number": (_numbers, str),
}


class Names:
    """Each index is built when a link first needs it."""

    def __init__(self, engrams: Sequence[Engram]) -> None:
        # Among namesakes, a note in use wins over a retired or filed-away one, then the shortest path.
        self._by_domain: dict[Domain | None, list[Engram]] = {None: []}
        for engram in sorted(
            engrams, key=lambda e: (e.is_template, e.is_history, e.is_retired, e.path.count("/"))
        ):
            self._by_domain[None].append(engram)
            self._by_domain.setdefault(engram.domain, []).append(engram)
        self._indexes: dict[tuple[Domain | None, str, bool], dict[str, Engram]] = {}

    def find(self, name: str, tiers: Iterable[str], domain: Domain | None, *, strict: bool) -> Engram | None:
        for tier in tiers:
            names_of, form = (_EXACT if strict else _LENIENT)[tier]
            index = self._indexes.get((domain, tier, strict))
            if index is None:
                engrams = reversed(self._by_domain.get(domain, ()))
                index = {form(name): engram for engram in engrams for name in names_of(engram)}
                index.pop("", None)
                self._indexes[domain, tier, strict] = index
            if found := index.get(form(name)):
                return found
        return None
