"""Train the head of `lite` mode, and write it into the package."""

import hashlib
import json
import math
from collections import Counter, defaultdict
from collections.abc import Iterator

import numpy as np
from scipy import sparse
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier

import dataset
from engramlint import models
from engramlint.engine.settings import KEYS
from engramlint.meaning import lite, wording
from recipe import Recipe

HIDDEN = 48
NEIGHBOURS = 4
LEAST_USES = 25
WORD_SCALE = 0.3  # Smaller than the other features, so that words are regularized more.
# The cut needs more pairs than the judge's validation set has.
HELD_OUT_SHARE = 0.25
PRECISION = 0.8
THRESHOLD = KEYS["evolve.threshold"].default


def mere_neighbours(pairs: list[dataset.Pair], vectors: dict[str, np.ndarray]) -> Iterator[dataset.Pair]:
    """Each true line of a world with its nearest ones. Most pairs of a real archive are like these."""
    worlds: dict[str, dict[dataset.Statement, None]] = defaultdict(dict)
    for pair in pairs:
        if not pair.contradiction and pair.a.lang:
            worlds[pair.unit] |= {pair.a: None, pair.b: None}
    known = {frozenset((pair.a, pair.b)) for pair in pairs}
    for world, lines in ((world, list(lines)) for world, lines in worlds.items()):
        matrix = np.array([vectors[str(line)] for line in lines])
        for line, nearest in zip(lines, np.argsort(-matrix @ matrix.T)[:, 1 : 1 + NEIGHBOURS], strict=True):
            for other in (lines[index] for index in nearest):
                if frozenset((line, other)) not in known:
                    known.add(frozenset((line, other)))
                    yield dataset.Pair(line, other, False, "neighbour", "", world)


def evidence_of(pairs: list[dataset.Pair], vectors: dict[str, np.ndarray]) -> list[lite.Evidence]:
    return [
        lite.evidence(
            lite.Pair(
                *((wording.context(side.title, ()), side.text) for side in (pair.a, pair.b)),
                float(vectors[str(pair.a)] @ vectors[str(pair.b)]),
            )
        )
        for pair in pairs
    ]


def fit(found: list[lite.Evidence], labels: np.ndarray) -> dict:
    features = np.array([one.features for one in found])
    network = MLPClassifier((HIDDEN,), alpha=0.05, max_iter=200, tol=1e-3, random_state=0)
    network.fit(features, labels)
    uses = Counter(word for one in found for word in one.words)
    vectorizer = DictVectorizer()
    bags = vectorizer.fit_transform(
        [{word: WORD_SCALE for word in one.words if uses[word] >= LEAST_USES} for one in found]
    )
    # Beside the features, so that the words explain only what those do not.
    linear = LogisticRegression(max_iter=1000).fit(sparse.hstack([bags, features]), labels)
    weights = zip(vectorizer.feature_names_, linear.coef_[0] * WORD_SCALE, strict=False)
    return {
        "hidden": network.coefs_[0].round(3).tolist(),
        "hidden_bias": network.intercepts_[0].round(3).tolist(),
        "out": network.coefs_[1][:, 0].round(3).tolist(),
        "bias": 0.0,
        "words": {word: round(float(weight), 2) for word, weight in weights if abs(weight) >= 0.01},
    }


def lowest_precise_cut(logits: np.ndarray, labels: np.ndarray) -> float:
    order = np.argsort(-logits)
    precisions = labels[order].cumsum() / np.arange(1, len(order) + 1)
    cut = logits[order[np.flatnonzero(precisions >= PRECISION)[-1]]]
    print(
        f"Held out: {np.mean(logits[labels] >= cut):.1%} found, {np.mean(logits[~labels] >= cut):.1%} false"
    )
    return float(cut)


def main() -> None:
    pairs = dataset.load(sorted(name for stage in Recipe("first").stages for name in stage.files))
    texts = list(dict.fromkeys(str(side) for pair in pairs for side in (pair.a, pair.b)))
    vectors = dict(zip(texts, models.load_embedder(download=True).embed(texts), strict=True))
    pairs += list(mere_neighbours(pairs, vectors))
    found = np.fromiter(evidence_of(pairs, vectors), object)
    labels = np.array([pair.contradiction for pair in pairs])
    held_out = np.array([hashlib.sha256(p.unit.encode()).digest()[0] < 256 * HELD_OUT_SHARE for p in pairs])
    head = fit(list(found[~held_out]), labels[~held_out])
    checked = held_out & np.array([pair.is_written for pair in pairs])
    cut = lowest_precise_cut(lite.logits(list(found[checked]), head), labels[checked])
    head["bias"] = round(math.log(THRESHOLD / (1 - THRESHOLD)) - cut, 3)
    lite.WEIGHTS.write_text(json.dumps(head, ensure_ascii=False, separators=(",", ":")) + "\n", "utf-8")


if __name__ == "__main__":
    main()
