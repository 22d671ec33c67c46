"""The note that a broken link most likely means. Each search reads a few names, never all."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Literal, NamedTuple

from engramlint import Engram, fold, norm
from engramlint.checks.similarity import bigrams, dice
from engramlint.regex import lazy

_SUGGESTED_FROM = 0.8
_FEW_NAMES = 100
_NEIGHBOURS = 2
_RARE_WORD = 8
_NUMBERS = lazy(r"\d+")
# Every folder has its own, so finding one elsewhere says nothing.
FOLDER_PAGES = frozenset({"index", "_index", "readme"})


class Suggestion(NamedTuple):
    engram: Engram
    match: Literal["moved", "similar"]


def stem(path: str) -> str:
    """A file's name without folder and suffix, ignoring case."""
    return _unsuffixed(fold(path.rpartition("/")[2]))


def _unsuffixed(folded: str) -> str:
    return folded[:-3] if folded.endswith(".md") else folded.removesuffix(".markdown")


class NearNames:
    """Finds near spellings. A slip leaves the start or the end of a name alone, or else a rare word."""

    def __init__(self, names: Sequence[str]) -> None:
        self._forwards = sorted(names)
        self._backwards = sorted(name[::-1] for name in names)
        self._by_word: dict[str, list[str]] = {}
        for name in self._forwards:
            for word in name.split():
                self._by_word.setdefault(word, []).append(name)
        self._bigrams: dict[str, Counter[str]] = {}

    def scored(self, wanted: str, least: float) -> list[tuple[float, str]]:
        """The names with at least this Dice score, best first."""
        pairs = bigrams(wanted)
        size, scores = len(wanted) - 1, []
        for name in set(self._candidates(wanted)):
            other_size = len(name) - 1
            if 2 * min(size, other_size) < least * (size + other_size):
                continue
            # A cheap upper bound: each pair that the name lacks is one that they cannot share.
            if 2 * (size - sum([pair not in name for pair in pairs])) < least * (size + other_size):
                continue
            if name not in self._bigrams:
                self._bigrams[name] = bigrams(name)
            if (score := dice(pairs, self._bigrams[name])) >= least:
                scores.append((score, name))
        return sorted(scores, key=lambda scored: (-scored[0], scored[1]))

    def _candidates(self, wanted: str) -> Iterator[str]:
        if len(self._forwards) <= _FEW_NAMES:
            yield from self._forwards
            return
        yield from _around(self._forwards, wanted)
        yield from (name[::-1] for name in _around(self._backwards, wanted[::-1]))
        sharing = min(filter(None, map(self._by_word.get, wanted.split())), key=len, default=[])
        yield from sharing if len(sharing) <= _RARE_WORD else _around(sharing, wanted)


def _around(ordered: list[str], wanted: str) -> list[str]:
    place = bisect_left(ordered, wanted)
    return ordered[max(0, place - _NEIGHBOURS) : place + _NEIGHBOURS]


class Suggester:
    """Suggestions among one domain's notes. Each index is built when a link first needs it."""

    def __init__(self, engrams: Sequence[Engram]) -> None:
        self._engrams = engrams
        self._suggestions: dict[str, Suggestion | None] = {}
        self._closest: dict[str, Engram | None] = {}

    def suggest(self, target: str) -> Suggestion | None:
        if target not in self._suggestions:
            self._suggestions[target] = self._search(target)
        return self._suggestions[target]

    def by_title_or_permalink(self, target: str, least: float) -> Engram | None:
        """Crystalline's test of whether a link can be mended unasked."""
        if target not in self._closest:
            named, near = self._titles_and_permalinks
            best = near.scored(norm(target), least)
            self._closest[target] = named[best[0][1]] if best else None
        return self._closest[target]

    def _search(self, target: str) -> Suggestion | None:
        name = stem(target)
        namesakes = self._by_stem.get(name, [])
        if len(namesakes) == 1 and name not in FOLDER_PAGES:
            return Suggestion(namesakes[0], "moved")
        last_two = "/".join(fold(target).split("/")[-2:])
        engram = self._by_folder_and_stem.get(_squeezed(_unsuffixed(last_two)))
        if not engram and not namesakes and name not in FOLDER_PAGES:
            engram = self._by_folder_and_stem.get(_squeezed(name)) or self._near(norm(name))
        return Suggestion(engram, "similar") if engram else None

    def _near(self, wanted: str) -> Engram | None:
        named, near = self._titles_and_stems
        numbers = _numbers(wanted)
        for _, name in near.scored(wanted, _SUGGESTED_FROM):
            # `report-2025` is not a misspelling of `report-2026`.
            if not numbers or _numbers(name) in ([], numbers):
                return named[name]
        return None

    @cached_property
    def _by_stem(self) -> dict[str, list[Engram]]:
        grouped: dict[str, list[Engram]] = {}
        for engram in self._engrams:
            grouped.setdefault(stem(engram.path), []).append(engram)
        return grouped

    @cached_property
    def _by_folder_and_stem(self) -> dict[str, Engram | None]:
        """`cli/grep.md` answers to `cli-grep`. A key that two notes have answers with None."""
        found: dict[str, Engram | None] = {}
        for name, engrams in self._by_stem.items():
            for engram in engrams:
                if folder := engram.path.rpartition("/")[0].rpartition("/")[2]:
                    key = _squeezed(fold(folder) + name)
                    found[key] = None if key in found else engram
        return found

    @cached_property
    def _titles_and_stems(self) -> tuple[dict[str, Engram], NearNames]:
        named = {norm(fold(engram.title)): engram for engram in reversed(self._engrams)}
        named |= {norm(name): engrams[0] for name, engrams in self._by_stem.items()}
        return named, NearNames(list(named))

    @cached_property
    def _titles_and_permalinks(self) -> tuple[dict[str, Engram], NearNames]:
        named = {norm(name): e for e in reversed(self._engrams) for name in (e.title, e.permalink)}
        return named, NearNames(list(named))


def _squeezed(name: str) -> str:
    return name.replace("-", "").replace("_", "").replace(" ", "").replace("/", "")


def _numbers(name: str) -> list[str]:
    return [digits.lstrip("0") for digits in _NUMBERS.findall(name)]
