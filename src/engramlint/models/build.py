"""Turns a checkpoint into a model that has proved itself on this machine."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

import numpy as np

from . import deberta, modernbert, table
from .catalog import EMBEDDER_CHECKPOINT, JUDGE_CHECKPOINT
from .download import fetch
from .embedder import Embedder
from .errors import ModelError, summary
from .judge import SegmentedJudge
from .linear import Int8, Linear, channel_statistics, exact, observed
from .samples import CALIBRATION, EMBEDDER_KNOWN, STOCK_KNOWN
from .selfcheck import scores_agree, vectors_agree
from .store import Facts, Progress, sha256
from .tensors import Tensors
from .tuning import Adapter
from .vocabulary import write_vocabulary


def build_embedder(folder: Path, say: Progress) -> Facts:
    checkpoint = Tensors(fetch(EMBEDDER_CHECKPOINT, "model.safetensors", say))
    tokenizer = fetch(EMBEDDER_CHECKPOINT, "tokenizer.json", say)
    say("building the embedder (once)")
    write_vocabulary(tokenizer, folder)
    checkpoint.copy(modernbert.TABLE, folder / table.FILE)
    network = modernbert.ModernBert(checkpoint)
    texts = [text for known in STOCK_KNOWN for text in (known.a, known.b)]

    network.write(folder, observed)
    embedder = Embedder(folder)
    samples = embedder.encode([text for pair in CALIBRATION for text in pair])
    statistics = channel_statistics(embedder.outputs([ids]) for ids in samples)
    reference = embedder.embed(texts)
    del embedder  # It maps the files that are about to be rewritten.

    def holds() -> bool:
        vectors = Embedder(folder).embed(texts)
        cosines = (vectors[::2] * vectors[1::2]).sum(1)
        return vectors_agree(vectors, reference) and np.allclose(cosines, EMBEDDER_KNOWN, rtol=0, atol=0.02)

    return first_that_holds("embedder", lambda way: network.write(folder, way), Int8(statistics), holds, say)


def build_judge(folder: Path, say: Progress, adapter: Adapter | None = None) -> Facts:
    """The stock judge, or the tuned one if an adapter is given."""
    exits, known = (adapter.exits, adapter.known) if adapter else ((), STOCK_KNOWN)
    updates = _adapter_weights(adapter) if adapter else None
    checkpoint = Tensors(fetch(JUDGE_CHECKPOINT, "model.safetensors", say))
    tokenizer = fetch(JUDGE_CHECKPOINT, "tokenizer.json", say)
    say("building the judge (once)")
    write_vocabulary(tokenizer, folder)
    checkpoint.copy(deberta.TABLE, folder / table.FILE)
    network = deberta.Deberta(checkpoint, updates, [item.layers for item in exits])

    try:
        network.write(folder, observed)
    except (KeyError, ValueError) as error:
        raise ModelError(
            f"the adapter lacks a tensor or has one of the wrong shape ({summary(error)}); write it again"
        ) from error
    judge = SegmentedJudge(folder, exits)
    statistics = channel_statistics(run for ids in judge.encode(CALIBRATION) for run in judge.outputs(ids))
    del judge  # It maps the files that are about to be rewritten.

    def holds() -> bool:
        logits = SegmentedJudge(folder, exits).logits([(item.a, item.b) for item in known], early_exit=False)
        return scores_agree(logits, [item.logit for item in known])

    return first_that_holds("judge", lambda way: network.write(folder, way), Int8(statistics), holds, say)


def _adapter_weights(adapter: Adapter) -> Tensors:
    advice = "correct ENGRAMLINT_ADAPTER_DIR or reinstall engramlint"
    if not adapter.known:
        raise ModelError(f"the adapter in {adapter.weights.parent} lists no known scores; {advice}")
    try:
        if sha256(adapter.weights) == adapter.weights_sha256:
            return Tensors(adapter.weights)
    except (OSError, ValueError) as error:
        raise ModelError(f"cannot read {adapter.weights} ({summary(error)}); {advice}") from error
    raise ModelError(f"{adapter.weights} does not have the checksum that adapter.json gives; {advice}")


def first_that_holds(
    what: str, write: Callable[[Linear], None], int8: Linear, holds: Callable[[], bool], say: Progress
) -> Facts:
    write(int8)
    try:
        if holds():
            return {"precision": "int8"}
        why = "it drifts from known scores"
    except ModelError as error:
        why = summary(error.__cause__ or error)
    say(f"the quantized {what} failed its self-check ({why}); building the slower fp32 one")
    write(exact)
    if holds():
        return {"precision": "fp32"}
    raise ModelError(
        f"the {what} failed its self-check: even unquantized, it drifts from known scores; "
        "upgrade onnxruntime and tokenizers (or correct a custom adapter), then run `engramlint model pull`"
    )
