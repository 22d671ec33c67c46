"""Each statement's nearest neighbours in bounded memory."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from engramlint.meaning.similarity import STEPS, Indices, Similarities, Vectors

TILE_SIDE = 2048
_WAITING_PAIRS = 200_000
# A pair is packed into one integer that sorts by row, then by falling similarity, then by column.
_INDEX_BITS, _STEP_BITS = 24, 15
_TOP_STEP = 2**_STEP_BITS - 1

Cell = tuple[Indices, Indices]
"""Rows, and the columns that each of them is compared with."""


def tiles(rows: Indices, columns: Indices) -> Iterator[Cell]:
    for left in range(0, len(columns), TILE_SIDE):
        for top in range(0, len(rows), TILE_SIDE):
            yield rows[top : top + TILE_SIDE], columns[left : left + TILE_SIDE]


def grouped(keys: Indices, values: Indices) -> Iterator[tuple[int, Indices]]:
    """Each key with its values, which keep their order."""
    order = np.argsort(keys, kind="stable")
    distinct, starts = np.unique(keys[order], return_index=True)
    return zip(distinct.tolist(), np.split(values[order], starts)[1:], strict=True)


def places(keys: Indices) -> Indices:
    """0 for the first of a run of equal keys, 1 for the next, and so on."""
    positions = np.arange(len(keys))
    return positions - np.maximum.accumulate(positions * (np.diff(keys, prepend=-1) != 0))


class Reach(NamedTuple):
    """A row keeps its `few` nearest from `least` up, and as many as `most` from `ample` up."""

    least: float
    few: int
    ample: float
    most: int


class Links(NamedTuple):
    """Pairs by row, nearest first."""

    rows: Indices
    columns: Indices
    steps: Indices


class Nearest:
    """The outcome depends only on which pairs were compared, not on their order or on repeats."""

    def __init__(
        self,
        similarities: Similarities,
        rows: int,
        reach: Reach,
        passes: Callable[[Indices, Indices], NDArray[np.bool_]],
    ) -> None:
        self._similarities = similarities
        self._reach = reach
        self._passes = passes
        self._bars = np.full(rows, round(reach.least * STEPS))
        self._kept: Indices = np.empty(0, np.intp)
        self._waiting: list[tuple[Indices, Indices, Vectors]] = []
        self._waiting_pairs = 0

    def compare(self, all_rows: Indices, all_columns: Indices, *, both_ways: bool = False) -> None:
        """With `both_ways` the columns get their turn as rows too, from the same products."""
        for rows, columns in tiles(all_rows, all_columns):
            block = self._similarities.block(rows, columns)
            self._sift(rows, columns, block)
            if both_ways:
                self._sift(rows, columns, block, for_columns=True)

    def compare_among(self, members: Indices) -> None:
        """As `compare(members, members)`, with half the arithmetic."""
        parts = np.array_split(members, 1 + 3 * len(members) // (2 * TILE_SIDE))
        # Those side by side come first: they are often alike, and raise the bars early.
        for distance in range(len(parts)):
            for rows, columns in zip(parts, parts[distance:], strict=False):
                self.compare(rows, columns, both_ways=distance > 0)

    def add(self, links: Links) -> None:
        rows, columns, steps = links
        packed = (rows << _STEP_BITS | _TOP_STEP - steps) << _INDEX_BITS | columns
        packed = np.concatenate((self._kept, np.sort(packed[steps >= self._bars[rows]])))
        packed.sort(kind="stable")  # It merges sorted runs.
        packed = packed[np.diff(packed, prepend=-1) != 0]
        rows, _, steps = _unpacked(packed)
        place, ample = places(rows), round(self._reach.ample * STEPS)
        last = place == self._reach.few - 1
        self._bars[rows[last]] = np.minimum(steps[last], ample)
        last = place == self._reach.most - 1
        self._bars[rows[last]] = np.maximum(steps[last], self._bars[rows[last]])
        self._kept = packed[(place < self._reach.few) | (place < self._reach.most) & (steps >= ample)]

    def found(self) -> Links:
        self._merge()
        return _unpacked(self._kept)

    def _sift(self, rows: Indices, columns: Indices, block: Vectors, *, for_columns: bool = False) -> None:
        bars = ((self._bars[columns if for_columns else rows] - 1) / STEPS).astype(np.float32)
        hits = np.flatnonzero(block >= (bars if for_columns else bars[:, None]))
        for start in range(0, len(hits), _WAITING_PAIRS):
            part = hits[start : start + _WAITING_PAIRS]
            row, column = np.divmod(part, len(columns))
            ours, theirs = (columns[column], rows[row]) if for_columns else (rows[row], columns[column])
            self._waiting.append((ours, theirs, block.reshape(-1)[part]))
            self._waiting_pairs += len(part)
            if self._waiting_pairs >= max(_WAITING_PAIRS, len(self._kept) // 2):
                self._merge()

    def _merge(self) -> None:
        if self._waiting:
            rows, columns, values = map(np.concatenate, zip(*self._waiting, strict=True))
            self._waiting, self._waiting_pairs = [], 0
            passing = np.flatnonzero(self._passes(rows, columns))
            rows, columns = rows[passing], columns[passing]
            self.add(Links(rows, columns, self._similarities.in_steps(rows, columns, values[passing])))


def _unpacked(packed: Indices) -> Links:
    steps = _TOP_STEP - (packed >> _INDEX_BITS & _TOP_STEP)
    return Links(packed >> _INDEX_BITS + _STEP_BITS, packed & 2**_INDEX_BITS - 1, steps)
