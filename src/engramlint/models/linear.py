"""The linear maps of a graph, in floats or in integers.

A few activations of these models are far larger than the rest, so the usual single int8 scale for a
tensor rounds nearly everything else to zero. `Int8` gives each token its own scale, and first evens out
the channels with statistics that `observed` gathers on sample text.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import NamedTuple, Protocol

import numpy as np

from .graph import Graph
from .tensors import Floats

TAP = "tap:"

_GELU_FLOOR = 0.17  # gelu never goes further below zero, so nearly all codes can go to positive values.
_GELU_ZERO = 15


class Linear(Protocol):
    def __call__(
        self, graph: Graph, name: str, x: str, weight: Floats, bias: Floats | None, *, gelu: bool = False
    ) -> str:
        """Add `x @ weight.T + bias` for `x` of [tokens, channels]; `gelu` says that a gelu made `x`."""


def exact(graph: Graph, name: str, x: str, weight: Floats, bias: Floats | None, *, gelu: bool = False) -> str:
    product = graph.op("MatMul", x, weight.T)
    return product if bias is None else graph.op("Add", product, bias)


def observed(
    graph: Graph, name: str, x: str, weight: Floats, bias: Floats | None, *, gelu: bool = False
) -> str:
    """Like `exact`, but the input is also an output of the graph."""
    graph.output(TAP + name, x, [f"{name}.rows", weight.shape[1]])
    return exact(graph, name, x, weight, bias)


class Channels(NamedTuple):
    mean: Floats
    spread: Floats


def channel_statistics(runs: Iterable[Mapping[str, Floats]]) -> dict[str, Channels]:
    """Summarize the outputs of a graph made with `observed`."""
    sums: dict[str, Floats] = {}
    for outputs in runs:
        for name, x in outputs.items():
            if name.startswith(TAP):
                moments = np.stack([np.full(x.shape[1], len(x), np.float32), x.sum(0), (x * x).sum(0)])
                sums[name] = sums.get(name, 0) + moments
    return {
        name.removeprefix(TAP): Channels(total / n, np.sqrt(np.maximum(squares / n - (total / n) ** 2, 0)))
        for name, (n, total, squares) in sums.items()
    }


def quantize_weight(weight: Floats) -> tuple[Floats, Floats]:
    """Whole numbers that fit int8, and the size of their step for each output.

    Without VNNI, x86 adds the products of each two neighbouring inputs in 16 bits, which hold 255 * 128.
    Bounding just those sums keeps half a bit more than the usual seven-bit weights. The bound applies
    everywhere, so that a build stays right when it is copied to another processor.
    """
    sums = weight[:, ::2] + weight[:, 1::2]
    largest = np.maximum(np.abs(weight).max(1), np.abs(sums).max(1))
    steps = np.maximum(largest, 1e-12) / np.float32(127)  # Rounding may add one to a sum.
    return np.rint(weight / steps[:, None]), steps


class Int8:
    def __init__(self, statistics: Mapping[str, Channels]) -> None:
        self._statistics = statistics

    def __call__(
        self, graph: Graph, name: str, x: str, weight: Floats, bias: Floats | None, *, gelu: bool = False
    ) -> str:
        mean, spread = self._statistics[name]
        # A channel that the samples left quiet may be loud on other text, so none is amplified.
        ratio = (spread + np.median(spread)) / (np.sqrt((weight * weight).mean(0)) + 1e-6)
        damping = np.maximum(np.sqrt(ratio / np.median(ratio)), 1).astype(np.float32)
        codes, steps = quantize_weight(weight * damping)

        # The average input goes through the exact weights, by way of the bias.
        offset = weight @ mean if bias is None else weight @ mean + bias
        if gelu:
            offset -= (codes @ (mean / damping)) * steps
            x = graph.op("Mul", x, 1 / damping)
            zero, floor, size = _GELU_ZERO, _GELU_FLOOR / _GELU_ZERO, x
        else:
            x = graph.op("Mul", graph.op("Sub", x, mean), 1 / damping)
            zero, floor, size = 128, 1e-12, graph.op("Abs", x)

        peak = graph.op("ReduceMax", size, axes=[1], keepdims=1)
        scale = graph.op("Mul", peak, np.array(1 / (255 - zero), np.float32))
        scale = graph.op("Max", scale, np.array(floor, np.float32))
        scales = graph.reshape(scale, -1)
        zero_point = np.array(zero, np.uint8)
        zero_points = graph.op("Expand", zero_point, graph.op("Shape", scales))
        product = graph.op(
            "com.microsoft.MatMulIntegerToFloat",
            graph.op("QuantizeLinear", x, scales, zero_points, axis=0),
            codes.astype(np.int8).T,
            np.array(1, np.float32),
            steps,
            zero_point,
        )
        return graph.op("Add", graph.op("Mul", product, scale), offset)
