"""Running the rules over an archive."""

import os

from engramlint.archive.archive import Archive
from engramlint.archive.layout import CONFIG_NAME
from engramlint.archive.load import gc_paused
from engramlint.archive.patterns import Patterns
from engramlint.engine.acknowledgments import Acknowledgments
from engramlint.engine.context import Context, Request, Run
from engramlint.engine.findings import Finding, Report, Summary
from engramlint.engine.open_findings import sort_and_identify, unanswered
from engramlint.engine.plugins import Registry, installed
from engramlint.engine.replay import Outcome, Replay
from engramlint.engine.selection import Choice, choose
from engramlint.engine.settings import Settings
from engramlint.errors import EngramlintError

_WELL_LINKED = 3
_INNER_CONFIG = f"/{CONFIG_NAME}"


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
                open_findings += unanswered(run, choice, outcome)
        replay.save()
        sort_and_identify(open_findings)
        run.report.findings = list(filter(run.asks_for, open_findings))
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
            if Patterns(run.settings["exclude"]).match_file(path):
                continue
            folder = path.removesuffix(f"/{CONFIG_NAME}")
            notes.append(
                f"{path} was not applied, as it starts an archive of its own: check {folder} by name"
            )
