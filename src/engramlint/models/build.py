"""Turns a checkpoint into a model that has proved itself on this machine."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from . import deberta, modernbert, table
from .catalog import EMBEDDER_CHECKPOINT, JUDGE_CHECKPOINT, SECOND_CHECKPOINT, SECOND_FOLDER, Checkpoint
from .download import fetch
from .embedder import Embedder
from .errors import ModelError, summary
from .judge import SegmentedJudge
from .linear import Int8, Linear, channel_statistics, exact, observed
from .samples import CALIBRATION, EMBEDDER_KNOWN, STOCK_KNOWN
from .selfcheck import scores_agree, vectors_agree
from .store import Facts, Progress, sha256
from .tensors import Tensors
from .tuning import Adapter, Exit, Second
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
    second = adapter.second if adapter else None
    readers = [
        _Reader(folder, JUDGE_CHECKPOINT, deberta.BASE, adapter, adapter.exits if adapter else (), say)
    ]
    if second:
        readers.append(_Reader(folder / SECOND_FOLDER, SECOND_CHECKPOINT, deberta.LARGE, second, (), say))
    say("building the judge (once)")
    precisions = {reader.build(say)["precision"] for reader in readers}
    return {"precision": "fp32" if "fp32" in precisions else "int8"}


class _Reader:
    """Downloads when it is made, so that a failure comes before any building."""

    def __init__(
        self,
        folder: Path,
        source: Checkpoint,
        size: deberta.Size,
        adapter: Adapter | Second | None,
        exits: Sequence[Exit],
        say: Progress,
    ) -> None:
        self._folder, self._known = folder, adapter.known if adapter else STOCK_KNOWN
        self._open = partial(SegmentedJudge, folder, exits, size)
        updates = _adapter_weights(adapter) if adapter else None
        self._checkpoint = Tensors(fetch(source, "model.safetensors", say))
        self._tokenizer = fetch(source, "tokenizer.json", say)
        self._network = deberta.Deberta(self._checkpoint, size, updates, [item.layers for item in exits])

    def build(self, say: Progress) -> Facts:
        self._folder.mkdir(exist_ok=True)
        write_vocabulary(self._tokenizer, self._folder)
        self._checkpoint.copy(deberta.TABLE, self._folder / table.FILE)
        write = partial(self._network.write, self._folder)
        try:
            write(observed)
        except (KeyError, ValueError) as error:
            raise ModelError(
                f"the adapter lacks a tensor or has one of the wrong shape ({summary(error)}); write it again"
            ) from error
        statistics = channel_statistics(self._open().outputs_by_segment(CALIBRATION))
        return first_that_holds("judge", write, Int8(statistics), self._holds, say)

    def _holds(self) -> bool:
        logits = self._open().logits([(item.a, item.b) for item in self._known], early_exit=False)
        return scores_agree(logits, [item.logit for item in self._known])


def _adapter_weights(adapter: Adapter | Second) -> Tensors:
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
