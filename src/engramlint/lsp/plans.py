"""The answers to a finding as changes in memory: what the commands would write.

The protocol cannot ask for text. So an answer that needs a reason or a date is written with a stand-in,
which the user then types over.
"""

from collections.abc import Callable, Iterator
from datetime import date, timedelta
from functools import partial
from typing import NamedTuple

from engramlint.answers import authorship, offers
from engramlint.answers.acknowledging import NEEDS_A_NOTE, plan_acknowledgment, withdraw
from engramlint.answers.change import Change, engram_at
from engramlint.answers.dropping import plan_drop
from engramlint.answers.fixes import plan_fixes
from engramlint.answers.retiring import known_last_day, plan_retirement, plan_supersession
from engramlint.archive.archive import Archive
from engramlint.archive.engram import Engram
from engramlint.engine.findings import Answer, Finding
from engramlint.lsp.analysis import Analysis

# The colon makes YAML quote it, so that what is typed in its place is text too.
REASON_TO_COME = "TODO: say why"


class Plan(NamedTuple):
    title: str
    make: Callable[[], Change]
    is_safe_fix: bool = False
    stand_in: str = ""
    """The text in the change that the user should replace."""


def plans_for(analysis: Analysis, finding: Finding) -> Iterator[Plan]:
    for answer in offers.answers_to(finding):
        if plan := _plan(analysis, finding, answer):
            yield plan._replace(title=f"{finding.code}: {plan.title}")


def fix_all(analysis: Analysis, path: str) -> Plan:
    findings = [finding for finding in analysis.report if finding.path == path]
    make = partial(plan_fixes, analysis.archive, findings, unsafe=False)
    return Plan("engramlint: apply every safe fix in this note", make)


def _plan(analysis: Analysis, finding: Finding, answer: Answer) -> Plan | None:
    """None for an answer that only the command line can give."""
    archive, about = analysis.archive, answer.description

    def note(path: str) -> Engram:
        return engram_at(archive, path.removeprefix("./"))

    def by() -> str:
        return authorship.author(archive.root)

    match answer.arguments:
        case ("check", "--fix", *flags):
            unsafe = "--unsafe-fixes" in flags
            target = finding.data.get("suggestion")
            title = f"{about} (link to {target})" if target else about
            return Plan(title, partial(plan_fixes, archive, [finding], unsafe=unsafe), is_safe_fix=not unsafe)
        case ("ack", "--remove", _):
            return Plan(about, partial(_withdrawal, archive, finding))
        case ("ack", *_):
            reason = REASON_TO_COME if finding.code in NEEDS_A_NOTE else ""
            title = f"acknowledge: {about}{' (then type why)' if reason else ''}"
            return Plan(title, lambda: plan_acknowledgment(archive, finding, reason, by()), stand_in=reason)
        case ("drop", place, text) if text.startswith("--text="):
            path, _, line = place.rpartition(":")
            words = text.removeprefix("--text=")
            return Plan(
                f"drop the statement: {about}", lambda: plan_drop(archive, note(path), int(line), words)
            )
        case ("retire", path):
            return Plan(f"retire: {about}", lambda: plan_retirement(archive, note(path), None, by=by()))
        case ("supersede", old, "--by", new, "--until", until) if new != offers.SUCCESSOR:
            return _supersession(archive, note(old), note(new), until, about)
        case ("resolve", _, "--keep", ref):
            return Plan(about, partial(_resolution, analysis, finding, ref, keeps=True))
        case ("resolve", _, "--retract", ref, *_):
            make = partial(_resolution, analysis, finding, ref, keeps=False)
            return Plan(f"{about} (then type why)", make, stand_in=REASON_TO_COME)
    return None


def _supersession(archive: Archive, old: Engram, new: Engram, until: str, about: str) -> Plan:
    today = authorship.now().date()
    known = known_last_day(old, new, today) if until == offers.DATE else date.fromisoformat(until)
    earliest = old.valid_from.date if old.valid_from else date.min
    day = known or max(today - timedelta(days=1), earliest)
    return Plan(
        f"supersede: {about} ({f'last day {day}' if known else 'then type its last day'})",
        lambda: plan_supersession(archive, old, new, day, by=authorship.author(archive.root)),
        stand_in="" if known else str(day),
    )


def _withdrawal(archive: Archive, finding: Finding) -> Change:
    engram, change = engram_at(archive, finding.path), Change(archive.root)
    named = (finding.data.get("rule"), finding.data.get("scope"))
    place = (finding.line, finding.column)
    entries = [e for e in engram.acknowledgments if (e.rule, e.scope) == named or (e.line, e.column) == place]
    withdraw(change.draft(engram), entries)
    return change


def _resolution(analysis: Analysis, finding: Finding, ref: str, *, keeps: bool) -> Change:
    from engramlint.claims.beliefs import Beliefs
    from engramlint.claims.config import read_config
    from engramlint.resolution import decisions

    archive = analysis.archive
    beliefs = Beliefs(archive, read_config(analysis.settings), authorship.now().date())
    claims = decisions.named_claims(beliefs, finding, [ref])
    decide, reason = (decisions.keep, "") if keeps else (decisions.retract, REASON_TO_COME)
    decision, change = decide(beliefs, finding, claims, reason), Change(archive.root)
    decisions.write_retractions(change, decision, authorship.author(archive.root))
    change.notes += decisions.cascade(beliefs, [decision])
    return change
