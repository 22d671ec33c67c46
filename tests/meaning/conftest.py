import hashlib

import numpy as np
import pytest

from engramlint import models
from engramlint.meaning.wording import content_words


class WordEmbedder:
    """Lines that share words are near, and all lines about as near as with the real embedder."""

    def embed(self, texts):
        rows = np.zeros((len(texts), 384), np.float32)
        for row, text in zip(rows, texts, strict=True):
            for word in content_words(text):
                row[1 + int.from_bytes(hashlib.sha256(word.encode()).digest()[:4]) % 383] += 1
            row *= 0.5 / np.linalg.norm(row)
            row[0] = 0.75**0.5
        return rows


class NeverJudge:
    """Two lines clash if exactly one says "never" and they end in the same word."""

    def __init__(self):
        self.read = []
        self.loads = 0

    def logits(self, pairs, *, early_exit=True):
        self.read += pairs
        ends = [[text.rstrip(".").split()[-1] for text in pair] for pair in pairs]
        return [
            20.0 if ("never" in a) != ("never" in b) and end[0] == end[1] else -20.0
            for (a, b), end in zip(pairs, ends, strict=True)
        ]


@pytest.fixture
def judge(monkeypatch):
    """V302 on, with stand-ins for testing the logic around the models."""
    fake = NeverJudge()
    fake.second = NeverJudge()

    def load(*_, second=False, **__):
        fake.loads += 1
        return fake.second if second else fake

    monkeypatch.setenv("ENGRAMLINT_EVOLVE_CONTRADICTIONS", "full")
    monkeypatch.setattr(models, "load_judge", load)
    monkeypatch.setattr(models, "load_embedder", lambda **_: load() and WordEmbedder())
    return fake
