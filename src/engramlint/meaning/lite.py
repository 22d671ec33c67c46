"""The judge of `lite` mode: a small trained head on the embeddings' cosine and on signals found by code."""

import json
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from engramlint.meaning import signals, wording

WEIGHTS = Path(__file__).with_name("lite.json")
_USUAL_COSINE, _COSINE_GAIN = 0.88, 20
# Two long lines nearly always hold some negation or number, so there a sign counts for less.
_FEW_WORDS, _PER_FURTHER_WORD = 18, 0.12


class Pair(NamedTuple):
    first: tuple[str, str]
    """A context and a line."""
    second: tuple[str, str]
    cosine: float


class Evidence(NamedTuple):
    may_clash: bool
    features: list[float]
    words: list[str]
    """`=word` if both lines have it, else `word`."""


def evidence(pair: Pair) -> Evidence:
    lines = signals.read_line(*pair.first), signals.read_line(*pair.second)
    ours, theirs = set(wording.words(pair.first[1])), set(wording.words(pair.second[1]))
    clashes = signals.clashes(*lines).values()
    # Rounded, so that a score does not hang on how the product was summed.
    nearness = (round(pair.cosine, 3) - _USUAL_COSINE) * _COSINE_GAIN
    return Evidence(
        any(clashes),
        [*map(float, clashes), *signals.features(*lines), nearness],
        sorted((ours ^ theirs) | {f"={word}" for word in ours & theirs}),
    )


def logits(found: Sequence[Evidence], head: dict[str, Any]) -> NDArray[np.float64]:
    hidden = np.maximum(np.array([one.features for one in found]) @ head["hidden"] + head["hidden_bias"], 0)
    of_words = [
        sum(head["words"].get(word, 0) for word in one.words)
        - _PER_FURTHER_WORD * max(0, len(one.words) - _FEW_WORDS)
        for one in found
    ]
    return np.where([one.may_clash for one in found], hidden @ head["out"] + of_words + head["bias"], -np.inf)


def probabilities(pairs: Sequence[Pair]) -> list[float]:
    if not pairs:
        return []
    return list(map(float, 0.5 + 0.5 * np.tanh(logits(list(map(evidence, pairs)), _shipped_head()) / 2)))


@cache
def _shipped_head() -> dict[str, Any]:
    head: dict[str, Any] = json.loads(WEIGHTS.read_bytes())
    return head
