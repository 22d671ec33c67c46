"""How far a model may stray from its reference."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from .tensors import Floats


def scores_agree(logits: Sequence[float], reference: Sequence[float]) -> bool:
    """Probabilities alone would hide a loss of confidence near 1, where the thresholds are."""
    ours, theirs = np.clip(logits, -8, 8), np.clip(reference, -8, 8)
    probability = np.abs(np.tanh(ours / 2) - np.tanh(theirs / 2)) / 2
    return bool(
        probability.mean() <= 0.04 and probability.max() <= 0.25 and np.abs(ours - theirs).mean() <= 0.4
    )


def vectors_agree(vectors: Floats, reference: Floats) -> bool:
    return bool((vectors * reference).sum(1).min() > 0.995)
