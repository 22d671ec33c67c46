"""The second stage: each statement's few nearest neighbours, so that the judge's work grows linearly."""

import math
from collections import Counter
from collections.abc import Sequence
from contextlib import AbstractContextManager
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

from engramlint.meaning.cells import cells
from engramlint.meaning.gates import EngramGate
from engramlint.meaning.neighbours import Links, Nearest, Reach, grouped, places, tiles
from engramlint.meaning.similarity import STEPS, Indices, Similarities, Vectors
from engramlint.meaning.statements import Statement
from engramlint.meaning.wording import overlap

NEIGHBOURS = 3
_SHORTLIST = 48
_NEAR_COPY = 0.7
_PER_FAMILY = 2
_COPIES_IN_REACH = 4

# In a crowded domain every line has near neighbours, and only one that stands out from the crowd is about
# the same thing. So between these sizes the least similarity, and the lead over the crowd, rise.
_SPARSE, _CROWDED = 200, 3200
_FLOOR = (0.75, 0.87)
_LEAD = (0.0, 0.035)
_CROWD = slice(6, 16)
_STANDS_OUT_ANYHOW = 1.03
# A line that stands alone is likelier to clash, so it needs less of a lead, and may have more neighbours if
# they are this far ahead of the crowd.
_LEAD_SHARE_OF_A_CLAIM = 0.5
_FAR_AHEAD, _MOST_NEIGHBOURS = 0.03, 5

EXACT_UP_TO = 20_000
"""In a domain with more statements, each is compared only with those that an index suggests."""
_LARGEST_FOCUS = 4000
_thread_pools = cache(ThreadpoolController)


class Candidate(NamedTuple):
    first: Statement
    second: Statement
    similarity: float
    """The cosine of their embeddings."""
    rank: int
    """0 where one line is the other's nearest."""


def find_candidates(
    statements: Sequence[Statement], vectors: Vectors, gate: EngramGate, focus: Sequence[int] | None = None
) -> list[Candidate]:
    """With `focus`, exactly those of the pairs in which one of these statements takes part."""
    search = Search(statements, vectors, gate)
    ranks = search.pairs(search.links(search.rows_near(focus)))
    wanted = range(len(statements)) if focus is None else set(focus)
    return search.candidates(
        {key: rank for key, rank in ranks.items() if key[0] in wanted or key[1] in wanted}
    )


def _diverse(statements: Sequence[Statement], row: int, shortlist: list[int], far_ahead: int) -> list[int]:
    """The nearest few, with no engram or family of near-copies taking every place."""
    chosen: list[int] = []
    for place, index in enumerate(shortlist):
        if len(chosen) >= (_MOST_NEIGHBOURS if place < far_ahead else NEIGHBOURS):
            break
        other = statements[index]
        if other.reading == statements[row].reading:
            continue
        taken = [statements[index] for index in chosen]
        copies = sum(overlap(other.words, earlier.words) >= _NEAR_COPY for earlier in taken)
        if copies < _PER_FAMILY and sum(earlier.engram is other.engram for earlier in taken) < _PER_FAMILY:
            chosen.append(index)
    return chosen


class Search:
    """Search among the statements that pass the engram gate."""

    def __init__(self, statements: Sequence[Statement], vectors: Vectors, gate: EngramGate) -> None:
        self._statements = statements
        self._similarities = Similarities(statements, vectors)
        self._all = np.arange(len(statements))
        numbers = {
            engram: number for number, engram in enumerate(dict.fromkeys(s.engram for s in statements))
        }
        self._engrams = np.array([numbers[statement.engram] for statement in statements])
        self._starts, self._ends = np.array([[day.toordinal() for day in e.window] for e in numbers]).T
        self._joined = [
            number * len(numbers) + numbers[other]
            for engram, number in numbers.items()
            for other in gate.joined.get(engram, ())
            if other in numbers
        ]
        crowding = round(math.log(len(statements) / _SPARSE, _CROWDED / _SPARSE), 1)
        self._floor, self._lead = (float(np.interp(crowding, (0, 1), ends)) for ends in (_FLOOR, _LEAD))
        # Only a line among the crowd's own, or one that stands out anyhow, can lead the crowd.
        few = _CROWD.stop if self._lead else _SHORTLIST
        self.reach = Reach(self._floor - self._lead, few, _STANDS_OUT_ANYHOW, _SHORTLIST)
        self.surplus = _surplus_copies(statements)
        self._is_in_reach = ~np.isin(self._all, self.surplus)
        self._in_reach = np.flatnonzero(self._is_in_reach)
        self.is_exact = len(statements) <= EXACT_UP_TO

    def rows_near(self, focus: Sequence[int] | None) -> Indices:
        """The rows that could choose a statement in focus."""
        if focus is None or len(focus) > min(len(self._all) / 2, _LARGEST_FOCUS):
            return self._all
        near = np.zeros(len(self._all), bool)
        near[list(focus)] = True
        with _one_thread():
            for rows, columns in tiles(np.flatnonzero(near), self._all):
                near[columns] |= self._similarities.block(rows, columns).max(0) >= self._floor - 1e-3
        return np.flatnonzero(near)

    def links(self, wanted: Indices) -> Links:
        """The nearest neighbours of the wanted rows."""
        nearest = self._nearest()
        with _one_thread():
            if not self.is_exact:
                self._compare_in_cells(nearest, wanted)
            elif len(wanted) == len(self._all):
                nearest.compare_among(self._in_reach)
                nearest.compare(self.surplus, self._in_reach)
            else:
                nearest.compare(wanted, self._in_reach)
        return nearest.found()

    def links_after(self, earlier: Links, moves: Indices) -> Links:
        """The links of all rows, from those of an exact search with the same reach.

        `moves` gives each earlier statement's place now, or -1 if it is gone or the gate treats it otherwise.
        """
        rows, columns = moves[earlier.rows], moves[earlier.columns]
        new = np.setdiff1d(self._all, moves)
        # Whoever lost a neighbour may now have room for one that was dropped.
        open_rows = np.union1d(new, rows[(rows >= 0) & (columns < 0)])
        if not self.is_exact or len(open_rows) + len(new) > len(self._all) / 2:
            return self.links(self._all)
        nearest, standing = self._nearest(), (rows >= 0) & (columns >= 0)
        nearest.add(Links(rows[standing], columns[standing], earlier.steps[standing]))
        with _one_thread():
            nearest.compare(open_rows, self._in_reach)
            nearest.compare(self._all, np.intersect1d(new, self._in_reach))
        return nearest.found()

    def pairs(self, links: Links) -> dict[tuple[int, int], int]:
        """Each row with the few neighbours that stand out, and the rank of that pair."""
        rows, columns, steps = links
        place = places(rows)
        in_crowd = (place >= _CROWD.start) & (place < _CROWD.stop)
        sizes = np.bincount(rows[in_crowd], minlength=len(self._all))
        crowd = np.bincount(rows[in_crowd], steps[in_crowd], len(self._all)) / np.maximum(sizes, 1)
        stands_alone = np.array([statement.stands_alone for statement in self._statements])
        bars = np.full(len(self._all), self._floor * STEPS)
        if self._lead:
            leads = np.where(stands_alone, _LEAD_SHARE_OF_A_CLAIM, 1) * self._lead * STEPS
            bars = np.maximum(bars, np.minimum(crowd + leads, _STANDS_OUT_ANYHOW * STEPS))
        stands_out = steps >= bars[rows].round(3)
        is_far_ahead = (
            stands_out & stands_alone[rows] & (steps >= (crowd[rows] + _FAR_AHEAD * STEPS).round(3))
        )
        far_ahead = np.bincount(rows[is_far_ahead], minlength=len(self._all))
        ranks: dict[tuple[int, int], int] = {}
        for row, shortlist in grouped(rows[stands_out], columns[stands_out]):
            for rank, other in enumerate(_diverse(self._statements, row, shortlist.tolist(), far_ahead[row])):
                key = (min(row, other), max(row, other))
                ranks[key] = min(rank, ranks.get(key, rank))
        return ranks

    def candidates(self, ranks: dict[tuple[int, int], int]) -> list[Candidate]:
        return [
            Candidate(self._statements[a], self._statements[b], self._similarities.cosine(a, b), rank)
            for (a, b), rank in sorted(ranks.items())
        ]

    def _compare_in_cells(self, nearest: Nearest, wanted: Indices) -> None:
        is_wanted = np.isin(self._all, wanted)
        for visitors, hosts in cells(self._statements, self._similarities, self._in_reach):
            if len(wanted) == len(self._all):
                nearest.compare(visitors, hosts, both_ways=True)
            else:
                nearest.compare(visitors[is_wanted[visitors]], hosts)
                nearest.compare(hosts[is_wanted[hosts]], visitors)

    def _nearest(self) -> Nearest:
        return Nearest(self._similarities, len(self._all), self.reach, self._passes)

    def _passes(self, rows: Indices, columns: Indices) -> NDArray[np.bool_]:
        """`EngramGate.passes` for many pairs of statements, and no surplus copy as a column."""
        ours, theirs = self._engrams[rows], self._engrams[columns]
        overlap = (self._starts[ours] <= self._ends[theirs]) & (self._starts[theirs] <= self._ends[ours])
        passes: NDArray[np.bool_] = overlap & (ours != theirs) & self._is_in_reach[columns]
        return passes & ~np.isin(ours * len(self._starts) + theirs, self._joined) if self._joined else passes


def _one_thread() -> AbstractContextManager[object]:
    """BLAS threads spin while they wait for each other, which on a busy machine triples the cost."""
    limit: AbstractContextManager[object] = _thread_pools().limit(limits=1, user_api="blas")
    return limit


def _surplus_copies(statements: Sequence[Statement]) -> NDArray[np.intp]:
    """Copies of a line past its first few. They still look for neighbours, but fill nobody's shortlist."""
    seen: Counter[frozenset[str]] = Counter()
    surplus = []
    for index, statement in enumerate(statements):
        seen[statement.words] += 1
        if seen[statement.words] > _COPIES_IN_REACH:
            surplus.append(index)
    return np.array(surplus, np.intp)
