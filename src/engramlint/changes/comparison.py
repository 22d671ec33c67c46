"""Checking an archive, and telling which findings a change brought."""

from dataclasses import replace

from engramlint.archive.archive import Archive
from engramlint.changes.earlier import MODEL_RULES, EarlierState
from engramlint.changes.matching import parts
from engramlint.changes.pending import PendingLines
from engramlint.changes.spans import Span
from engramlint.engine.context import Request
from engramlint.engine.findings import Finding, Report
from engramlint.engine.plugins import installed
from engramlint.engine.run import run_rules
from engramlint.engine.selection import choose
from engramlint.engine.workspace import Workspace
from engramlint.terminal import plural


def active_codes(workspace: Workspace, request: Request) -> set[str]:
    """The rules that a request can run."""
    choices = choose(installed().rules, workspace.settings, request.select, request.ignore)
    codes = {choice.rule.code for choice in choices if choice.enabled is not False}
    return codes - set(MODEL_RULES) if workspace.settings["evolve.contradictions"] == "off" else codes


def without_models(request: Request) -> Request:
    return replace(request, ignore=(*request.ignore, *(installed().rules.keys() & MODEL_RULES)))


def check_change(
    span: Span, workspace: Workspace, archive: Archive, request: Request
) -> tuple[Report, list[Finding]]:
    """A report of the new findings, and the old ones. No model runs on an earlier state."""
    active = active_codes(workspace, request)
    states = [EarlierState(span, base, workspace, archive) for base in span.bases]
    if states and "V301" in active:
        request = replace(request, ignore=(*request.ignore, "V301"))
    if "V302" in active:
        report = _check_new_lines(span, workspace, archive, request, states)
    else:
        report = run_rules(archive, workspace.settings, request, workspace.paths)
    if states and "V301" in active:
        report.notes.append("V301 is left out of a comparison; a plain `engramlint check` runs it")
    structural = [finding for finding in report if finding.code not in MODEL_RULES]
    old: dict[int, Finding] = {}
    for state in states:
        if len(old) < len(structural):
            new = set(map(id, state.new_among(structural, request)))
            old |= {id(finding): finding for finding in structural if id(finding) not in new}
    report.findings = [finding for finding in report if id(finding) not in old]
    if not states and report.findings:
        report.notes.append(
            "in a first commit all is new; `engramlint check --write-baseline` accepts it as known"
        )
    if old:
        report.notes.append(f"not reported: {plural(len(old), 'finding')} already in {span.label}")
    return report, list(old.values())


def _check_new_lines(
    span: Span, workspace: Workspace, archive: Archive, request: Request, states: list[EarlierState]
) -> Report:
    from engramlint.meaning import line_hashes

    committed = [line_hashes(state.archive, workspace.settings) for state in states]
    memory = None
    if span.is_commit:
        memory = PendingLines(
            span.repository, span.repository.prefix_of(archive.root), "".join(span.bases[:1])
        )
    remembered = memory.hashes if memory else set()
    known, *merged = [frozenset(lines) - remembered for lines in committed] or [frozenset[str]()]
    report = run_rules(archive, workspace.settings, replace(request, known_lines=known), workspace.paths)
    report.findings = [
        finding
        for finding in report
        if finding.code != "V302" or not any(lines.issuperset(parts(finding.evidence)) for lines in merged)
    ]
    if memory is None:
        return report
    waiting = report.pending_lines - known
    if remembered:
        saw_all = not workspace.paths and not report.failures
        # What this run did not see, such as the lines of another branch, waits on.
        waiting |= remembered - (line_hashes(archive, workspace.settings) if saw_all else set())
    try:
        memory.save(waiting)
    except OSError as error:
        report.notes.append(f"the pending lines cannot be remembered for the next commit: {error}")
    return report
