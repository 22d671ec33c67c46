"""Reads safetensors one tensor at a time. The `safetensors` package cannot give numpy a bfloat16."""

from __future__ import annotations

import json
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]

_WIDTH = {"F16": 2, "BF16": 2, "F32": 4}


def widen(raw: bytes, dtype: str) -> Floats:
    if dtype == "I8":
        return np.frombuffer(raw, np.int8).astype(np.float32)
    if dtype == "BF16":
        return (np.frombuffer(raw, "<u2").astype(np.uint32) << np.uint32(16)).view(np.float32)
    return np.frombuffer(raw, f"<f{_WIDTH[dtype]}").astype(np.float32)


class Tensors:
    def __init__(self, path: Path) -> None:
        self._path = path
        with path.open("rb") as file:
            size = int.from_bytes(file.read(8), "little")
            self._header = json.loads(file.read(size))
        self._header.pop("__metadata__", None)
        self._start = 8 + size

    def names(self) -> list[str]:
        return list(self._header)

    def __contains__(self, name: str) -> bool:
        return name in self._header

    def __getitem__(self, name: str) -> Floats:
        """A matrix in 8 bits comes with the size of a step, in `NAME.step`."""
        entry = self._header[name]
        begin, end = entry["data_offsets"]
        with self._path.open("rb") as file:
            file.seek(self._start + begin)
            values = widen(file.read(end - begin), entry["dtype"]).reshape(entry["shape"])
        return values * self[f"{name}.step"] if entry["dtype"] == "I8" else values

    def copy(self, name: str, target: Path) -> None:
        """Write a tensor's raw bytes to a file, without holding them in memory."""
        begin, end = self._header[name]["data_offsets"]
        step = 1 << 22
        with self._path.open("rb") as source, target.open("wb") as file:
            source.seek(self._start + begin)
            for offset in range(begin, end, step):
                file.write(source.read(min(step, end - offset)))
