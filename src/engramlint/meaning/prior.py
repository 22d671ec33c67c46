"""How much a score counts, given where its lines come from."""

import math

from engramlint.meaning.statements import Statement

_ODDS_AGAINST_PROSE = 2.5


def doubt(first: Statement, second: Statement) -> float:
    """In log-odds. Two sentences picked out of longer prose often lean on what surrounds them."""
    return 0 if first.stands_alone or second.stands_alone else math.log(_ODDS_AGAINST_PROSE)


def weighed(probability: float, first: Statement, second: Statement) -> float:
    return probability / (probability + (1 - probability) * math.exp(doubt(first, second)))
