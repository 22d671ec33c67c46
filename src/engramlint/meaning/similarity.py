"""How related two statements are: the cosine of their embeddings, plus a share for the words they have in common.

The embedder blurs the names and terms that single out one subject in a large archive; words make up for it.
Nothing here depends on the rest of the archive, so a new line leaves all other similarities as they were.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from engramlint.meaning import lexicon
from engramlint.meaning.statements import Statement
from engramlint.meaning.wording import words

Vectors = NDArray[np.float32]

_WORD_SHARE = 0.25
_CONTEXT_WEIGHT = 0.6
_STEM_LENGTH = 5
# Lines in different languages cannot share words, and count as sharing this much.
_ACROSS_LANGUAGES = 0.2
_CELLS_PER_BLOCK = 8_000_000
_UNTELLING = lexicon.STOP_WORDS | lexicon.AUXILIARIES | lexicon.CONNECTIVES


def as_matrix(vectors: Sequence[bytes]) -> Vectors:
    return np.frombuffer(b"".join(vectors), np.float16).reshape(len(vectors), -1).astype(np.float32)


def _stems(text: str) -> set[str]:
    return {word[:_STEM_LENGTH] for word in words(text) if len(word) > 1 and word not in _UNTELLING}


def _term_weights(statement: Statement) -> dict[str, float]:
    weights = dict.fromkeys(_stems(statement.context), _CONTEXT_WEIGHT) | dict.fromkeys(
        _stems(statement.reading), 1.0
    )
    length = math.hypot(*sorted(weights.values()))
    return {stem: weight / length for stem, weight in sorted(weights.items())}


def _is_german(statement: Statement) -> bool:
    found = words(statement.reading)
    german = sum(word in lexicon.GERMAN or not set("äöüß").isdisjoint(word) for word in found)
    return german > sum(word in lexicon.ENGLISH for word in found)


class Similarities:
    def __init__(self, statements: Sequence[Statement], vectors: Vectors) -> None:
        self._vectors = vectors
        self._terms = [_term_weights(statement) for statement in statements]
        postings: dict[str, tuple[list[int], list[float]]] = defaultdict(lambda: ([], []))
        for index, terms in enumerate(self._terms):
            for stem, weight in terms.items():
                postings[stem][0].append(index)
                postings[stem][1].append(weight)
        self._postings = {
            stem: (np.array(rows, np.intp), np.array(weights, np.float32) * np.float32(_WORD_SHARE))
            for stem, (rows, weights) in postings.items()
            if len(rows) > 1
        }
        self._german = np.array([_is_german(statement) for statement in statements])
        bonus = np.float32(_WORD_SHARE * _ACROSS_LANGUAGES)
        self._bonus = {False: self._german * bonus, True: ~self._german * bonus}

    def rows(self, wanted: Sequence[int]) -> Iterator[tuple[int, Vectors]]:
        """Each wanted statement's similarity to all, computed a block at a time to bound the memory."""
        size = max(1, _CELLS_PER_BLOCK // len(self._vectors))
        for start in range(0, len(wanted), size):
            block = list(wanted[start : start + size])
            for index, row in zip(block, self._vectors[block] @ self._vectors.T, strict=True):
                row += self._bonus[bool(self._german[index])]
                for stem, weight in self._terms[index].items():
                    if posting := self._postings.get(stem):
                        row[posting[0]] += posting[1] * weight
                yield index, row

    def cosine(self, first: int, second: int) -> float:
        return float(self._vectors[first] @ self._vectors[second])
