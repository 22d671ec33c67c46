"""A reader's graph: DeBERTa-v3 over one unpadded sequence, cut into segments."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .graph import Graph, write_graph
from .linear import Linear, exact
from .tensors import Floats, Tensors
from .tuning import LAYERS

HEAD_WIDTH = 64
TABLE = "deberta.embeddings.word_embeddings.weight"
_EPSILON = 1e-7
_BUCKETS, _POSITIONS = 256, 512
_CONTRADICTION = 2


class Size(NamedTuple):
    layers: int
    width: int
    longest_segment: int

    def ends(self, exits: Sequence[int]) -> list[int]:
        """The layer after which each segment ends. A build holds one segment at a time in floats."""
        return sorted({*exits, *range(self.layers, 0, -self.longest_segment)})


BASE, LARGE = Size(LAYERS, 768, LAYERS), Size(24, 1024, 4)


def segment_path(folder: Path, number: int) -> Path:
    return folder / f"judge-{number}.onnx"


def position_inputs(length: int) -> dict[str, NDArray[Any]]:
    """The rows of the position table that a sequence needs, and which of them each two tokens use."""
    distance = np.arange(1 - length, length)
    near = _BUCKETS // 2
    growth = np.log(np.maximum(np.abs(distance), near) / near) / np.log((_POSITIONS - 1) / near)
    far = np.sign(distance) * (np.ceil(growth * (near - 1)) + near)
    rows = np.where(np.abs(distance) <= near, distance, far).astype(np.int32) + _BUCKETS
    tokens = np.arange(length)
    return {
        "start": np.array([rows[0]], np.int64),
        "end": np.array([rows[-1] + 1], np.int64),
        "index": (rows - rows[0])[tokens[:, None] - tokens + length - 1],
    }


class Deberta:
    """The checkpoint, with an adapter's low-rank updates, head and exits if there is one."""

    def __init__(
        self, checkpoint: Tensors, size: Size, adapter: Tensors | None, exits: Sequence[int]
    ) -> None:
        self._size = size
        self._heads = size.width // HEAD_WIDTH
        self._checkpoint = checkpoint
        self._adapter = adapter
        self._exits = exits
        rows = checkpoint["deberta.encoder.rel_embeddings.weight"]
        gain, bias = self._parameters("deberta.encoder.LayerNorm")
        rows = (rows - rows.mean(1, keepdims=True)) / np.sqrt(rows.var(1, keepdims=True) + _EPSILON)
        self._positions = rows * gain + bias

    def write(self, folder: Path, linear: Linear) -> None:
        layers, width, _ = self._size
        for number, (first, end) in enumerate(pairwise([0, *self._size.ends(self._exits)])):
            with write_graph(segment_path(folder, number)) as graph:
                x = graph.input("states", "float32", ["tokens", width])
                graph.input("start", "int64", [1])
                graph.input("end", "int64", [1])
                index = graph.input("index", "int32", ["tokens", "tokens"])
                index = graph.op("Expand", index, np.array([self._heads, 1, 1], np.int64))
                if first == 0:
                    x = self._norm(graph, "deberta.embeddings.LayerNorm", x)
                for layer in range(first, end):
                    x = self._layer(graph, linear, layer, x, index)
                if end < layers:
                    graph.output("next", x, ["tokens", width])
                if end == layers or end in self._exits:
                    logit = self._exit(graph, end, x) if end < layers else self._head(graph, x)
                    graph.output("logit", graph.reshape(logit, 1), [1])

    def _parameters(self, name: str) -> tuple[Floats, Floats]:
        weight = self._checkpoint[f"{name}.weight"]
        if self._adapter is not None and f"{name}.lora_a" in self._adapter:
            weight += self._adapter[f"{name}.lora_b"] @ self._adapter[f"{name}.lora_a"]
        return weight, self._checkpoint[f"{name}.bias"]

    def _norm(self, graph: Graph, name: str, x: str) -> str:
        return graph.op("LayerNormalization", x, *self._parameters(name), epsilon=_EPSILON)

    def _layer(self, graph: Graph, linear: Linear, layer: int, x: str, index: str) -> str:
        prefix = f"deberta.encoder.layer.{layer}"

        def dense(name: str, value: str, *, gelu: bool = False) -> str:
            name = f"{prefix}.{name}.dense"
            return linear(graph, name, value, *self._parameters(name), gelu=gelu)

        # The head reads only the first token, so the last layer computes no other.
        first_only = layer == self._size.layers - 1
        context = self._attention(graph, linear, f"{prefix}.attention.self", x, index, first_only=first_only)
        if first_only:
            x = graph.slice(x, 0, 0, 1)
        x = graph.op("Add", dense("attention.output", context), x)
        x = self._norm(graph, f"{prefix}.attention.output.LayerNorm", x)
        inner = graph.op("com.microsoft.Gelu", dense("intermediate", x))
        x = graph.op("Add", dense("output", inner, gelu=True), x)
        return self._norm(graph, f"{prefix}.output.LayerNorm", x)

    def _attention(
        self, graph: Graph, linear: Linear, name: str, x: str, index: str, *, first_only: bool
    ) -> str:
        (wq, bq), (wk, bk), (wv, bv) = (
            self._parameters(f"{name}.{part}_proj") for part in ("query", "key", "value")
        )
        heads, scale = self._heads, np.float32((3 * HEAD_WIDTH) ** -0.5)
        wq, bq = wq * scale, bq * scale
        fused = linear(graph, name, x, np.concatenate([wq, wk, wv]), np.concatenate([bq, bk, bv]))
        fused = graph.op("Transpose", graph.reshape(fused, -1, 3 * heads, HEAD_WIDTH), perm=[1, 0, 2])
        query, key, value = (graph.slice(fused, 0, part * heads, (part + 1) * heads) for part in range(3))
        if first_only:
            query, index = graph.slice(query, 1, 0, 1), graph.slice(index, 1, 0, 1)

        def positions(weight: Floats, bias: Floats) -> str:
            # These do not depend on the text: project them now, and take the rows in reach at run time.
            table = (self._positions @ weight.T + bias).reshape(-1, heads, HEAD_WIDTH).transpose(1, 0, 2)
            return graph.op("Slice", table, "start", "end", np.array([1], np.int64))

        def products(left: str, right: str) -> str:
            return graph.op("com.microsoft.FusedMatMul", left, right, transB=1)

        to_position = graph.op("GatherElements", products(query, positions(wk, bk)), index, axis=2)
        from_position = graph.op("GatherElements", products(positions(wq, bq), key), index, axis=1)
        scores = graph.op("Add", graph.op("Add", products(query, key), to_position), from_position)
        context = graph.op("MatMul", graph.op("Softmax", scores, axis=-1), value)
        return graph.reshape(graph.op("Transpose", context, perm=[1, 0, 2]), -1, self._size.width)

    def _own(self, graph: Graph, name: str, x: str) -> str:
        """A linear map that exists only in the adapter."""
        assert self._adapter is not None
        weight = np.atleast_2d(self._adapter[f"{name}.weight"])
        return exact(graph, name, x, weight, self._adapter[f"{name}.bias"])

    def _exit(self, graph: Graph, layers: int, x: str) -> str:
        mean = graph.op("ReduceMean", x, axes=[0], keepdims=1)
        features = graph.op("Concat", graph.slice(x, 0, 0, 1), mean, axis=1)
        hidden = graph.op("com.microsoft.Gelu", self._own(graph, f"exit.{layers}.hidden", features))
        return self._own(graph, f"exit.{layers}.out", hidden)

    def _head(self, graph: Graph, x: str) -> str:
        pooled = graph.op("com.microsoft.Gelu", exact(graph, "pooler", x, *self._parameters("pooler.dense")))
        if self._adapter is not None:
            return self._own(graph, "head", pooled)
        labels = exact(graph, "classifier", pooled, *self._parameters("classifier"))
        others = graph.op("ReduceLogSumExp", graph.slice(labels, 1, 0, _CONTRADICTION), axes=[1])
        return graph.op("Sub", graph.slice(labels, 1, _CONTRADICTION, _CONTRADICTION + 1), others)
