import math

import pytest

from engramlint import models
from engramlint.meaning.verdicts import Question, Verdicts
from engramlint.models.tuning import Blend

LATIN = Question("Der Ofen läuft", "The kiln is off")


@pytest.fixture
def decide(monkeypatch):
    """The log-odds, or None while they are pending, and which readers were asked in turn."""
    monkeypatch.setattr(models, "calibration", lambda _: (2, 1))
    monkeypatch.setattr(models, "blend", lambda _: Blend(above=-1, factors=(0.25, 0.75), bias=0.5))

    def run(question, first, second):
        asked = []

        def read(pairs, is_second):
            asked.extend([is_second] * len(pairs))
            logit = second if is_second else first
            return {} if logit is None else dict.fromkeys(pairs, logit)

        probability = Verdicts("tuned").of([question], 0.95, read).get(question)
        return probability and round(math.log(probability / (1 - probability)), 3), asked

    return run


@pytest.mark.parametrize(
    ("question", "first", "second", "log_odds", "asked"),
    [
        (LATIN, -1.5, 4, -2, [False]),
        (LATIN, -1, 4, 7.5, [False, True, False, True]),
        (LATIN, 4, -2, 1, [False, True]),
        (LATIN, 4, None, None, [False, True]),
        (LATIN, None, 4, None, [False]),
        (LATIN._replace(doubt=1), -0.5, 4, -1, [False]),
        (LATIN._replace(doubt=1), 0, 4, 7, [False, True, False, True]),
        (Question("Печь работает", "The kiln is off"), 2, -4, 5, [False, False]),
    ],
)
def test_who_reads_a_pair_and_how_it_counts(decide, question, first, second, log_odds, asked):
    assert decide(question, first, second) == (log_odds, asked)
