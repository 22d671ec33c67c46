"""Groups of near copies among many texts, without comparing all pairs."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import combinations
from typing import NamedTuple
from zlib import crc32

from engramlint import norm
from engramlint.checks.graph import Clusters
from engramlint.checks.similarity import bigrams, dice

MAX_BUCKET = 64
MAX_PAIRS = 50_000
_LEAST_LENGTH = 200
_LEAST_DICE = 0.8
# Crystalline's 8 bands of 4 propose a pair more often than not from about this overlap. We use twice
# the bands and then measure the overlap, so that a result depends less on the luck of the hash.
_LEAST_OVERLAP = 0.5
_BANDS = 16
_BINS = 4 * _BANDS
_SMALLEST_KEPT = 6 * _BINS
_WORD_BYTES = bytes(byte if byte > 127 or chr(byte).isalnum() else 32 for byte in range(256)).lower()


class Copies(NamedTuple):
    groups: list[list[int]]
    """Indexes into the texts."""
    is_complete: bool


def near_copies(texts: Sequence[str]) -> Copies:
    buckets: dict[tuple[int, ...], list[int]] = {}
    for index, text in enumerate(texts):
        for band in _bands(_shingles(text)) if len(text) >= _LEAST_LENGTH else ():
            buckets.setdefault(band, []).append(index)
    shared = [bucket for bucket in buckets.values() if len(bucket) > 1]

    @cache
    def shingles(index: int) -> frozenset[int]:
        return frozenset(_shingles(texts[index]))

    @cache
    def pairs_of_letters(index: int) -> Counter[str]:
        normed = norm(texts[index])
        return bigrams(normed if len(normed) >= _LEAST_LENGTH else "")

    def are_copies(first: int, second: int) -> bool:
        common = len(shingles(first) & shingles(second))
        if common < _LEAST_OVERLAP * (len(shingles(first)) + len(shingles(second)) - common):
            return False
        return dice(pairs_of_letters(first), pairs_of_letters(second)) >= _LEAST_DICE

    clusters: Clusters[int] = Clusters()
    scored: set[tuple[int, int]] = set()
    # Small buckets first: they hold the copies, where large ones hold boilerplate.
    for bucket in sorted(shared, key=len):
        for pair in combinations(bucket, 2):
            if len(bucket) > MAX_BUCKET or len(scored) == MAX_PAIRS:
                return Copies(clusters.groups(), is_complete=False)
            if pair not in scored and clusters.root(pair[0]) != clusters.root(pair[1]):
                scored.add(pair)
                if are_copies(*pair):
                    clusters.join(*pair)
    return Copies(clusters.groups(), is_complete=True)


def _shingles(text: str) -> list[int]:
    """A checksum of each run of three words; unlike `hash`, it is the same in every run."""
    words = text.encode("utf-8", "replace").translate(_WORD_BYTES).split()
    if len(words) < 3:
        # Scripts without spaces have few words, but their characters say as much.
        words = [character.encode("utf-8", "replace") for character in text if character.isalnum()]
    return list(map(crc32, words[2:], map(crc32, words[1:], map(crc32, words))))


def _bands(shingles: list[int]) -> Iterator[tuple[int, ...]]:
    """One-permutation MinHash: the least hash in each bin. An empty bin borrows from the next."""
    if not shingles:
        return
    shingles.sort()
    least = {value % _BINS: value for value in shingles[_SMALLEST_KEPT::-1]}
    signature = [0] * _BINS
    carried = least[min(least)]
    for place in reversed(range(_BINS)):
        signature[place] = carried = least.get(place, carried)
    for band in range(_BANDS):
        yield (band, *signature[band::_BANDS])
