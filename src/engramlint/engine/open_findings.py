"""From what a rule found to what is reported: acknowledgments, severity, priority, order and ids."""

import hashlib
import math
from collections import Counter
from operator import attrgetter

from engramlint.archive.engram import Engram
from engramlint.engine.context import Run
from engramlint.engine.findings import Finding, changed
from engramlint.engine.replay import Outcome
from engramlint.engine.selection import Choice

_ID_LENGTH = 8
_ORDER = attrgetter("location.path", "location.line", "location.column", "code", "evidence")


def unanswered(run: Run, choice: Choice, outcome: Outcome) -> list[Finding]:
    left = []
    for finding in outcome.findings:
        engram = run.archive.engram(finding.location.path)
        if engram and (engram.acknowledgments or engram.ignores) and _is_answered(run, finding, engram):
            run.report.summary.acknowledged += run.asks_for(finding)
        else:
            left.append((finding, engram))
    return [_completed(run, choice, finding, engram, outcome) for finding, engram in left]


def _is_answered(run: Run, finding: Finding, engram: Engram) -> bool:
    if finding.scope is not None and run.acknowledgments.covers(finding.code, finding.scope, engram):
        return True
    lines = (finding.line, finding.location.end_line)
    return engram.ignores_line(finding.code, *lines) or engram.ignores_line(finding.name, *lines)


def _completed(
    run: Run, choice: Choice, finding: Finding, engram: Engram | None, outcome: Outcome
) -> Finding:
    priority, data, hint = choice.rule.priority, finding.data, finding.hint
    if engram:
        priority += min(10, max(0, math.floor(engram.salience + 0.5))) if engram.salience else 0
        priority += 5 * (engram.path in outcome.well_linked) + 8 * engram.author.lower().startswith("human:")
        may_be_stale = engram.acknowledgments and finding.scope is not None
        if stale := may_be_stale and run.acknowledgments.stale(finding.code, engram):
            data = {**data, "stale_acknowledgment": {"line": stale.line, "note": stale.note}}
            reason = f' ("{stale.note}")' if stale.note else ""
            hint = f"{hint}; the acknowledgment on line {stale.line}{reason} is stale".removeprefix("; ")
    severity = choice.severity or finding.severity
    return changed(finding, severity=severity, priority=min(100, priority), data=data, hint=hint)


def sort_and_identify(findings: list[Finding]) -> None:
    """In place: these are the copies that `unanswered` made."""
    findings.sort(key=_ORDER)
    repeats: dict[tuple[str, str, str], int] = {}
    digests = []
    for finding in findings:
        key = (finding.code, finding.location.path, finding.evidence)
        repeats[key] = number = repeats.get(key, -1) + 1
        digests.append(hashlib.sha256(ascii((*key, number)).encode()).hexdigest())
    short = Counter(digest[:_ID_LENGTH] for digest in digests)
    for finding, digest in zip(findings, digests, strict=True):
        vars(finding)["id"] = digest[: _ID_LENGTH if short[digest[:_ID_LENGTH]] == 1 else 2 * _ID_LENGTH]
