"""The embedder's graph: ModernBERT over sequences of one length, pooled at the first token."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from .graph import Graph, write_graph
from .linear import Linear
from .tensors import Floats, Tensors

WIDTH, MAX_TOKENS = 384, 512
TABLE = "embeddings.tok_embeddings.weight"
FILE = "embedder.onnx"
_LAYERS, _HEADS, _HEAD_WIDTH, _INNER = 12, 12, 32, 1536
_EPSILON = 1e-5
_GLOBAL_EVERY, _REACH = 3, 64
_GLOBAL_THETA, _LOCAL_THETA = 150_000.0, 160_000.0


def window_mask(length: int) -> Floats:
    """What the local layers add to their attention scores."""
    tokens = np.arange(length)
    return np.where(np.abs(tokens[:, None] - tokens) > _REACH, -1e9, 0).astype(np.float32)


class ModernBert:
    def __init__(self, checkpoint: Tensors) -> None:
        self._checkpoint = checkpoint

    def write(self, folder: Path, linear: Linear) -> None:
        with write_graph(folder / FILE) as graph:
            x = graph.input("states", "float32", ["texts", "tokens", WIDTH])
            # Linear maps see one row for each token. This shape tells the texts apart again.
            heads = np.array([3 * _HEADS, _HEAD_WIDTH], np.int64)
            shape = graph.op("Concat", graph.op("Shape", x, end=2), heads, axis=0)
            x = self._norm(graph, "embeddings.norm", graph.reshape(x, -1, WIDTH))
            graph.input("mask", "float32", ["tokens", "tokens"])
            rotations = {True: _rotation(graph, _LOCAL_THETA), False: _rotation(graph, _GLOBAL_THETA)}
            for layer in range(_LAYERS):
                x = self._attention(graph, linear, layer, x, shape, rotations)
                x = self._feed_forward(graph, linear, f"layers.{layer}", x)
            vector = graph.op("LpNormalization", self._norm(graph, "final_norm", x), axis=1, p=2)
            graph.output("vectors", vector, ["texts", WIDTH])

    def _norm(self, graph: Graph, name: str, x: str) -> str:
        return graph.op("LayerNormalization", x, self._checkpoint[f"{name}.weight"], epsilon=_EPSILON)

    def _dense(self, graph: Graph, linear: Linear, name: str, x: str) -> str:
        return linear(graph, name, x, self._checkpoint[f"{name}.weight"], None)

    def _attention(
        self,
        graph: Graph,
        linear: Linear,
        layer: int,
        x: str,
        shape: str,
        rotations: dict[bool, tuple[str, str]],
    ) -> str:
        prefix, local, mask = f"layers.{layer}", layer % _GLOBAL_EVERY != 0, "mask"
        normed = self._norm(graph, f"{prefix}.attn_norm", x) if layer else x
        fused = self._dense(graph, linear, f"{prefix}.attn.Wqkv", normed)
        fused = graph.op("Transpose", graph.op("Reshape", fused, shape), perm=[0, 2, 1, 3])
        rotated = graph.op(
            "com.microsoft.RotaryEmbedding",
            graph.slice(fused, 1, 0, 2 * _HEADS),
            np.zeros(1, np.int64),
            *rotations[local],
        )
        query, key = graph.slice(rotated, 1, 0, _HEADS), graph.slice(rotated, 1, _HEADS, 2 * _HEADS)
        if layer == _LAYERS - 1:  # Only the first token is pooled.
            query, mask = graph.slice(query, 2, 0, 1), graph.slice(mask, 0, 0, 1)
            x = graph.op("Reshape", x, graph.op("Shape", "states"))
            x = graph.reshape(graph.slice(x, 1, 0, 1), -1, WIDTH)
        scores = graph.op("com.microsoft.FusedMatMul", query, key, transB=1, alpha=_HEAD_WIDTH**-0.5)
        if local:
            scores = graph.op("Add", scores, mask)
        value = graph.slice(fused, 1, 2 * _HEADS, 3 * _HEADS)
        context = graph.op("MatMul", graph.op("Softmax", scores, axis=-1), value)
        context = graph.reshape(graph.op("Transpose", context, perm=[0, 2, 1, 3]), -1, WIDTH)
        return graph.op("Add", self._dense(graph, linear, f"{prefix}.attn.Wo", context), x)

    def _feed_forward(self, graph: Graph, linear: Linear, prefix: str, x: str) -> str:
        both = self._dense(graph, linear, f"{prefix}.mlp.Wi", self._norm(graph, f"{prefix}.mlp_norm", x))
        silu = graph.op("com.microsoft.QuickGelu", graph.slice(both, 1, 0, _INNER), alpha=1.0)
        gated = graph.op("Mul", silu, graph.slice(both, 1, _INNER, 2 * _INNER))
        return graph.op("Add", self._dense(graph, linear, f"{prefix}.mlp.Wo", gated), x)


def _rotation(graph: Graph, theta: float) -> tuple[str, str]:
    angles = np.outer(np.arange(MAX_TOKENS), theta ** (-np.arange(0, _HEAD_WIDTH, 2) / _HEAD_WIDTH))
    cos, sin = (graph.constant(wave(angles).astype(np.float32)) for wave in (np.cos, np.sin))
    return cos, sin
