"""Which claims about one key cannot all be true. No step compares every claim with every other."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import date
from typing import NamedTuple

from engramlint.archive.engram import Engram
from engramlint.claims.model import Claim

_WITNESSES = 5


class Side(NamedTuple):
    claim: Claim
    value: int
    """Shared by the claims that agree."""
    voice: Engram
    """Its engram, or the one that will supersede it. Claims with one voice never conflict."""


class Conflict(NamedTuple):
    sides: list[Side]
    is_succession: bool
    """Whether the values only follow one another."""

    @property
    def claims(self) -> list[Claim]:
        return [side.claim for side in self.sides]

    def opponents(self, kept: Claim) -> list[Claim]:
        """The claims that must go if this one, and all that agree with it, are to stand."""
        value = next(side.value for side in self.sides if side.claim is kept)
        agreeing = [side for side in self.sides if side.value == value]
        others = [side for side in self.sides if side.value != value]
        if self.is_succession:
            return [side.claim for side in others]
        clashing = {side.claim for side in _clashing(others, agreeing)}
        return [side.claim for side in others if side.claim in clashing]


def find_conflict(sides: Sequence[Side], today: date) -> Conflict | None:
    live = [side for side in sides if side.claim.end >= today]
    # An ended claim is out of force, but two closed windows can still disagree about the past.
    closed = [side for side in sides if side.claim.valid_from and side.claim.valid_to]
    clashing = {side.claim for side in (*_clashing(live, live), *_overlapping(closed, closed))}
    open_ended = [side for side in live if side.claim.is_open_ended]
    involved = clashing | {side.claim for side in _overlapping(open_ended, open_ended)}
    return Conflict([side for side in sides if side.claim in involved], not clashing) if involved else None


def _clashing(sides: Sequence[Side], others: Sequence[Side]) -> Iterator[Side]:
    """As `_overlapping`, but open-ended claims with different starts only follow one another."""
    yield from _overlapping([side for side in sides if not side.claim.is_open_ended], others)
    open_ended = [side for side in sides if side.claim.is_open_ended]
    yield from _overlapping(open_ended, [other for other in others if not other.claim.is_open_ended])
    by_start: dict[date, tuple[list[Side], list[Side]]] = defaultdict(lambda: ([], []))
    for half, members in enumerate((open_ended, others)):
        for side in members:
            if side.claim.is_open_ended:
                by_start[side.claim.start][half].append(side)
    for same_start in by_start.values():
        yield from _overlapping(*same_start)


def _overlapping(sides: Sequence[Side], others: Sequence[Side]) -> Iterator[Side]:
    """The sides that share a day with one of `others` that has another value and another voice."""
    waiting = sorted(others, key=lambda other: other.claim.start, reverse=True)
    witnesses: list[Side] = []
    for side in sorted(sides, key=lambda side: side.claim.end):
        while waiting and waiting[-1].claim.start <= side.claim.end:
            witnesses = _longest_lasting([*witnesses, waiting.pop()])
        if any(
            other.claim.end >= side.claim.start
            and other.value != side.value
            and other.voice is not side.voice
            for other in witnesses
        ):
            yield side


def _longest_lasting(sides: list[Side]) -> list[Side]:
    """Two per value and two per voice: whichever value and voice are ruled out, the best other stays."""
    kept: list[Side] = []
    for side in sorted(sides, key=lambda side: side.claim.end, reverse=True):
        same_value = [other for other in kept if other.value == side.value]
        same_voice = [other for other in kept if other.voice is side.voice]
        if (
            len(same_value) < 2
            and len(same_voice) < 2
            and all(other.value != side.value for other in same_voice)
        ):
            kept.append(side)
    return kept[:_WITNESSES]
