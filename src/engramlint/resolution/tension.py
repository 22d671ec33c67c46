"""The `tension` policy: V302's findings move the engrams' `confidence`, and may retire the older."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from datetime import date
from decimal import Decimal
from typing import NamedTuple

from engramlint.answers import authorship, frontmatter, offers
from engramlint.answers.change import Change, engram_at
from engramlint.answers.draft import Refusal
from engramlint.answers.notation import Data
from engramlint.answers.retiring import known_last_day, plan_retirement, plan_supersession
from engramlint.archive.archive import Archive
from engramlint.archive.engram import Engram
from engramlint.claims.reading import confidence_of
from engramlint.engine.findings import Finding, Location
from engramlint.engine.settings import Settings
from engramlint.meaning.statements import statements_of
from engramlint.resolution.decisions import Decision
from engramlint.terminal import plural

PENALTY, FLOOR, CHALLENGER, CERTAIN = map(Decimal, ("0.20", "0.40", "0.70", "1.0"))
_LOG = "evolve_log"


class _Pair(NamedTuple):
    finding: Finding
    old: Location
    new: Location

    @property
    def mark(self) -> str:
        """Names the two statements in the log, so that they are never counted twice."""
        return hashlib.sha256(self.finding.evidence.encode()).hexdigest()[:12]

    @property
    def reason(self) -> str:
        data = self.finding.data
        hint = " (only a hint)" if data.get("newer_is_hint") else ""
        because = f"; {data['newer_because']}{hint}" if data.get("newer_because") else hint
        return f"{data['tension']} tension between {self.old.path} and the newer {self.new.path}{because}"


class TensionPolicy:
    """Plans its edits in `change`."""

    def __init__(self, archive: Archive, settings: Settings, today: date, by: str) -> None:
        self.change = Change(archive.root)
        self._archive, self._settings, self._today, self._by = archive, settings, today, by
        self._contested: dict[str, set[int]] = defaultdict(set)

    def decide(self, findings: Sequence[Finding]) -> list[Decision]:
        decisions, pairs = {}, []
        for finding in findings:
            kind = finding.data.get("tension")
            if kind not in ("hard", "temporal"):
                decisions[finding.id] = Decision.open(
                    finding, f"the tension is {kind}, so both stay as they are"
                )
            elif not finding.data.get("newer"):
                decisions[finding.id] = Decision.open(finding, "nothing says which of the two is newer")
            else:
                pairs.append(pair := _Pair(finding, *offers.older_first(finding)[0]))
                for side, lines in zip(finding.locations, finding.data["contested"], strict=False):
                    if side is pair.old:
                        self._contested[side.path].update(lines)
        # Oldest first: an engram that is newer in one pair and older in the next must keep its loss.
        for pair in sorted(pairs, key=self._order):
            try:
                decisions[pair.finding.id] = self._decision(pair)
            except Refusal as refusal:
                decisions[pair.finding.id] = Decision.open(pair.finding, str(refusal))
        return [decisions[finding.id] for finding in findings]

    def _order(self, pair: _Pair) -> date:
        new = engram_at(self._archive, pair.new.path)
        day = new.valid_from or new.recorded_at
        return day.date if day else date.max

    def _decision(self, pair: _Pair) -> Decision:
        old, new = (engram_at(self._archive, side.path) for side in (pair.old, pair.new))
        if self._now(old).is_retired or self._now(new).is_retired:
            return Decision(pair.finding, "one of the two is retired for another finding")
        if self._is_logged(old, pair) and self._is_logged(new, pair):
            return Decision.open(pair.finding, "it has been weighed already; the rest needs a person")
        decision = Decision(pair.finding, pair.reason)
        with self.change.attempt(old, new):
            settle = self._hard if pair.finding.data["tension"] == "hard" else self._temporal
            settle(pair, old, new, decision)
        return decision

    def _hard(self, pair: _Pair, old: Engram, new: Engram, decision: Decision) -> None:
        self._set_confidence(new, CHALLENGER, pair, decision)
        lowered = max(Decimal(0), self._confidence(old) - PENALTY)
        self._set_confidence(old, lowered, pair, decision)
        decision.is_open = lowered >= FLOOR or self._keeps_standing(old, new, decision)
        if not decision.is_open:
            later = self.change.applied_to(self._archive)
            reason = f"confidence {lowered} is below {FLOOR}; {pair.reason}"
            self._adopt(
                plan_retirement(
                    later,
                    self._now(old),
                    None,
                    by=self._by,
                    note=reason,
                    today=self._today,
                    status="archived",
                )
            )
            decision.changes.append(f"{old.path}: archived")

    def _temporal(self, pair: _Pair, old: Engram, new: Engram, decision: Decision) -> None:
        decision.is_open = self._keeps_standing(old, new, decision)
        if decision.is_open:
            return
        if self._confidence(new) != CERTAIN:
            self._set_confidence(new, CERTAIN, pair, decision)
        stated = offers.last_day(pair.finding)
        until = known_last_day(old, new, self._today) or (
            date.fromisoformat(stated) if stated else self._today
        )
        until = max(until, old.window[0])
        if until > self._today:
            raise Refusal(f"{old.path} holds until {until}, so it is not retired yet")
        later = self.change.applied_to(self._archive)
        self._adopt(
            plan_supersession(
                later, self._now(old), self._now(new), until, by=self._by, note=pair.reason, today=self._today
            )
        )
        decision.changes.append(f"{old.path}: superseded by {new.path}, valid until {until}")

    def _keeps_standing(self, old: Engram, new: Engram, decision: Decision) -> bool:
        """Whether it says anything that is neither contested nor repeated by the newer one."""
        statements = list(statements_of(old, self._settings["evolve.statements"]))
        settled = {statement.hash for statement in statements_of(new, "all")}
        settled |= {statement.hash for statement in statements if statement.line in self._contested[old.path]}
        own = {statement.hash for statement in statements}
        claims = old.frontmatter.values.get("claims")
        if count := len(own - settled) + len(claims.items if claims else ()):
            holding = plural(count, "other statement")
            decision.reason += (
                f"; {old.path} is not retired, as it has {holding} (`engramlint drop` removes one line)"
            )
        return bool(count)

    def _confidence(self, engram: Engram) -> Decimal:
        value = self._now(engram).frontmatter.values.get("confidence")
        if value is None or value.data is None:
            return CERTAIN
        if (number := confidence_of(value.text)) is None:
            raise Refusal(f"{engram.path}:{value.line}: `confidence` is not a number from 0 to 1")
        return Decimal(str(number))

    def _set_confidence(self, engram: Engram, to: Decimal, pair: _Pair, decision: Decision) -> None:
        draft = self.change.draft(engram)
        what = f"confidence {float(self._confidence(engram))} -> {float(to)}"
        if self._confidence(engram) != to:
            frontmatter.set_value(draft, "confidence", float(to))
        entry: dict[str, Data] = {
            "change": what,
            "reason": pair.reason,
            "by": self._by,
            "at": authorship.now(),
            "pair": pair.mark,
        }
        frontmatter.append_item(draft, _LOG, entry)
        decision.changes.append(f"{engram.path}: {what}")

    def _is_logged(self, engram: Engram, pair: _Pair) -> bool:
        log = engram.frontmatter.values.get(_LOG)
        return log is not None and any(entry.text_of("pair") == pair.mark for entry in log.items)

    def _now(self, engram: Engram) -> Engram:
        return self.change.draft(engram).engram

    def _adopt(self, step: Change) -> None:
        """`step` was planned on the archive as it is after the earlier edits."""
        for draft in step.edited:
            self.change.draft(engram_at(self._archive, draft.path)).restore(draft.engram)
        self.change.notes += step.notes
