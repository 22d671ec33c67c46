"""Counting a trial's outcome."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from .trials import PLANTED, Case

Flagged = Collection[frozenset[str]]


class Tally(NamedTuple):
    found: int
    contradictions: int
    false_alarms: int
    compatible: int
    stray: int
    """Findings between notes of different cases. They count as false."""

    @property
    def recall(self) -> float:
        return self.found / (self.contradictions or 1)

    @property
    def precision(self) -> float:
        return self.found / (self.found + self.false_alarms + self.stray or 1)

    def __str__(self) -> str:
        found = f"{self.found}/{self.contradictions} found ({self.recall:.0%})"
        strays = f" and {self.stray} other pairs" if self.stray else ""
        alarms = f"{self.false_alarms}/{self.compatible} compatible flagged{strays}"
        return f"{found}, {alarms}, {self.precision:.0%} precise"


def is_flagged(case: Case, flagged: Flagged) -> bool:
    """A planted contradiction must be found against its own note. A compatible one counts against any."""
    if case.line is None or case.contradicts:
        return frozenset((case.first, case.second)) in flagged
    return any(
        case.first in pair and not all(path.startswith(f"{PLANTED}/") for path in pair) for pair in flagged
    )


def tally(cases: Sequence[Case], flagged: Flagged, *, strays: bool = True) -> Tally:
    hits = [case.contradicts for case in cases if is_flagged(case, flagged)]
    contradictions = sum(case.contradicts for case in cases)
    # A planted line may rightly clash with other lines of a real archive, so strays mean nothing there.
    counts_strays = strays and all(case.line is None for case in cases)
    stray = len(flagged) - len(hits) if counts_strays else 0
    return Tally(sum(hits), contradictions, len(hits) - sum(hits), len(cases) - contradictions, stray)
