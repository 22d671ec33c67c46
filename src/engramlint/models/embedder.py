"""Lines to vectors."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from . import modernbert
from .runtime import Session, parallel
from .table import Table
from .tensors import Floats
from .vocabulary import Vocabulary

_FIRST, _LAST = 179934, 179938
_CHUNK = 2048
_BATCH_TOKENS = 192


class Embedder:
    def __init__(self, folder: Path) -> None:
        self._tokenizer = Vocabulary(folder)
        self._table = Table(folder, modernbert.WIDTH, "BF16")
        self._session = Session(folder / modernbert.FILE)

    def embed(self, texts: Sequence[str]) -> Floats:
        """A unit vector for each text, from its first 512 tokens."""
        vectors = np.empty((len(texts), modernbert.WIDTH), np.float32)
        for start in range(0, len(texts), _CHUNK):
            sequences = self.encode(texts[start : start + _CHUNK])
            batches = _batches(sequences)
            found = parallel(self.outputs, [[sequences[number] for number in batch] for batch in batches])
            for batch, outputs in zip(batches, found, strict=True):
                vectors[start + np.array(batch)] = outputs["vectors"]
        return vectors

    def encode(self, texts: Sequence[str]) -> list[list[int]]:
        return [[_FIRST, *ids, _LAST] for ids in self._tokenizer.encode(texts, modernbert.MAX_TOKENS - 2)]

    def outputs(self, batch: Sequence[Sequence[int]]) -> dict[str, Floats]:
        """Run sequences that all have the same length."""
        states = np.stack([self._table.rows(ids) for ids in batch])
        return self._session.run({"states": states, "mask": modernbert.window_mask(states.shape[1])})


def _batches(sequences: Sequence[Sequence[int]]) -> list[list[int]]:
    """Short lines share a run, or its fixed cost would rival their arithmetic. Each keeps its own scales."""
    by_length: dict[int, list[int]] = {}
    for number, ids in enumerate(sequences):
        by_length.setdefault(len(ids), []).append(number)
    batches = []
    for length, numbers in sorted(by_length.items(), reverse=True):
        size = max(1, _BATCH_TOKENS // length)
        batches += [numbers[start : start + size] for start in range(0, len(numbers), size)]
    return batches
