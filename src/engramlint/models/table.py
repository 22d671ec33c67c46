"""The vocabulary's embeddings, which are most of a model's size and stay on disk."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from .errors import ModelError, summary
from .tensors import Floats, widen

FILE = "embeddings.bin"


class Table:
    """Reads rows one by one. With a memory map, the kernel would also make their neighbours resident."""

    def __init__(self, folder: Path, width: int, dtype: str) -> None:
        self._path = folder / FILE
        self._width = width
        self._dtype = dtype

    def rows(self, ids: Sequence[int]) -> Floats:
        size = 2 * self._width
        parts = []
        try:
            with self._path.open("rb", buffering=0) as file:
                for token in ids:
                    file.seek(token * size)
                    parts.append(file.read(size))
            return widen(b"".join(parts), self._dtype).reshape(len(ids), self._width)
        except (OSError, ValueError) as error:
            raise ModelError(
                f"cannot read {self._path} ({summary(error)}); run `engramlint model pull`"
            ) from error
