"""How much a score counts, given where its lines come from."""

from engramlint.archive.engram import Engram
from engramlint.meaning.prose import is_short_note
from engramlint.meaning.statements import Statement

_ODDS_AGAINST_PROSE = 2.5


def weighed(probability: float, first: Statement, second: Statement) -> float:
    """Two sentences picked out of longer prose need more evidence: they often lean on what surrounds them."""
    if _states_claims(first.engram) or _states_claims(second.engram):
        return probability
    return probability / (probability + (1 - probability) * _ODDS_AGAINST_PROSE)


def _states_claims(engram: Engram) -> bool:
    return bool(engram.observations) or is_short_note(engram)
