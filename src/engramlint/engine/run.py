"""Running the rules over an archive."""

import hashlib
import math
import os
from collections import Counter
from operator import attrgetter

from engramlint.archive.archive import Archive
from engramlint.archive.engram import Engram
from engramlint.archive.layout import CONFIG_NAME
from engramlint.archive.load import gc_paused
from engramlint.archive.sources import ignore_patterns
from engramlint.engine.acknowledgments import Acknowledgments
from engramlint.engine.context import Context, Request, Run
from engramlint.engine.findings import Finding, Report, Summary, changed
from engramlint.engine.plugins import Registry, installed
from engramlint.engine.replay import Outcome, Replay
from engramlint.engine.selection import Choice, choose
from engramlint.engine.settings import Settings
from engramlint.errors import EngramlintError

_ID_LENGTH = 8
_WELL_LINKED = 3
_INNER_CONFIG = f"/{CONFIG_NAME}"
_ORDER = attrgetter("location.path", "location.line", "location.column", "code", "evidence")


def start_run(archive: Archive, settings: Settings, request: Request, paths: tuple[str, ...] = ()) -> Run:
    report = Report(archive.root, summary=Summary(files=len(archive.engrams)))
    return Run(archive, settings, request, paths, report, Acknowledgments(archive))


def run_rules(
    archive: Archive,
    settings: Settings,
    request: Request,
    paths: tuple[str, ...] = (),
    registry: Registry | None = None,
    *,
    edited: frozenset[str] | None = None,
) -> Report:
    """With `edited`, rules that go note by note see only those notes, and rank nothing by its links."""
    registry = registry or installed()
    run = start_run(archive, settings, request, paths)
    run.rules = registry.rules
    run.report.failures += registry.failures
    _note_what_was_not_read(run)
    open_findings: list[Finding] = []
    with gc_paused():
        replay = Replay(run)
        for choice in choose(registry.rules, settings, request.select, request.ignore):
            if any(choice.applies(domain.profile) for domain in archive.domains):
                if edited is not None and choice.rule.per_note:
                    outcome = _checked(run, choice, edited)
                else:
                    outcome = _outcome(run, choice, replay)
                _record(run, choice, outcome)
                open_findings += _unanswered(run, choice, outcome)
        replay.save()
        open_findings.sort(key=_ORDER)
        _give_ids(open_findings)
        run.report.findings = [finding for finding in open_findings if _is_asked_for(run, finding)]
    return run.report


def _outcome(run: Run, choice: Choice, replay: Replay) -> Outcome:
    outcome = replay.get(choice)
    if outcome is None:
        failures = len(run.report.failures)
        replay.recall_links(choice)
        kept, unchecked = replay.note_by_note(choice)
        fresh = _checked(run, choice, unchecked)
        findings = kept + fresh.findings
        outcome = fresh._replace(findings=findings, well_linked=_well_linked(run.archive, findings))
        if len(run.report.failures) == failures:
            replay.put(choice, outcome, unchecked)
    return outcome


def _well_linked(archive: Archive, findings: list[Finding]) -> frozenset[str]:
    carriers = filter(None, map(archive.engram, {finding.location.path for finding in findings}))
    return frozenset(e.path for e in carriers if len(archive.inbound(e)) >= _WELL_LINKED)


def _record(run: Run, choice: Choice, outcome: Outcome) -> None:
    for note in outcome.notes:
        run.note(note)
    if outcome.is_complete:
        run.finished[choice.rule.code] = choice
    run.found += outcome.findings


def _checked(run: Run, choice: Choice, only: frozenset[str] | None) -> Outcome:
    context, rule = Context(run, choice), choice.rule
    if only is not None:
        context.engrams = [engram for engram in context.engrams if engram.path in only]
    findings: list[Finding] = []
    is_complete = False
    try:
        for finding in rule().check(context):
            if not isinstance(finding, Finding):
                raise TypeError(f"`check` gave {finding!r}, which is not a Finding")
            findings.append(finding)
    except EngramlintError as error:
        run.report.failures.append(f"{rule.code} cannot run: {error}")
    except Exception as error:
        if os.environ.get("ENGRAMLINT_DEBUG"):
            import traceback

            traceback.print_exc()
        run.report.failures.append(
            f"{rule.code} {rule.name} ({rule.__module__}) crashed: {type(error).__name__}: {error}; "
            f"report it with ENGRAMLINT_DEBUG=1, and meanwhile use --ignore {rule.code}"
        )
    else:
        is_complete = context.is_complete
    return Outcome(findings, context.notes, is_complete, frozenset())


def _unanswered(run: Run, choice: Choice, outcome: Outcome) -> list[Finding]:
    unanswered = []
    for finding in outcome.findings:
        engram = run.archive.engram(finding.location.path)
        if engram and (engram.acknowledgments or engram.ignores) and _is_answered(run, finding, engram):
            run.report.summary.acknowledged += _is_asked_for(run, finding)
        else:
            unanswered.append((finding, engram))
    return [_completed(run, choice, finding, engram, outcome) for finding, engram in unanswered]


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


def _give_ids(findings: list[Finding]) -> None:
    """In place: these are the copies that `_completed` made."""
    repeats: dict[tuple[str, str, str], int] = {}
    digests = []
    for finding in findings:
        key = (finding.code, finding.location.path, finding.evidence)
        repeats[key] = number = repeats.get(key, -1) + 1
        digests.append(hashlib.sha256(ascii((*key, number)).encode()).hexdigest())
    short = Counter(digest[:_ID_LENGTH] for digest in digests)
    for finding, digest in zip(findings, digests, strict=True):
        vars(finding)["id"] = digest[: _ID_LENGTH if short[digest[:_ID_LENGTH]] == 1 else 2 * _ID_LENGTH]


def _is_asked_for(run: Run, finding: Finding) -> bool:
    return not run.paths or any(run.covers(location.path) for location in finding.locations)


def _note_what_was_not_read(run: Run) -> None:
    archive, notes = run.archive, run.report.notes
    if not any(run.covers(engram.path) for engram in archive.engrams):
        where = ", ".join(run.paths) or str(archive.root)
        notes.append(f"no notes were checked: {where} holds no Markdown note that is not excluded or ignored")
    notes += [f"{path} was not read: {reason}" for path, reason in archive.remarks if run.covers(path)]
    for domain in archive.domains:
        if domain.folder and not archive.exists(domain.folder[:-1]):
            notes.append(f"`domains` lists {domain.folder}, which does not exist")
    for path in archive.files:
        if path.endswith(_INNER_CONFIG) and run.covers(path):
            if ignore_patterns(run.settings["exclude"]).match_file(path):
                continue
            folder = path.removesuffix(f"/{CONFIG_NAME}")
            notes.append(
                f"{path} was not applied, as it starts an archive of its own: check {folder} by name"
            )
