"""Indexes from the names by which notes are linked to the notes themselves."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from urllib.parse import unquote

from engramlint.archive.engram import Domain, Engram
from engramlint.archive.text import fold, norm, slug, without_suffix

_NUMBERED = re.compile(r"(adr[-_ ]?)?#?(\d{1,6})(?![^\W_]|-\d\d-\d\d)", re.IGNORECASE)
_DECISION_FOLDER = re.compile("adr|decision|entscheidung", re.IGNORECASE)
_HYPHENS = re.compile("--+")


def tails(path: str) -> list[str]:
    """`a/b/c`, `b/c` and `c`."""
    found = []
    while path:
        found.append(path)
        path = path.partition("/")[2]
    return found


def adr_number(name: str) -> tuple[int, bool] | None:
    """The number that a name starts with, and whether `ADR` precedes it."""
    match = _NUMBERED.match(name)
    return (int(match[2]), bool(match[1])) if match else None


def _loose_slug(name: str) -> str:
    if name.isascii() and "/" not in name:
        return norm(without_suffix(name.replace("'", ""))).replace(" ", "-")
    return _HYPHENS.sub("-", slug(name.replace("'", ""), unicode=True))


def _path_form(name: str) -> str:
    return fold(without_suffix(name))


def _slugs(engram: Engram) -> list[str]:
    # Logseq writes the page `a/b` to `a___b.md` or `a%2Fb.md`.
    path = _loose_slug(unquote(engram.path).replace("___", "/"))
    return [*tails(path), *map(_loose_slug, (engram.title, *engram.aliases))]


def _numbers(engram: Engram) -> Iterator[str]:
    """The file name's number comes first: a title is often copied from another record."""
    folder, _, name = engram.path.rpartition("/")
    if number := next(filter(None, map(adr_number, (name, engram.title, *engram.aliases))), None):
        yield f"{folder}/{number[0]}"
        if number[1] or _DECISION_FOLDER.search(folder):
            yield str(number[0])


def _written_title(engram: Engram) -> list[str]:
    return [engram.title.lower()] if "title" in engram.frontmatter.values or not engram.readable else []


# For each kind of name: an engram's keys of that kind, and what turns a link into such a key.
_Tier = tuple[Callable[[Engram], Iterable[str]], Callable[[str], str]]
_EXACT: dict[str, _Tier] = {
    "permalink": (lambda engram: [engram.permalink], str),
    "title": (_written_title, str.lower),
    "path": (lambda engram: [engram.path_in_domain], str),
}
_LENIENT: dict[str, _Tier] = {
    "path": (lambda engram: tails(_path_form(engram.path)), _path_form),
    "permalink": (lambda engram: tails(fold(engram.permalink).strip("/")), fold),
    "title": (lambda engram: [fold(engram.title)], fold),
    "alias": (lambda engram: map(fold, engram.aliases), fold),
    "slug": (_slugs, _loose_slug),
    "number": (_numbers, str),
}


def _rank(engram: Engram) -> tuple[bool, bool, bool, int]:
    """Among namesakes, a note in use wins over a retired or filed-away one, then the shortest path."""
    return engram.is_history, engram.is_template, engram.is_retired, engram.path.count("/")


class Names:
    """Each index is built when a link first needs it."""

    def __init__(self, engrams: Sequence[Engram]) -> None:
        self._places = {engram: place for place, engram in enumerate(sorted(engrams, key=_rank))}
        self._by_domain: dict[Domain, list[Engram]] = {}
        for engram in self._places:
            self._by_domain.setdefault(engram.domain, []).append(engram)
        self._indexes: dict[tuple[Domain | None, str, bool, bool], dict[str, Engram]] = {}

    def find(
        self, name: str, tiers: Iterable[str], domain: Domain | None, *, strict: bool, last: bool = False
    ) -> Engram | None:
        """In any domain if none is given. `last` picks the least likely of several namesakes."""
        for tier in tiers:
            key = (_EXACT if strict else _LENIENT)[tier][1](name)
            if found := self._index(domain, tier, strict, last).get(key):
                return found
        return None

    def _index(self, domain: Domain | None, tier: str, strict: bool, last: bool) -> dict[str, Engram]:
        index = self._indexes.get((domain, tier, strict, last))
        if index is not None:
            return index
        if domain:
            keys_of = (_EXACT if strict else _LENIENT)[tier][0]
            engrams = self._by_domain.get(domain, [])[:: 1 if last else -1]
            index = {key: engram for engram in engrams for key in keys_of(engram) if key}
        else:
            index, places = {}, self._places
            for part in (self._index(each, tier, strict, last) for each in self._by_domain):
                shared = part.keys() & index.keys()
                kept = {key: index[key] for key in shared if (places[index[key]] < places[part[key]]) != last}
                index |= part
                index |= kept
        self._indexes[domain, tier, strict, last] = index
        return index
