"""Rules about dates."""

from collections.abc import Iterator
from datetime import date
from typing import ClassVar

from engramlint import Context, DateField, Engram, Finding, Rule, locate
from engramlint.checks.crystalline_config import VerifyRule
from engramlint.checks.supersession import takeovers
from engramlint.checks.wording import counted

_UNVERIFIED_AFTER_DAYS = 180
_OLDEST_SHOWN = 10


def age(engram: Engram, today: date) -> int:
    """In days; 0 without `recorded_at`, which keeps the age rules silent."""
    return (today - engram.recorded_at.date).days if engram.recorded_at else 0


def _pending_review(engram: Engram) -> DateField | None:
    """The stale date, unless a verification has answered it or nobody relies on the engram."""
    due = engram.stale_after
    if not due or engram.is_retired or engram.is_speculative or engram.is_history:
        return None
    return None if engram.verified and engram.verified.date >= due.date else due


def _date_scope(engram: Engram, field: DateField) -> str:
    return "" if engram.profile.strict else field.date.isoformat()


class ExpiredWindow(Rule):
    code = "V001"
    name = "expired-window"
    summary = "An engram is still in force after its last valid day"
    severity = "error"
    priority = 85

    def check(self, context: Context) -> Iterator[Finding]:
        for engram in context.engrams:
            end = engram.valid_to
            if not (end and engram.is_current and engram.is_expired(context.today)):
                continue
            # Where a successor says that it took over, V005 asks the better question.
            if takeovers(context, engram):
                continue
            yield self.finding(
                engram,
                f"`{end.key}` passed on {end.date}, but the engram is still in force",
                at=end,
                hint="extend the date, retire the engram, or link the one that replaces it",
                data={"valid_to": end.date.isoformat()},
                evidence=end.date.isoformat(),
                scope=_date_scope(engram, end),
            )


class ReviewDue(Rule):
    code = "V002"
    name = "review-due"
    summary = "An engram's stale date has come, and nobody has verified it since"
    priority = 70

    def check(self, context: Context) -> Iterator[Finding]:
        for engram in context.engrams:
            due = _pending_review(engram)
            if due and due.date <= context.today:
                last = (
                    f"it was last verified on {engram.verified.date}"
                    if engram.verified
                    else "no verification is recorded"
                )
                yield self.finding(
                    engram,
                    f"`{due.key}` was reached on {due.date}, and {last}",
                    at=due,
                    hint=f"check that it still holds, then move `{due.key}` on or add a `verified` entry",
                    data={"stale_after": due.date.isoformat()},
                    evidence=due.date.isoformat(),
                    scope=_date_scope(engram, due),
                )


class NeverVerified(Rule):
    code = "V003"
    name = "never-verified"
    summary = "An engram is over 180 days old, with no verification and no stale date"
    severity = "notice"
    priority = 25

    def check(self, context: Context) -> Iterator[Finding]:
        for domain, engrams in context.domains.items():
            old = [
                (engram.recorded_at, engram)
                for engram in engrams
                if engram.recorded_at
                and engram.is_current
                and not (engram.verified or engram.stale_after)
                and age(engram, context.today) > _UNVERIFIED_AFTER_DAYS
            ]
            old.sort(key=lambda entry: (entry[0].date, entry[1].address))
            if len(old) > _OLDEST_SHOWN:
                context.is_complete = False
                context.note(
                    f"V003 takes the {_OLDEST_SHOWN} oldest of {len(old):,} engrams in {domain.name}"
                )
            for recorded, engram in old[:_OLDEST_SHOWN]:
                yield self.finding(
                    engram,
                    f"recorded on {recorded.date}, and never verified",
                    at=recorded,
                    hint="check that it still holds, then add a `verified` entry or a `stale_after` date",
                    evidence=recorded.date.isoformat(),
                    scope=_date_scope(engram, recorded),
                )


class UnreviewedCapture(Rule):
    code = "V006"
    name = "unreviewed-capture"
    summary = "A person wrote an engram before today, and nobody has verified it"
    severity = "notice"

    def check(self, context: Context) -> Iterator[Finding]:
        for engram in context.engrams:
            recorded = engram.recorded_at
            if not (recorded and recorded.date < context.today and engram.is_current) or engram.verified:
                continue
            if engram.author.lower().startswith("human:"):
                yield self.finding(
                    engram,
                    f"written by `{engram.author[:80]}` on {recorded.date}, and not yet verified",
                    at=engram.frontmatter.values.get("generated"),
                    hint="read it through, link it to what it belongs with, and add a `verified` entry",
                    evidence=recorded.date.isoformat(),
                    scope=_date_scope(engram, recorded),
                )


class DateApproaching(Rule):
    code = "V012"
    name = "date-approaching"
    summary = "An engram's window ends, or its stale date comes, within the next days"
    severity = "notice"
    priority = 30
    options: ClassVar = {"days": 14}

    def check(self, context: Context) -> Iterator[Finding]:
        horizon = context.options["days"]
        for engram in context.engrams:
            end, due = engram.valid_to, _pending_review(engram)
            if end and engram.is_current and 0 <= (end.date - context.today).days <= horizon:
                yield self._finding(context, engram, end, "V001 reports it from the day after")
            if due and 0 < (due.date - context.today).days <= horizon:
                yield self._finding(context, engram, due, "V002 reports it from that day")

    def _finding(self, context: Context, engram: Engram, field: DateField, outlook: str) -> Finding:
        days = (field.date - context.today).days
        return self.finding(
            engram,
            f"`{field.key}` is {field.date}, " + (f"in {counted(days, 'day')}" if days else "today"),
            at=field,
            hint=f"review the engram before then; {outlook}",
            data={"date": field.date.isoformat(), "days": days},
            evidence=f"{field.key}: {field.date}",
        )


class InvertedWindow(VerifyRule):
    code = "T004"
    name = "inverted-window"
    summary = "A validity window ends before it starts"
    severity = "error"
    priority = 85

    def faults(self, context: Context) -> Iterator[Finding]:
        for engram in context.engrams:
            start, end = engram.valid_from, engram.valid_to
            if start and end and start.date > end.date:
                yield self.finding(
                    engram,
                    f"`{end.key}` ({end.date}) is before `{start.key}` ({start.date})",
                    at=end,
                    hint="correct one of the two dates",
                    related=[locate(engram, start, "the start")],
                    evidence=f"{start.date}, {end.date}",
                )


RULES: list[type[Rule]] = [
    ExpiredWindow,
    ReviewDue,
    NeverVerified,
    UnreviewedCapture,
    DateApproaching,
    InvertedWindow,
]
