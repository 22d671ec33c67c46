"""How related two statements are: the cosine of their embeddings, plus a share for their common words.

The embedder blurs the names and terms that single out one subject in a large archive; words make up for it.
Nothing here depends on the rest of the archive, so a new line leaves all other similarities as they were.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import count

import numpy as np
from numpy.typing import NDArray

from engramlint.meaning import lexicon
from engramlint.meaning.statements import Statement
from engramlint.meaning.wording import words

Vectors = NDArray[np.float32]
Indices = NDArray[np.intp]

STEPS = 10_000
"""Similarities are compared as whole numbers, with this many steps from 0 to 1."""

_WORD_SHARE = 0.25
_CONTEXT_WEIGHT = 0.6
_STEM_LENGTH = 5
# Lines in different languages cannot share words, and count as sharing this much.
_ACROSS_LANGUAGES = 0.2
# A stem joins the matrix product once that is cheaper than adding it to each pair that shares it.
_DENSE_FROM = 1 / 600
_SUMMING_ERROR = 1.5e-6
_EXACT_AT_ONCE = 4096


def as_matrix(vectors: Sequence[bytes]) -> Vectors:
    return np.frombuffer(b"".join(vectors), np.float16).reshape(len(vectors), -1).astype(np.float32)


def ranges(starts: Indices, lengths: Indices) -> tuple[Indices, Indices]:
    """For all members of these ranges, in order: the number of the range, and the member."""
    owners = np.repeat(np.arange(len(starts)), lengths)
    return owners, np.arange(len(owners)) + (starts - np.cumsum(lengths) + lengths)[owners]


def _stems(found: Iterable[str]) -> set[str]:
    return {word[:_STEM_LENGTH] for word in found if len(word) > 1 and word not in lexicon.UNTELLING}


def _is_german(found: list[str]) -> bool:
    german = sum(map(lexicon.GERMAN.__contains__, found))
    if not "".join(found).isascii():
        german += sum(word not in lexicon.GERMAN and not set("äöüß").isdisjoint(word) for word in found)
    return german > 0 and german > sum(map(lexicon.ENGLISH.__contains__, found))


class Similarities:
    def __init__(self, statements: Sequence[Statement], vectors: Vectors) -> None:
        self._vectors = vectors
        numbers: dict[str, int] = defaultdict(count().__next__)
        contexts = {context: _stems(words(context)) for context in {s.context for s in statements}}
        stems: list[int] = []
        sizes: list[int] = []
        german = []
        for statement in statements:
            found = words(statement.reading)
            own = _stems(found)
            inherited = contexts[statement.context] - own
            # Sorted, or the numbers would follow the process's hash seed.
            stems += map(numbers.__getitem__, sorted(own) + sorted(inherited))
            sizes += len(own), len(inherited)
            german.append(_is_german(found))
        self._german = np.array(german)
        self.stems = np.array(stems, np.intp)
        """The stems of the first statement, then those of the second, and so on."""
        self._sizes = np.array(sizes, np.intp).reshape(-1, 2).sum(1)
        self._starts = np.cumsum(self._sizes) - self._sizes
        self.owners = np.repeat(np.arange(len(statements)), self._sizes)
        """The statement that each of `stems` belongs to."""
        weights = np.repeat(np.tile((1.0, _CONTEXT_WEIGHT), len(statements)), sizes)
        self._weights = weights * np.sqrt(_WORD_SHARE / np.bincount(self.owners, weights**2)[self.owners])
        self._slots = np.full(len(numbers), -1)

    def block(self, rows: Indices, columns: Indices) -> Vectors:
        """The similarity of each row to each column. Its last digit hangs on how the product was summed."""
        (row, row_terms), (column, column_terms) = self._terms(rows), self._terms(columns)
        stems, column_stem, in_columns = np.unique(
            self.stems[column_terms], return_inverse=True, return_counts=True
        )
        self._slots[stems] = np.arange(len(stems))
        row_stem = self._slots[self.stems[row_terms]]
        self._slots[stems] = -1
        shared = np.flatnonzero(row_stem >= 0)
        row, row_stem, row_weight = row[shared], row_stem[shared], self._weights[row_terms[shared]]
        column_weight = self._weights[column_terms]
        sharing = np.bincount(row_stem, minlength=len(stems)) * in_columns
        is_dense = sharing > max(_DENSE_FROM * len(rows) * len(columns), 4)

        # After the embedding come a place for each language, and one for each stem that many pairs share.
        width = self._vectors.shape[1]
        places = width + 1 + np.cumsum(is_dense)
        left, right = (
            np.zeros((len(side), width + 2 + is_dense.sum()), np.float32) for side in (rows, columns)
        )
        left[:, :width], right[:, :width] = self._vectors[rows], self._vectors[columns]
        left[np.arange(len(rows)), width + self._german[rows]] = _WORD_SHARE * _ACROSS_LANGUAGES
        right[np.arange(len(columns)), width + ~self._german[columns]] = 1
        dense = np.flatnonzero(is_dense[row_stem])
        left[row[dense], places[row_stem[dense]]] = row_weight[dense]
        dense = np.flatnonzero(is_dense[column_stem])
        right[column[dense], places[column_stem[dense]]] = column_weight[dense]
        block: Vectors = left @ right.T

        lengths = np.where(is_dense, 0, in_columns)[row_stem]
        ours, theirs = ranges((np.cumsum(in_columns) - in_columns)[row_stem], lengths)
        theirs = np.argsort(column_stem)[theirs]
        products = (row_weight[ours] * column_weight[theirs]).astype(np.float32)
        np.add.at(block.reshape(-1), row[ours] * len(columns) + column[theirs], products)
        return block

    def in_steps(self, rows: Indices, columns: Indices, values: Vectors) -> Indices:
        """These cells of blocks, rounded alike whatever the block and the processor."""
        scaled = values.astype(np.float64) * STEPS
        doubtful = np.flatnonzero(abs(scaled - np.rint(scaled)) > 0.5 - _SUMMING_ERROR * STEPS)
        for start in range(0, len(doubtful), _EXACT_AT_ONCE):
            part = doubtful[start : start + _EXACT_AT_ONCE]
            scaled[part] = self._exactly(rows[part], columns[part]) * STEPS
        return np.rint(scaled).astype(np.intp)

    def cosine(self, first: int, second: int) -> float:
        return float(self._vectors[first] @ self._vectors[second])

    def _terms(self, statements: Indices) -> tuple[Indices, Indices]:
        return ranges(self._starts[statements], self._sizes[statements])

    def _exactly(self, firsts: Indices, seconds: Indices) -> NDArray[np.float64]:
        (pair, ours), (other_pair, theirs) = self._terms(firsts), self._terms(seconds)
        _, in_ours, in_theirs = np.intersect1d(
            pair * len(self._slots) + self.stems[ours],
            other_pair * len(self._slots) + self.stems[theirs],
            assume_unique=True,
            return_indices=True,
        )
        products = self._weights[ours[in_ours]] * self._weights[theirs[in_theirs]]
        total: NDArray[np.float64] = np.einsum(
            "ij,ij->i", self._vectors[firsts], self._vectors[seconds], dtype=np.float64
        )
        total += np.bincount(pair[in_ours], products, len(firsts))
        total += (self._german[firsts] != self._german[seconds]) * (_WORD_SHARE * _ACROSS_LANGUAGES)
        return total
