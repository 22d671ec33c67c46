"""How far a model may stray from its reference."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from .tensors import Floats


def scores_agree(logits: Sequence[float], reference: Sequence[float], *, mean: float = 0.5) -> bool:
    """Compares logits: probabilities would hide a loss of confidence near 1, where the thresholds are.

    A sound int8 judge is off by about 0.2 on average, a ruined one by several units.
    """
    difference = np.abs(np.clip(logits, -8, 8) - np.clip(reference, -8, 8))
    return bool(difference.mean() <= mean and difference.max() <= 4 * mean)


def vectors_agree(vectors: Floats, reference: Floats) -> bool:
    return bool((vectors * reference).sum(1).min() > 0.995)
