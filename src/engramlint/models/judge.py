"""Pairs of lines to the log-odds that they contradict each other."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import TypeVar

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
_Result = TypeVar("_Result")


def encode_sides(
    tokenizer: Tokenizer | Vocabulary, pairs: Pairs, limit: int
) -> list[tuple[list[int], list[int]]]:
    """Each side is cut on its own, so a long line cannot crowd out the other."""
    texts = list(dict.fromkeys(text for pair in pairs for text in pair))
    ids = dict(zip(texts, tokenizer.encode(texts, limit), strict=True))
    return [(ids[a], ids[b]) for a, b in pairs]


class SegmentedJudge:
    """The stock judge, or one reader of the tuned one."""

    def __init__(self, folder: Path, exits: Sequence[Exit] = (), size: deberta.Size = deberta.BASE) -> None:
        self._tokenizer = Vocabulary(folder)
        self._table = Table(folder, size.width, "F16")
        self._exits = exits
        ends = size.ends([gate.layers for gate in exits])
        self._paths = [deberta.segment_path(folder, number) for number in range(len(ends))]

    @cached_property
    def _segments(self) -> list[Session]:
        return [Session(path) for path in self._paths]

    def logits(self, pairs: Pairs, *, early_exit: bool = True) -> list[float]:
        def score(logits: Iterator[float]) -> float:
            for gate in self._exits:
                if next(logits) < gate.below and early_exit:
                    return EXITED
            return next(logits)

        return self._read(pairs, score)

    def exit_logits(self, pairs: Pairs) -> list[list[float]]:
        return self._read(pairs, list)

    def encode(self, pairs: Pairs) -> list[list[int]]:
        return [[_CLS, *a, _SEP, *b, _SEP] for a, b in encode_sides(self._tokenizer, pairs, SIDE_TOKENS)]

    def outputs_by_segment(self, pairs: Pairs) -> Iterator[dict[str, Floats]]:
        """Every output of every segment, with only one segment in memory at a time."""
        runs = [self._inputs(ids) for ids in self.encode(pairs)]
        for path in self._paths:
            segment = Session(path)
            for inputs in runs:
                yield _advance(segment, inputs)
            del segment

    def _inputs(self, ids: Sequence[int]) -> dict[str, Floats]:
        return {"states": self._table.rows(ids), **deberta.position_inputs(len(ids))}

    def _read(self, pairs: Pairs, summarize: Callable[[Iterator[float]], _Result]) -> list[_Result]:
        """A segment runs only when `summarize` asks for its logit."""
        segments = self._segments

        def read(ids: list[int]) -> _Result:
            inputs = self._inputs(ids)
            return summarize(_logits(_advance(segment, inputs) for segment in segments))

        return parallel(read, self.encode(pairs), len)


def _advance(segment: Session, inputs: dict[str, Floats]) -> dict[str, Floats]:
    outputs = segment.run(inputs)
    if "next" in outputs:
        inputs["states"] = outputs["next"]
    return outputs


def _logits(outputs: Iterable[dict[str, Floats]]) -> Iterator[float]:
    return (float(values["logit"][0]) for values in outputs if "logit" in values)
