"""Scale the judge's output and set its exits, on the quantized model and the validation pairs."""

import argparse
import json
import math
from collections.abc import Callable
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression

import dataset
from engramlint import models
from engramlint.engine.settings import KEYS
from engramlint.files import write_atomically
from engramlint.meaning import quantities
from engramlint.models.tuning import Blend, read_adapter
from recipe import READERS, Recipe

THRESHOLD = KEYS["evolve.threshold"].default
FALSE_ALARMS = {"first": 0.0105, "second": 0.0085}
"""The share of compatible pairs that may reach the threshold. For the second, only written ones count."""
EXIT_LOSS = 0.005
"""The share of found contradictions that each exit may discard, in either order."""
SECOND_ORDER_FROM = -1.0
BLEND = Blend(above=-1.5, factors=(0.3, 0.7), bias=0)

Texts = list[tuple[str, str]]


def both_orders(pairs: list[dataset.Pair], read: Callable[[Texts], list[list[float]]]) -> np.ndarray:
    """For each pair, the lower of the two orders' logits. The last column is the final one."""
    texts = []
    for pair in pairs:
        a, b = quantities.harmonise(pair.a.text, pair.b.text)
        texts.append((f"{pair.a.title}: {a}", f"{pair.b.title}: {b}"))
    logits = np.array(read(texts))
    doubtful = np.flatnonzero(logits[:, -1] > SECOND_ORDER_FROM)
    logits[doubtful] = np.minimum(logits[doubtful], read([texts[n][::-1] for n in doubtful]))
    return logits


def cut_for(final: np.ndarray, labels: np.ndarray, false_alarms: float) -> float:
    cut = np.quantile(final[~labels], 1 - false_alarms)
    print(f"At the logit {cut:.2f}: {(final[labels] >= cut).sum()} of {labels.sum()} contradictions found")
    return float(cut)


def calibrate_first(description: dict, pairs: list[dataset.Pair], false_alarms: float) -> None:
    labels = np.array([pair.contradiction for pair in pairs])
    logits = both_orders(pairs, models.load_judge(download=True).exit_logits)
    final = logits[:, -1]
    scale = LogisticRegression(C=1e6).fit(final[:, None], labels).coef_[0, 0]
    cut = cut_for(final, labels, false_alarms)
    exits = np.quantile(logits[labels & (final >= cut), :-1], EXIT_LOSS, 0, method="lower") - 0.01
    print("Compatible pairs that each exit discards:", (logits[~labels, :-1] < exits).mean(0).round(2))
    description |= {"scale": round(scale, 3), "shift": round(logit(THRESHOLD) - scale * cut, 3)}
    for gate, below in zip(description["exits"], exits.tolist(), strict=True):
        gate["below"] = round(below, 3)


def calibrate_second(description: dict, pairs: list[dataset.Pair], false_alarms: float) -> None:
    """The blend is shifted onto the first reader's scale, which still holds where that one reads alone."""
    first, second = (models.load_judge(download=True, second=is_second) for is_second in (False, True))

    def blended(texts: Texts) -> list[list[float]]:
        logits = np.array(first.logits(texts))
        asked = np.flatnonzero(logits >= BLEND.above)
        logits[asked] = BLEND.logit(logits[asked], np.array(second.logits([texts[n] for n in asked])))
        return logits[:, None].tolist()

    pairs = [pair for pair in pairs if pair.is_written]
    labels = np.array([pair.contradiction for pair in pairs])
    cut = cut_for(both_orders(pairs, blended)[:, -1], labels, false_alarms)
    bias = (logit(THRESHOLD) - description["shift"]) / description["scale"] - cut
    description["second"] |= BLEND._replace(bias=round(bias, 3))._asdict()


def logit(probability: float) -> float:
    return math.log(probability / (1 - probability))


def calibrate(path: Path, reader: str, false_alarms: float | None) -> None:
    description = json.loads(path.read_bytes())
    fit = calibrate_first if reader == "first" else calibrate_second
    fit(description, Recipe(reader).validation(), false_alarms or FALSE_ALARMS[reader])
    write_atomically(path, (json.dumps(description, indent=2, ensure_ascii=False) + "\n").encode())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--reader", choices=READERS, help="only this one; the second depends on the first")
    parser.add_argument("--false-alarms", type=float, metavar="SHARE")
    arguments = parser.parse_args()
    for name in [arguments.reader] if arguments.reader else READERS:
        calibrate(read_adapter().weights.with_name("adapter.json"), name, arguments.false_alarms)
