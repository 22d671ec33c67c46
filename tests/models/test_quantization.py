"""The graph writer and the integer maps, on small made-up weights."""

from __future__ import annotations

from pathlib import Path

import numpy as np
import pytest

from engramlint.models import ModelError, build
from engramlint.models.graph import write_graph
from engramlint.models.linear import TAP, Int8, Linear, channel_statistics, exact, quantize_weight
from engramlint.models.runtime import Session


def test_neighbouring_products_fit_sixteen_bits() -> None:
    codes, _ = quantize_weight(np.random.default_rng(0).standard_t(3, (500, 64)).astype(np.float32))
    assert np.abs(codes).max() == 127
    for signed in (np.maximum(codes, 0), np.maximum(-codes, 0)):
        assert 255 * (signed[:, ::2] + signed[:, 1::2]).max() < 2**15


@pytest.mark.parametrize("gelu", [False, True])
def test_int8_survives_outliers_and_ignores_other_rows(tmp_path: Path, gelu: bool) -> None:
    random = np.random.default_rng(0)
    weight = random.standard_normal((96, 256), np.float32)
    x = random.standard_normal((40, 256), np.float32)
    x[:, 7] *= 30
    weight[:, 7] /= 30
    x = np.maximum(x, np.float32(-0.17)) if gelu else x
    linear = Int8(channel_statistics([{f"{TAP}map": x}]))
    with write_graph(tmp_path / "map.onnx") as graph:
        y = linear(graph, "map", graph.input("x", "float32", ["rows", 256]), weight, None, gelu=gelu)
        graph.output("y", y, ["rows", 96])
    session = Session(tmp_path / "map.onnx")

    found = session.run({"x": x})["y"]
    assert np.linalg.norm(found - x @ weight.T) < 0.04 * np.linalg.norm(x @ weight.T)
    assert np.array_equal(session.run({"x": x[:1]})["y"], found[:1])


def test_the_largest_codes_do_not_saturate_on_this_processor(tmp_path: Path) -> None:
    weight = np.random.default_rng(0).choice(np.array([-1, 0, 1, 2], np.float32), (32, 1024))
    codes, _ = quantize_weight(weight)
    with write_graph(tmp_path / "map.onnx") as graph:
        x = graph.input("x", "uint8", ["rows", 1024])
        one = np.array(1, np.float32)
        y = graph.op("com.microsoft.MatMulIntegerToFloat", x, codes.astype(np.int8).T, one, one)
        graph.output("y", y, ["rows", 32])
    for rows in (1, 7):
        found = Session(tmp_path / "map.onnx").run({"x": np.full((rows, 1024), 255, np.uint8)})["y"]
        assert np.allclose(found, 255 * codes.sum(1), rtol=1e-6)


def test_drift_falls_back_and_then_refuses() -> None:
    written: list[Linear] = []
    said: list[str] = []
    facts = build.first_that_holds(
        "judge", written.append, Int8({}), lambda: written[-1] is exact, said.append
    )
    assert facts == {"precision": "fp32"}
    assert "self-check" in said[0]
    with pytest.raises(ModelError, match="self-check"):
        build.first_that_holds("judge", written.append, Int8({}), lambda: False, said.append)
