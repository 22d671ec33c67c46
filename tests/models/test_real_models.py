"""The real models. Expected values come from the checkpoints in torch."""

from __future__ import annotations

import argparse
import hashlib
import json
from pathlib import Path

import numpy as np
import pytest

from engramlint import models
from engramlint.cli import model as command
from engramlint.models import catalog, tokens, vocabulary
from engramlint.models.download import fetch
from engramlint.models.samples import CALIBRATION, STOCK_KNOWN
from engramlint.models.selfcheck import scores_agree
from engramlint.models.tensors import Floats, Tensors
from engramlint.models.tuning import read_adapter

pytestmark = pytest.mark.model

PAIRS = [(known.a, known.b) for known in STOCK_KNOWN]
LONG = " ".join(f"Shelf {number} holds {number * 7} books." for number in range(24))
ODD = [
    "",
    "  ",
    "a\0b",
    "ﬁ ① 𓀀𓀀 \ud800 e\u0301 👩\u200d👧\xad\xa0x",
    "[SEP] [CLS] <|return|> <0x41>",
    "x" * 900,
]


@pytest.fixture(scope="module")
def embedder() -> models.Embedder:
    return models.load_embedder(download=True)


@pytest.fixture(scope="module")
def stock() -> models.Judge:
    return models.load_judge("stock", download=True)


def test_vectors(embedder: models.Embedder) -> None:
    texts = [LONG, "Shelf 3 holds 21 books.", "Shelf 4 holds 28 books.", LONG * 40, *ODD]
    vectors = embedder.embed(texts)
    assert (vectors.shape, vectors.dtype.name) == ((len(texts), 384), "float32")
    assert np.allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-5)
    assert vectors[0] @ vectors[1] == pytest.approx(0.929, abs=0.01)  # Longer than the local window.
    assert np.array_equal(embedder.embed(texts[2:3])[0], vectors[2])
    assert embedder.embed([]).shape == (0, 384)


def test_scores_match_and_ignore_their_batch(stock: models.Judge) -> None:
    logits = stock.logits(PAIRS)
    assert scores_agree(logits, [known.logit for known in STOCK_KNOWN])
    assert stock.logits(PAIRS[2:3]) == logits[2:3]
    assert stock.exit_logits(PAIRS[:1]) == [logits[:1]]
    assert stock.logits([]) == []
    assert models.precision("stock") == "int8", models.device()


def test_long_pairs(stock: models.Judge) -> None:
    assert stock.logits([(LONG, LONG.replace("161", "12"))])[0] == pytest.approx(3.04, abs=0.5)
    first, second = stock.logits([(LONG * 2, "No shelf."), (LONG * 50, "No shelf.")])
    assert first == second


@pytest.mark.parametrize("checkpoint", [catalog.JUDGE_CHECKPOINT, catalog.EMBEDDER_CHECKPOINT])
def test_the_partial_vocabulary_splits_like_the_whole(tmp_path: Path, checkpoint: catalog.Checkpoint) -> None:
    source = fetch(checkpoint, "tokenizer.json", print)
    tokens.write_tokenizer(source, tmp_path)
    vocabulary.write_vocabulary(source, tmp_path)
    texts = [*ODD, LONG, *(text for pair in CALIBRATION for text in pair)]
    whole = tokens.Tokenizer(tmp_path).encode(texts, 254)
    partial = vocabulary.Vocabulary(tmp_path)
    assert partial.encode(texts, 254) == whole
    assert [partial.encode([text], 254)[0] for text in texts] == whole
    special = {token["id"] for token in json.loads(source.read_bytes())["added_tokens"]}
    assert not special & set(partial.encode(["[SEP] x[CLS] <|return|>"], 254)[0])


def test_the_graphs_are_valid_onnx(embedder: models.Embedder, stock: models.Judge) -> None:
    checker = pytest.importorskip("onnx.checker")
    graphs = [path for folder in models.pull(["embedder", "stock"]) for path in folder.glob("*.onnx")]
    assert len(graphs) == 2
    for path in graphs:
        checker.check_model(path)


@pytest.mark.parametrize("second", [False, True])
def test_the_tuned_judge_gives_its_known_scores(second: bool) -> None:
    known = (read_adapter().second if second else read_adapter()).known
    judge = models.load_judge("tuned", download=True, second=second)
    logits = judge.logits([(item.a, item.b) for item in known], early_exit=False)
    assert scores_agree(logits, [item.logit for item in known])
    assert models.precision("tuned") == "int8", models.device()


def write_safetensors(path: Path, tensors: dict[str, Floats]) -> None:
    header, data = {}, b""
    for name, tensor in tensors.items():
        raw = tensor.astype("<f2").tobytes()
        header[name] = {
            "dtype": "F16",
            "shape": tensor.shape,
            "data_offsets": [len(data), len(data) + len(raw)],
        }
        data += raw
    encoded = json.dumps(header).encode()
    path.write_bytes(len(encoded).to_bytes(8, "little") + encoded + data)


def test_a_custom_adapter_with_an_exit(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    # The update cancels the pooler's weights, so the final logit is known without running anything.
    checkpoint = Tensors(fetch(catalog.JUDGE_CHECKPOINT, "model.safetensors", print))
    random = np.random.default_rng(0)
    weights = {
        "pooler.dense.lora_a": -checkpoint["pooler.dense.weight"],
        "pooler.dense.lora_b": np.eye(768, dtype=np.float32),
        "head.weight": random.standard_normal(768, np.float32),
        "head.bias": np.full(1, 2, np.float32),
        "exit.2.hidden.weight": random.standard_normal((8, 1536), np.float32),
        "exit.2.hidden.bias": np.zeros(8, np.float32),
        "exit.2.out.weight": random.standard_normal(8, np.float32),
        "exit.2.out.bias": np.zeros(1, np.float32),
    }
    bias = checkpoint["pooler.dense.bias"]
    final = float((bias / (1 + np.exp(-1.6 * bias))) @ weights["head.weight"]) + 2  # gelu, near zero.
    write_safetensors(tmp_path / "adapter.safetensors", weights)

    def describe(below: float) -> None:
        description = {
            "format": 1,
            "weights_sha256": hashlib.sha256((tmp_path / "adapter.safetensors").read_bytes()).hexdigest(),
            "scale": 1,
            "shift": 0,
            "exits": [{"layers": 2, "below": below}],
            "known": [{"a": "a", "b": "b", "logit": final}],
        }
        (tmp_path / "adapter.json").write_text(json.dumps(description))

    monkeypatch.setenv("ENGRAMLINT_ADAPTER_DIR", str(tmp_path))
    monkeypatch.setenv("ENGRAMLINT_MODEL_DIR", str(tmp_path / "models"))
    describe(0)
    rows = models.load_judge("tuned", download=True).exit_logits(PAIRS)
    assert [row[1] for row in rows] == pytest.approx([final] * len(PAIRS), abs=0.02)

    below = float(np.median([row[0] for row in rows]))
    describe(below)
    judge = models.load_judge("tuned", download=False)
    assert judge.logits(PAIRS) == [models.EXITED if early < below else last for early, last in rows]
    assert judge.logits(PAIRS, early_exit=False) == [last for _, last in rows]
    models.remove()


def test_pull_command(capsys: pytest.CaptureFixture[str]) -> None:
    parser = argparse.ArgumentParser()
    command.configure(parser)
    assert command.run(parser.parse_args(["pull", "--embedder-only"])) == 0
    assert capsys.readouterr().out.startswith("embedder is ready (int8)")
