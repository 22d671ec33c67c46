"""Figures for a ranking in which true pairs are rare."""

from collections.abc import Sequence

import torch
from torch import Tensor

from dataset import Pair


def table(pairs: Sequence[Pair], logits: Tensor) -> str:
    """Return the AUC and the recall at 1% and 3% false positives, by language."""
    labels = torch.tensor([pair.contradiction for pair in pairs])
    lines = ["language  pairs    AUC  at 1%  at 3%"]
    for language in "all", "en", "de", "mixed":
        chosen = torch.tensor([language in ("all", pair.lang) for pair in pairs])
        true, false = logits[chosen & labels], logits[chosen & ~labels]
        if len(true) and len(false):
            figures = [true[:, None] > false, true > false.quantile(0.99), true > false.quantile(0.97)]
            cells = "".join(f"{figure.float().mean():7.3f}" for figure in figures)
            lines.append(f"{language:8}{int(chosen.sum()):7}{cells}")
    return "\n".join(lines)
