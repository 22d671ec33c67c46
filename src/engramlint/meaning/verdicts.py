"""From the readers' logits to a probability, with no more reading than the outcome needs."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from engramlint import models

TextPair = tuple[str, str]
Read = Callable[[Sequence[TextPair], bool], dict[TextPair, float]]
"""The logits of the first reader, or the second if that is asked for, for as many pairs as it has."""

# The second reader is slow, and a pair under doubt seldom passes unless the first suspects it strongly.
_DOUBT_AT_THE_DOOR = 2
_END_OF_LATIN = "\u0250"
_FOREIGN_SHARE = 0.2


class Question(NamedTuple):
    a: str
    b: str
    doubt: float = 0.0
    """Taken off the log-odds."""

    @property
    def pair(self) -> TextPair:
        return self.a, self.b

    @property
    def turned(self) -> "Question":
        return Question(self.b, self.a, self.doubt)


class Verdicts:
    def __init__(self, judge: str) -> None:
        self._scale, self._shift = models.calibration(judge)
        self._blend = models.blend(judge)
        self.setup = self._scale, self._shift, self._blend
        """All that a probability depends on, besides the logits."""

    def of(self, questions: Sequence[Question], threshold: float, read: Read) -> dict[Question, float]:
        """The lower probability of the two orders; the first alone where that already fails."""
        forward = self._in_one_order(questions, read)
        backward = self._in_one_order([q.turned for q, p in forward.items() if p >= threshold], read)
        return {
            question: p if p < threshold else min(p, backward[question.turned])
            for question, p in forward.items()
            if p < threshold or question.turned in backward
        }

    def _in_one_order(self, questions: Sequence[Question], read: Read) -> dict[Question, float]:
        first = read([question.pair for question in questions], False)
        logits = {question: first[question.pair] for question in questions if question.pair in first}
        if blend := self._blend:
            suspects = [
                question
                for question, logit in logits.items()
                if logit - _DOUBT_AT_THE_DOOR * question.doubt / self._scale >= blend.above
                and all(map(_is_latin, question.pair))
            ]
            second = read([question.pair for question in suspects], True)
            for question in suspects:
                logit = logits.pop(question)
                if question.pair in second:
                    logits[question] = blend.logit(logit, second[question.pair])
        return {
            question: 0.5 + 0.5 * math.tanh((self._scale * logit + self._shift - question.doubt) / 2)
            for question, logit in logits.items()
        }


def _is_latin(text: str) -> bool:
    """The second reader was pretrained on English. It gets by in German, but not in other scripts."""
    letters = [character for character in text if character.isalpha()]
    return sum(letter >= _END_OF_LATIN for letter in letters) <= _FOREIGN_SHARE * len(letters)
