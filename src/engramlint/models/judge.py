"""Pairs of lines to the log-odds that they contradict each other."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path

from . import EXITED, deberta
from .runtime import Session, parallel
from .table import Table
from .tensors import Floats
from .tokens import Tokenizer
from .tuning import Exit
from .vocabulary import Vocabulary

SIDE_TOKENS = 254
_CLS, _SEP = 1, 2

Pairs = Sequence[tuple[str, str]]


def encode_sides(
    tokenizer: Tokenizer | Vocabulary, pairs: Pairs, limit: int
) -> list[tuple[list[int], list[int]]]:
    """Each side is cut on its own, so a long line cannot crowd out the other."""
    texts = list(dict.fromkeys(text for pair in pairs for text in pair))
    ids = dict(zip(texts, tokenizer.encode(texts, limit), strict=True))
    return [(ids[a], ids[b]) for a, b in pairs]


class SegmentedJudge:
    """The tuned or the stock judge."""

    def __init__(self, folder: Path, exits: Sequence[Exit] = ()) -> None:
        self._tokenizer = Vocabulary(folder)
        self._table = Table(folder, deberta.WIDTH, "F16")
        self._exits = exits
        self._segments = [Session(deberta.segment_path(folder, number)) for number in range(len(exits) + 1)]

    def logits(self, pairs: Pairs, *, early_exit: bool = True) -> list[float]:
        def score(ids: list[int]) -> float:
            logits = self._logits(ids)
            for gate in self._exits:
                if next(logits) < gate.below and early_exit:
                    return EXITED
            return next(logits)

        return parallel(score, self.encode(pairs), len)

    def exit_logits(self, pairs: Pairs) -> list[list[float]]:
        return parallel(lambda ids: list(self._logits(ids)), self.encode(pairs), len)

    def encode(self, pairs: Pairs) -> list[list[int]]:
        return [[_CLS, *a, _SEP, *b, _SEP] for a, b in encode_sides(self._tokenizer, pairs, SIDE_TOKENS)]

    def outputs(self, ids: Sequence[int]) -> Iterator[dict[str, Floats]]:
        """Each segment's outputs. A segment runs only when they are asked for."""
        inputs = {"states": self._table.rows(ids), **deberta.position_inputs(len(ids))}
        for segment in self._segments:
            outputs = segment.run(inputs)
            yield outputs
            if "next" in outputs:
                inputs["states"] = outputs["next"]

    def _logits(self, ids: Sequence[int]) -> Iterator[float]:
        return (float(outputs["logit"][0]) for outputs in self.outputs(ids))
