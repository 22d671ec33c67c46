"""Every pair of related lines with its kind of tension, for `engramlint tensions`."""

from typing import NamedTuple

from engramlint.engine.context import Run
from engramlint.meaning import tension
from engramlint.meaning.contradiction import CODE, scope_of
from engramlint.meaning.pipeline import Judged, comparable_engrams, compare, open_scorer

# Candidates below this are neighbours for want of nearer ones, unless the judge has its doubts.
_RELATED = 0.88
_DOUBTFUL = 0.5


class Listed(NamedTuple):
    pair: Judged
    tension: tension.Tension
    clashes: bool
    acknowledged: bool


def list_tensions(run: Run) -> list[Listed]:
    """Findings first, by kind and score."""
    with open_scorer(run) as scorer:
        comparisons = [compare(run, scorer, engrams) for engrams in comparable_engrams(run).values()]
    if scorer.failure:
        raise scorer.failure
    if pending := sum(len(comparison.unembedded) + len(comparison.unscored) for comparison in comparisons):
        run.report.notes.append(f"{pending:,} lines and pairs are pending; `engramlint scan` does the rest")
    listed = []
    for pair in (pair for comparison in comparisons for pair in comparison.judged):
        lines = (pair.first, pair.second)
        if pair.probability >= run.settings["evolve.threshold"]:
            acknowledged = run.acknowledgments.covers(
                CODE, scope_of(*lines), *(line.engram for line in lines)
            )
            listed.append(Listed(pair, tension.of_conflict(*lines), True, acknowledged))
        elif (
            (kind := tension.of_related(*lines)).kind == "contextual"
            or pair.similarity >= _RELATED
            or pair.probability >= _DOUBTFUL
        ):
            listed.append(Listed(pair, kind, False, False))
    return sorted(
        listed,
        key=lambda entry: (
            not entry.clashes,
            tension.KINDS.index(entry.tension.kind),
            -entry.pair.probability,
        ),
    )
