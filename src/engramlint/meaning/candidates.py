"""The second stage: each statement's few nearest neighbours, so that the judge's work grows linearly."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from engramlint.archive.engram import Engram
from engramlint.meaning.gates import EngramGate
from engramlint.meaning.statements import Statement
from engramlint.meaning.wording import overlap

NEIGHBOURS = 3
MIN_SIMILARITY = 0.78
"""Unrelated lines have about 0.7 with this embedder."""
_SHORTLIST = 48
_NEAR_COPY = 0.7
_PER_FAMILY = 2
_COPIES_IN_REACH = 4
_CELLS_PER_BLOCK = 8_000_000

Vectors = NDArray[np.float32]


class Candidate(NamedTuple):
    first: Statement
    second: Statement
    similarity: float
    rank: int
    """0 where one line is the other's nearest."""


def as_matrix(vectors: Sequence[bytes]) -> Vectors:
    matrix = np.frombuffer(b"".join(vectors), np.float16).reshape(len(vectors), -1)
    return matrix.astype(np.float32)


def find_candidates(
    statements: Sequence[Statement], vectors: Vectors, gate: EngramGate, focus: Sequence[int] | None = None
) -> list[Candidate]:
    """With `focus`, exactly those of the pairs in which one of these statements takes part."""
    search = _Search(statements, vectors, gate)
    wanted = None if focus is None else set(focus)
    pairs: dict[tuple[int, int], tuple[int, float]] = {}
    for row, shortlist in search.shortlists(search.rows_near(focus)):
        for rank, other in enumerate(_diverse(statements, row, shortlist)):
            key = (min(row, other), max(row, other))
            if (wanted is None or not wanted.isdisjoint(key)) and rank < pairs.get(key, (NEIGHBOURS,))[0]:
                pairs[key] = (rank, float(vectors[key[0]] @ vectors[key[1]]))
    return [
        Candidate(statements[first], statements[second], similarity, rank)
        for (first, second), (rank, similarity) in sorted(pairs.items())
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
    """Exact search, a block of rows at a time, among the statements that pass the engram gate."""

    def __init__(self, statements: Sequence[Statement], vectors: Vectors, gate: EngramGate) -> None:
        self._statements = statements
        self._vectors = vectors
        self._gate = gate
        self._block = max(1, _CELLS_PER_BLOCK // len(statements))
        self._spans: dict[Engram, slice] = {}
        for index, statement in enumerate(statements):
            first = self._spans.get(statement.engram, slice(index, None)).start
            self._spans[statement.engram] = slice(first, index + 1)
        self._starts, self._ends = np.array(
            [[day.toordinal() for day in s.engram.window] for s in statements]
        ).T
        self._surplus = _surplus_copies(statements)

    def rows_near(self, focus: Sequence[int] | None) -> list[int]:
        """The rows that could choose a statement in focus."""
        if focus is None or len(focus) * 2 > len(self._statements):
            return list(range(len(self._statements)))
        near = np.zeros(len(self._statements), bool)
        for start in range(0, len(focus), self._block):
            block = self._vectors[list(focus[start : start + self._block])]
            near |= (block @ self._vectors.T >= MIN_SIMILARITY - 1e-4).any(axis=0)
        return [int(row) for row in np.flatnonzero(near)]

    def shortlists(self, rows: list[int]) -> Iterator[tuple[int, list[int]]]:
        for start in range(0, len(rows), self._block):
            block = rows[start : start + self._block]
            for row, similarities in zip(block, self._vectors[block] @ self._vectors.T, strict=True):
                self._close_gates(row, similarities)
                near = np.flatnonzero(similarities >= MIN_SIMILARITY)
                if len(near) > _SHORTLIST:
                    cut = np.partition(similarities[near], -_SHORTLIST)[-_SHORTLIST]
                    near = near[similarities[near] >= cut]
                # Rounded, so that the order does not hang on how the product was summed.
                order = np.argsort(-similarities[near].round(4), kind="stable")
                yield row, near[order[:_SHORTLIST]].tolist()

    def _close_gates(self, row: int, similarities: Vectors) -> None:
        engram = self._statements[row].engram
        similarities[self._surplus] = 0
        for other in (engram, *self._gate.joined.get(engram, ())):
            similarities[self._spans.get(other, slice(0))] = 0
        if engram.valid_from or engram.valid_to:
            similarities[(self._starts > self._ends[row]) | (self._ends < self._starts[row])] = 0


def _surplus_copies(statements: Sequence[Statement]) -> NDArray[np.intp]:
    """Copies of a line past its first few. They still look for neighbours, but fill nobody's shortlist."""
    seen: Counter[frozenset[str]] = Counter()
    surplus = []
    for index, statement in enumerate(statements):
        seen[statement.words] += 1
        if seen[statement.words] > _COPIES_IN_REACH:
            surplus.append(index)
    return np.array(surplus, np.intp)
