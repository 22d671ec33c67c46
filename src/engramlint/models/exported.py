"""A judge that came from `model export`."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from .judge import Pairs, encode_sides
from .runtime import Session, parallel
from .store import Facts
from .tokens import Tokenizer

FILE = "model.onnx"


class ExportedJudge:
    """One pair a run: dynamic quantization shares a scale across a batch, which would link their scores."""

    def __init__(self, folder: Path, facts: Facts, graph: Path | None = None) -> None:
        self._facts = facts
        self._tokenizer = Tokenizer(folder)
        self._session = Session(graph or folder / FILE, optimize=True)

    def logits(self, pairs: Pairs, *, early_exit: bool = True) -> list[float]:
        return parallel(self._logit, encode_sides(self._tokenizer, pairs, self._facts["side_tokens"]))

    def exit_logits(self, pairs: Pairs) -> list[list[float]]:
        return [[logit] for logit in self.logits(pairs)]

    def _logit(self, sides: tuple[list[int], list[int]]) -> float:
        ids: list[int] = []
        types: list[int] = []
        for part, token_type in self._facts["template"]:
            tokens = sides["AB".index(part)] if isinstance(part, str) else [part]
            ids += tokens
            types += [token_type] * len(tokens)
        offered = {"input_ids": ids, "token_type_ids": types, "attention_mask": [1] * len(ids)}
        inputs = {name: np.array([offered[name]], np.int64) for name in self._session.inputs}
        labels = self._session.run(inputs)["logits"][0]
        label = self._facts["contradiction"]
        return float(labels[label] - np.logaddexp.reduce(np.delete(labels, label)))
