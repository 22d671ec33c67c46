"""The second stage: each statement's few nearest neighbours, so that the judge's work grows linearly."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from engramlint.archive.engram import Engram
from engramlint.meaning.gates import EngramGate
from engramlint.meaning.similarity import Similarities, Vectors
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
    similarities = Similarities(statements, vectors)
    search = _Search(statements, similarities, gate)
    wanted = None if focus is None else set(focus)
    ranks: dict[tuple[int, int], int] = {}
    for row, shortlist in search.shortlists(search.rows_near(focus)):
        for rank, other in enumerate(_diverse(statements, row, shortlist)):
            key = (min(row, other), max(row, other))
            if wanted is None or not wanted.isdisjoint(key):
                ranks[key] = min(rank, ranks.get(key, rank))
    return [
        Candidate(statements[first], statements[second], similarities.cosine(first, second), rank)
        for (first, second), rank in sorted(ranks.items())
    ]


def _diverse(statements: Sequence[Statement], row: int, shortlist: list[int]) -> list[int]:
    """The nearest few, with no engram or family of near-copies taking every place."""
    chosen: list[int] = []
    for index in shortlist:
        other = statements[index]
        if other.reading == statements[row].reading:
            continue
        taken = [statements[index] for index in chosen]
        copies = sum(overlap(other.words, earlier.words) >= _NEAR_COPY for earlier in taken)
        if copies < _PER_FAMILY and sum(earlier.engram is other.engram for earlier in taken) < _PER_FAMILY:
            chosen.append(index)
            if len(chosen) == NEIGHBOURS:
                break
    return chosen


class _Search:
    """Exact search among the statements that pass the engram gate."""

    def __init__(self, statements: Sequence[Statement], similarities: Similarities, gate: EngramGate) -> None:
        self._statements = statements
        self._similarities = similarities
        self._gate = gate
        self._spans: dict[Engram, slice] = {}
        for index, statement in enumerate(statements):
            first = self._spans.get(statement.engram, slice(index, None)).start
            self._spans[statement.engram] = slice(first, index + 1)
        self._starts, self._ends = np.array(
            [[day.toordinal() for day in s.engram.window] for s in statements]
        ).T
        self._surplus = _surplus_copies(statements)
        crowding = round(math.log(len(statements) / _SPARSE, _CROWDED / _SPARSE), 1)
        self._floor, self._lead = (float(np.interp(crowding, (0, 1), ends)) for ends in (_FLOOR, _LEAD))

    def rows_near(self, focus: Sequence[int] | None) -> list[int]:
        """The rows that could choose a statement in focus."""
        if focus is None or len(focus) * 2 > len(self._statements):
            return list(range(len(self._statements)))
        near = np.zeros(len(self._statements), bool)
        for _, row in self._similarities.rows(focus):
            near |= row >= self._floor - 1e-3
        return [int(index) for index in np.flatnonzero(near)]

    def shortlists(self, wanted: list[int]) -> Iterator[tuple[int, list[int]]]:
        for index, row in self._similarities.rows(wanted):
            self._close_gates(index, row)
            near = np.flatnonzero(row >= self._floor - self._lead)
            if len(near) > _SHORTLIST:
                near = near[row[near] >= np.partition(row[near], -_SHORTLIST)[-_SHORTLIST] - 1e-4]
            # Rounded, so that the order does not hang on how the product was summed.
            rounded = row[near].round(4)
            order = np.argsort(-rounded, kind="stable")[:_SHORTLIST]
            crowd = rounded[order[_CROWD]]
            stands_out = (
                min(crowd.mean() + self._lead, _STANDS_OUT_ANYHOW) if len(crowd) and self._lead else 0
            )
            yield index, near[order[rounded[order] >= max(self._floor, stands_out)]].tolist()

    def _close_gates(self, index: int, row: Vectors) -> None:
        engram = self._statements[index].engram
        row[self._surplus] = 0
        for other in (engram, *self._gate.joined.get(engram, ())):
            row[self._spans.get(other, slice(0))] = 0
        if engram.valid_from or engram.valid_to:
            row[(self._starts > self._ends[index]) | (self._ends < self._starts[index])] = 0


def _surplus_copies(statements: Sequence[Statement]) -> NDArray[np.intp]:
    """Copies of a line past its first few. They still look for neighbours, but fill nobody's shortlist."""
    seen: Counter[frozenset[str]] = Counter()
    surplus = []
    for index, statement in enumerate(statements):
        seen[statement.words] += 1
        if seen[statement.words] > _COPIES_IN_REACH:
            surplus.append(index)
    return np.array(surplus, np.intp)
