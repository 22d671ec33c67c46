"""What an archive believes on one day: which claims stand, conflict, or have lost their ground."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import date
from functools import cached_property
from typing import NamedTuple

from engramlint.archive.archive import Archive
from engramlint.archive.engram import Engram
from engramlint.claims.config import ClaimsConfig
from engramlint.claims.conflicts import Conflict, Side, find_conflict
from engramlint.claims.model import Claim, Key
from engramlint.claims.reading import Reading
from engramlint.claims.support import Cause, Premise, Support
from engramlint.claims.values import Meaning, Values, group


class Succession(NamedTuple):
    successor: Engram
    has_begun: bool


class Beliefs:
    """`retracting` are claims to treat as retracted already."""

    def __init__(
        self,
        archive: Archive,
        config: ClaimsConfig,
        today: date,
        reading: Reading | None = None,
        retracting: Collection[Claim] = (),
    ) -> None:
        self.archive, self.config, self.today = archive, config, today
        self.reading = reading or Reading(archive, config)
        self.values = Values(self.reading.vocabulary)
        self.claims = self.reading.claims
        self.by_key: dict[Key, list[Claim]] = {}
        for claim in self.claims:
            if claim.anchors:
                self.by_key.setdefault(claim.key, []).append(claim)
        self.support = Support(self.claims, self.by_key)

        # Why each claim that is out of force is so.
        self.out = {
            claim: reason
            for claim in self.claims
            if (reason := "retracted" if claim in retracting else self._why_out(claim))
        }
        self._voices: dict[Claim, Engram] = {}
        for claims in self.by_key.values():
            self._follow_supersessions(claims)
        in_force = {claim for claim in self.claims if claim not in self.out}

        lost = [premise for premise in self.support.premises if in_force.isdisjoint(premise.claims)]
        retracted = [premise for premise in lost if self.loss(premise) == "retracted"]
        self._fallen = self.support.spread(retracted, in_force)
        self.unsupported: dict[Claim, Cause] = self.support.spread(lost, in_force) | self._fallen

        self.conflicts: dict[Key, Conflict] = {}
        for key, claims in self.by_key.items():
            if len(claims) > 1 and key.relation in config.single_valued and (found := self._conflict(claims)):
                self.conflicts[key] = found
        self.disputed = {
            key
            for key, conflict in self.conflicts.items()
            if not conflict.is_succession and not in_force.isdisjoint(conflict.claims)
        }
        disputed = [premise for premise in self.support.premises if premise.key in self.disputed]
        self.doubted: dict[Claim, Cause] = self.support.spread(disputed, in_force - self.unsupported.keys())

    @cached_property
    def by_ref(self) -> dict[tuple[str, str, str], Claim]:
        """With key and value, since the entries of a TOML list all have one place."""
        return {(claim.ref, claim.name, claim.value): claim for claim in self.claims}

    @cached_property
    def _overtaken(self) -> set[Claim]:
        """Open-ended claims after which another value began."""
        overtaken: set[Claim] = set()
        for key, claims in self.by_key.items():
            begun = [c for c in claims if c.is_open_ended and c.start <= self.today and c not in self.out]
            begun = [claim for claim in begun if claim not in self._fallen]
            if len(begun) > 1 and key.relation in self.config.single_valued:
                values = dict(zip(begun, group([self.meaning(claim) for claim in begun]), strict=True))
                last = max(begun, key=lambda claim: claim.start)
                overtaken.update(c for c in begun if c.start < last.start and values[c] != values[last])
        return overtaken

    def meaning(self, claim: Claim) -> Meaning:
        return self.values.read(claim.value, claim.relation, claim.engram)

    def believed(self, key: Key) -> list[list[Claim]]:
        """The claims that hold today, grouped by value. There are none while the key is disputed."""
        claims = [claim for claim in self.by_key.get(key, ()) if self.state(claim) == "believed"]
        groups: dict[int, list[Claim]] = defaultdict(list)
        for claim, value in zip(claims, group([self.meaning(claim) for claim in claims]), strict=True):
            groups[value].append(claim)
        return list(groups.values())

    def state(self, claim: Claim) -> str:
        """One of the words that docs/claims.md lists."""
        if claim in self.out:
            return self.out[claim]
        states = (
            ("vague", not claim.anchors),
            ("unsupported", claim in self.unsupported),
            ("disputed", claim.key in self.disputed),
            ("blocked", claim in self.doubted),
            ("future", claim.start > self.today),
            ("overtaken", claim in self._overtaken),
        )
        return next((state for state, applies in states if applies), "believed")

    def loss(self, premise: Premise) -> str:
        """What became of a premise that has no claim in force."""
        reasons = {self.out.get(claim) for claim in premise.claims}
        in_order = ("retracted", "expired", "superseded", "retired", "speculative")
        return next((reason for reason in in_order if reason in reasons), "missing")

    def _why_out(self, claim: Claim) -> str:
        engram = claim.engram
        if claim.retraction:
            return "retracted"
        if engram.is_retired or engram.is_history:
            return "retired"
        if engram.is_speculative:
            return "speculative"
        return "expired" if claim.end < self.today or engram.is_expired(self.today) else ""

    def _follow_supersessions(self, claims: Sequence[Claim]) -> None:
        """A claim gives way to one about the same key in an engram that supersedes its own."""
        if not any(self.archive.successors(claim.engram) for claim in claims):
            return
        starts: dict[Engram, date] = {}
        for claim in claims:
            if claim not in self.out:
                starts[claim.engram] = min(claim.start, starts.get(claim.engram, date.max))
        successions = {engram: self._succession(engram, starts) for engram in starts if len(starts) > 1}
        for claim in claims:
            succession = successions.get(claim.engram)
            if succession and claim not in self.out:
                self._voices[claim] = succession.successor
                if succession.has_begun and starts[succession.successor] <= self.today:
                    self.out[claim] = "superseded"

    def _succession(self, engram: Engram, speakers: Collection[Engram]) -> Succession | None:
        seen, pending = {engram}, [Succession(engram, True)]
        while pending:
            old, has_begun = pending.pop()
            for link in self.archive.successors(old):
                if link.new not in seen:
                    seen.add(link.new)
                    pending.append(Succession(link.new, has_begun and link.has_begun(self.today)))
                    if link.new in speakers:
                        return pending[-1]
        return None

    def _conflict(self, claims: Sequence[Claim]) -> Conflict | None:
        claims = [
            claim
            for claim in claims
            if self.out.get(claim, "expired") == "expired"
            and claim.engram.is_in_force(self.today)
            and claim not in self._fallen
        ]
        values = group([self.meaning(claim) for claim in claims])
        if len(set(values)) < 2:
            return None
        voices = (self._voices.get(claim, claim.engram) for claim in claims)
        return find_conflict(list(map(Side, claims, values, voices)), self.today)
