"""Scale the adapter's output and set its exits, on the quantized model and the validation pairs."""

import argparse
import json
import math
import os
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression

import dataset
from engramlint import models
from engramlint.files import write_atomically
from engramlint.meaning import quantities
from engramlint.models.tuning import read_adapter

THRESHOLD = 0.95
FALSE_ALARMS = 0.0105
"""The share of compatible validation pairs that may reach the threshold."""
EXIT_LOSS = 0.005
"""The share of found contradictions that each exit may discard, in either order."""
SECOND_ORDER_FROM = -1.0


def both_orders(pairs: list[dataset.Pair]) -> np.ndarray:
    """For each pair, the lower of the two orders' logits at every exit and at the end."""
    judge = models.load_judge(download=True)
    texts = []
    for pair in pairs:
        a, b = quantities.harmonise(pair.a.text, pair.b.text)
        texts.append((f"{pair.a.title}: {a}", f"{pair.b.title}: {b}"))
    logits = np.array(judge.exit_logits(texts))
    doubtful = np.flatnonzero(logits[:, -1] > SECOND_ORDER_FROM)
    logits[doubtful] = np.minimum(logits[doubtful], judge.exit_logits([texts[n][::-1] for n in doubtful]))
    return logits


def calibration(logits: np.ndarray, labels: np.ndarray, false_alarms: float) -> tuple[float, float, list]:
    final = logits[:, -1]
    scale = LogisticRegression(C=1e6).fit(final[:, None], labels).coef_[0, 0]
    cut = np.quantile(final[~labels], 1 - false_alarms)
    found = labels & (final >= cut)
    print(f"At the logit {cut:.2f}: {found.sum()} of {labels.sum()} contradictions found")
    exits = np.quantile(logits[found, :-1], EXIT_LOSS, 0, method="lower") - 0.01
    print("Compatible pairs that each exit discards:", (logits[~labels, :-1] < exits).mean(0).round(2))
    return scale, math.log(THRESHOLD / (1 - THRESHOLD)) - scale * cut, exits.tolist()


def write(path: Path, scale: float, shift: float, exits: list[float]) -> None:
    description = json.loads(path.read_bytes()) | {"scale": round(scale, 3), "shift": round(shift, 3)}
    for gate, below in zip(description["exits"], exits, strict=True):
        gate["below"] = round(below, 3)
    write_atomically(path, (json.dumps(description, indent=2, ensure_ascii=False) + "\n").encode())


def calibrate(false_alarms: float = FALSE_ALARMS) -> None:
    pairs = [pair for pair in dataset.load(sorted(os.listdir(dataset.DATA))) if pair.held_out]
    labels = np.array([pair.contradiction for pair in pairs])
    write(
        read_adapter().weights.with_name("adapter.json"),
        *calibration(both_orders(pairs), labels, false_alarms),
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--false-alarms", type=float, default=FALSE_ALARMS, metavar="SHARE")
    calibrate(parser.parse_args().false_alarms)
