"""V302's stages: statements, candidates, gates, the judge, and the kind of tension."""

from engramlint.archive.archive import Archive
from engramlint.engine.settings import Settings


def line_hashes(archive: Archive, settings: Settings) -> frozenset[str]:
    """The hashes of the statements of every engram that is not set aside."""
    from datetime import date

    from engramlint.meaning.statements import statements_of

    mode = settings["evolve.statements"]
    engrams = (engram for engram in archive.engrams if engram.is_in_force(date.min))
    return frozenset(statement.hash for engram in engrams for statement in statements_of(engram, mode))
