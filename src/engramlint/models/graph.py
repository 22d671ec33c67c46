"""Writes ONNX files.

A graph needs six protobuf messages, whose field numbers are those of `onnx.proto`. Writing them here
keeps the `onnx` package out of the install, and lets weights stream to disk as they are made.
"""

from __future__ import annotations

import struct
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

Attribute = int | float | list[int]
Shape = Sequence[int | str]

_IR_VERSION = 8
_OPSETS = {"": 17, "com.microsoft": 1}
_TYPES = {"float32": 1, "uint8": 2, "int8": 3, "int32": 6, "int64": 7}
_INLINE_BYTES = 1 << 14
_PAGE = 1 << 12


def _varint(value: int) -> bytes:
    value &= (1 << 64) - 1
    out = bytearray()
    while value > 0x7F:
        out.append(value & 0x7F | 0x80)
        value >>= 7
    return bytes([*out, value])


def _field(number: int, *values: int | float | str | bytes) -> bytes:
    out = []
    for value in values:
        if isinstance(value, int):
            out += [_varint(number << 3), _varint(value)]
        elif isinstance(value, float):
            out += [_varint(number << 3 | 5), struct.pack("<f", value)]
        else:
            data = value.encode() if isinstance(value, str) else value
            out += [_varint(number << 3 | 2), _varint(len(data)), data]
    return b"".join(out)


def _attribute(name: str, value: Attribute) -> bytes:
    if isinstance(value, list):
        return _field(1, name) + _field(8, *value) + _field(20, 7)
    if isinstance(value, float):
        return _field(1, name) + _field(2, value) + _field(20, 1)
    return _field(1, name) + _field(3, value) + _field(20, 2)


def _value_info(name: str, dtype: str, shape: Shape) -> bytes:
    dims = _field(1, *(_field(1 if isinstance(size, int) else 2, size) for size in shape))
    return _field(1, name) + _field(2, _field(1, _field(1, _TYPES[dtype]) + _field(2, dims)))


class Graph:
    """A graph under construction. Values are passed around by name."""

    def __init__(self, weights: BinaryIO, location: str) -> None:
        self._weights = weights
        self._location = location
        self._parts: list[bytes] = []
        self._small: dict[object, str] = {}

    def input(self, name: str, dtype: str, shape: Shape) -> str:
        self._parts.append(_field(11, _value_info(name, dtype, shape)))
        return name

    def output(self, name: str, value: str, shape: Shape) -> None:
        self._node("Identity", [value], [name], {})
        self._parts.append(_field(12, _value_info(name, "float32", shape)))

    def constant(self, array: NDArray[Any]) -> str:
        name = f"c{len(self._parts)}"
        data = array.astype(array.dtype.newbyteorder("<"), copy=False).tobytes()
        tensor = _field(1, *array.shape) + _field(2, _TYPES[array.dtype.name]) + _field(8, name)
        if len(data) <= _INLINE_BYTES:
            known = self._small.setdefault((array.dtype.name, array.shape, data), name)
            if known != name:
                return known
            tensor += _field(9, data)
        else:
            self._weights.write(bytes(-self._weights.tell() % _PAGE))  # Aligned, so that it can be mapped.
            place = {"location": self._location, "offset": self._weights.tell(), "length": len(data)}
            self._weights.write(data)
            tensor += _field(13, *(_field(1, key) + _field(2, str(value)) for key, value in place.items()))
            tensor += _field(14, 1)
        self._parts.append(_field(5, tensor))
        return name

    def op(self, kind: str, *inputs: str | NDArray[Any], **attributes: Attribute) -> str:
        """Add a node. Arrays become constants; onnxruntime's own operators are `com.microsoft.Name`."""
        names = [value if isinstance(value, str) else self.constant(value) for value in inputs]
        output = f"v{len(self._parts)}"
        self._node(kind, names, [output], attributes)
        return output

    def reshape(self, value: str, *shape: int) -> str:
        return self.op("Reshape", value, np.array(shape, np.int64))

    def slice(self, value: str, axis: int, start: int, end: int) -> str:
        return self.op("Slice", value, *(np.array([number], np.int64) for number in (start, end, axis)))

    def serialize(self) -> bytes:
        opsets = (_field(1, domain) + _field(2, version) for domain, version in _OPSETS.items())
        graph = _field(2, "engramlint") + b"".join(self._parts)
        return _field(1, _IR_VERSION) + _field(7, graph) + _field(8, *opsets)

    def _node(
        self, kind: str, inputs: list[str], outputs: list[str], attributes: dict[str, Attribute]
    ) -> None:
        domain, _, operator = kind.rpartition(".")
        node = _field(1, *inputs) + _field(2, *outputs) + _field(4, operator) + _field(7, domain)
        node += _field(5, *(_attribute(name, value) for name, value in attributes.items()))
        self._parts.append(_field(1, node))


@contextmanager
def write_graph(path: Path) -> Iterator[Graph]:
    """Write a graph to `path`, and its weights to a file beside it."""
    weights = path.with_suffix(".weights")
    with weights.open("wb") as file:
        graph = Graph(file, weights.name)
        yield graph
    path.write_bytes(graph.serialize())
