"""Lines to vectors."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from . import modernbert
from .runtime import Session, parallel
from .table import Table
from .tensors import Floats
from .tokens import Tokenizer

_FIRST, _LAST = 179934, 179938
_CHUNK = 4096


class Embedder:
    def __init__(self, folder: Path) -> None:
        self._tokenizer = Tokenizer(folder)
        self._table = Table(folder, modernbert.WIDTH, "BF16")
        self._session = Session(folder / modernbert.FILE)

    def embed(self, texts: Sequence[str]) -> Floats:
        """A unit vector for each text, from its first 512 tokens."""
        vectors = np.empty((len(texts), modernbert.WIDTH), np.float32)
        for start in range(0, len(texts), _CHUNK):
            sequences = self.encode(texts[start : start + _CHUNK])
            vectors[start : start + _CHUNK] = parallel(lambda ids: self.outputs(ids)["vector"], sequences)
        return vectors

    def encode(self, texts: Sequence[str]) -> list[list[int]]:
        return [[_FIRST, *ids, _LAST] for ids in self._tokenizer.encode(texts, modernbert.MAX_TOKENS - 2)]

    def outputs(self, ids: Sequence[int]) -> dict[str, Floats]:
        return self._session.run({"states": self._table.rows(ids), "mask": modernbert.window_mask(len(ids))})
