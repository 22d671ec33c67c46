"""The pairs of lines that V302 leaves to the claim rules, whichever rules a run selects."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

from engramlint.claims.findings import beliefs_of, findings_of
from engramlint.engine.context import Context, Run
from engramlint.engine.findings import Finding, Report
from engramlint.engine.selection import choose
from engramlint.errors import EngramlintError


def unclaimed(run: Run, clashes: list[Any]) -> list[Any]:
    """Without the clashes that have a retracted line, or both lines in one finding of a claim rule."""
    # The notes of a rule that was not asked for stay out of the report.
    quiet = replace(run, report=Report(run.archive.root))
    choices = choose(run.rules, run.settings)
    contexts = [Context(quiet, choice) for choice in choices if choice.rule.code.startswith("C0")]
    try:
        beliefs = contexts[0].shared(beliefs_of)
    except EngramlintError:  # A fault in the settings, which the claim rules report.
        return clashes
    retracted = {(claim.engram.path, claim.place.line) for claim in beliefs.claims if claim.retraction}
    findings_at: dict[tuple[str, int], set[int]] = defaultdict(set)
    for number, finding in enumerate(finding for context in contexts for finding in _findings(context)):
        for location in finding.locations:
            findings_at[location.path, location.line].add(number)

    def is_claimed(clash: Any) -> bool:
        one, other = ((line.engram.path, line.line) for line in (clash.first, clash.second))
        return one in retracted or other in retracted or not findings_at[one].isdisjoint(findings_at[other])

    return [clash for clash in clashes if not is_claimed(clash)]


def _findings(context: Context) -> Iterator[Finding]:
    run, rule = context.run, context.choice.rule
    if not any(context.choice.applies(domain.profile) for domain in run.archive.domains):
        return
    if rule.code in run.finished:
        yield from (finding for finding in run.found if finding.code == rule.code)
    else:
        with suppress(Exception):  # A broken rule fails its own run, not V302's.
            yield from findings_of(rule(), context)
