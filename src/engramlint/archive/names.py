"""Indexes from the names by which notes are linked to the notes themselves."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from operator import attrgetter
from urllib.parse import unquote

from engramlint.archive.engram import Domain, Engram
from engramlint.archive.text import fold, norm, slug, without_suffix
from engramlint.regex import lazy

_NUMBERED = lazy(r"(adr[-_ ]?)?#?(\d{1,6})(?![^\W_]|-\d\d-\d\d)", re.IGNORECASE)
_DECISION_FOLDER = lazy("adr|decision|entscheidung", re.IGNORECASE)
_HYPHENS = lazy("--+")
_SEARCHES_WORTH_AN_INDEX = 30
_WORDS = 4

outward = attrgetter(
    *("path", "title", "permalink", "aliases", "writes_title", "writes_permalink"),
    *("readable", "is_history", "is_template", "is_retired"),
)
"""All of a note that decides where another's link leads, or what is suggested for a broken one."""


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
    return [engram.title.lower()] if engram.writes_title or not engram.readable else []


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


def _all_names(engram: Engram) -> str:
    """Holds each word of each of the engram's lenient keys, but for its number."""
    names = (engram.path, unquote(engram.path), engram.permalink, engram.title, *engram.aliases)
    return fold("\n".join(names)).replace("'", "")


class Names:
    """The first few names are searched for. Each index is built when more links need it."""

    def __init__(self, engrams: Sequence[Engram]) -> None:
        self._by_domain: dict[Domain | None, list[Engram]] = {None: sorted(engrams, key=_rank)}
        for engram in self._by_domain[None]:
            self._by_domain.setdefault(engram.domain, []).append(engram)
        self._indexes: dict[tuple[Domain | None, str, bool, bool], dict[str, Engram]] = {}
        self._searched: dict[tuple[str, Domain | None, str, bool, bool], dict[str, Engram]] = {}
        self._shortlists: dict[Domain | None, dict[str, list[Engram]]] = defaultdict(dict)

    def find(
        self, name: str, tiers: Iterable[str], domain: Domain | None, *, strict: bool, last: bool = False
    ) -> Engram | None:
        """In any domain if none is given. `last` picks the least likely of several namesakes."""
        for tier in tiers:
            keys_of, key_for = (_EXACT if strict else _LENIENT)[tier]
            index = self._indexes.get((domain, tier, strict, last))
            if index is None:
                index = self._searched.get((name, domain, tier, strict, last))
            if index is None:
                few = None if strict or tier == "number" else self._shortlist(name, domain)
                engrams = (self._by_domain.get(domain, []) if few is None else few)[:: 1 if last else -1]
                index = {key: engram for engram in engrams for key in keys_of(engram) if key}
                if few is None:
                    self._indexes[domain, tier, strict, last] = index
                else:
                    self._searched[name, domain, tier, strict, last] = index
            if found := index.get(key_for(name)):
                return found
        return None

    def _shortlist(self, name: str, domain: Domain | None) -> list[Engram] | None:
        """The engrams whose names hold the longest words of this one; None where an index is quicker."""
        known = self._shortlists[domain]
        if name not in known and len(known) < _SEARCHES_WORTH_AN_INDEX and name.isascii():
            engrams, texts = self._by_domain.get(domain, []), self._texts
            for word in sorted(set(norm(_loose_slug(name)).split()), key=len, reverse=True)[:_WORDS]:
                engrams = [engram for engram in engrams if word in texts[engram]]
            known[name] = engrams
        return known.get(name)

    @cached_property
    def _texts(self) -> dict[Engram, str]:
        return {engram: _all_names(engram) for engram in self._by_domain[None]}
