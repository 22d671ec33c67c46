"""Running the rules over an archive."""

import hashlib
import math
import os
import traceback
from collections import Counter
from dataclasses import replace

from engramlint.archive.archive import Archive
from engramlint.archive.engram import Engram
from engramlint.archive.layout import CONFIG_NAME
from engramlint.archive.load import gc_paused
from engramlint.archive.sources import ignore_patterns
from engramlint.engine.acknowledgments import Acknowledgments
from engramlint.engine.context import Context, Request, Run
from engramlint.engine.findings import Finding, Report, Summary
from engramlint.engine.plugins import Registry, installed
from engramlint.engine.selection import Choice, choose
from engramlint.engine.settings import Settings
from engramlint.errors import EngramlintError

_ID_LENGTH = 8


def start_run(archive: Archive, settings: Settings, request: Request, paths: tuple[str, ...] = ()) -> Run:
    report = Report(archive.root, summary=Summary(files=len(archive.engrams)))
    return Run(archive, settings, request, paths, report, Acknowledgments(archive))


def run_rules(
    archive: Archive,
    settings: Settings,
    request: Request,
    paths: tuple[str, ...] = (),
    registry: Registry | None = None,
) -> Report:
    registry = registry or installed()
    run = start_run(archive, settings, request, paths)
    run.rules = registry.rules
    run.report.failures += registry.failures
    _note_what_was_not_read(run)
    open_findings: list[Finding] = []
    with gc_paused():
        for choice in choose(registry.rules, settings, request.select, request.ignore):
            if any(choice.applies(domain.profile) for domain in archive.domains):
                open_findings += _unanswered(run, choice, _findings_of(run, choice))
        open_findings.sort(key=lambda f: (f.path, f.line, f.column, f.code, f.evidence))
        identified = _with_ids(open_findings)
    run.report.findings = [finding for finding in identified if _is_asked_for(run, finding)]
    return run.report


def _findings_of(run: Run, choice: Choice) -> list[Finding]:
    context, rule = Context(run, choice), choice.rule
    findings: list[Finding] = []
    try:
        for finding in rule().check(context):
            if not isinstance(finding, Finding):
                raise TypeError(f"`check` gave {finding!r}, which is not a Finding")
            findings.append(finding)
    except EngramlintError as error:
        run.report.failures.append(f"{rule.code} cannot run: {error}")
    except Exception as error:
        if os.environ.get("ENGRAMLINT_DEBUG"):
            traceback.print_exc()
        run.report.failures.append(
            f"{rule.code} {rule.name} ({rule.__module__}) crashed: {type(error).__name__}: {error}; "
            f"report it with ENGRAMLINT_DEBUG=1, and meanwhile use --ignore {rule.code}"
        )
    else:
        if context.is_complete:
            run.finished[rule.code] = choice
    run.found += findings
    return findings


def _unanswered(run: Run, choice: Choice, findings: list[Finding]) -> list[Finding]:
    unanswered = []
    for finding in findings:
        engram = run.archive.engram(finding.path)
        if engram and _is_answered(run, finding, engram):
            run.report.summary.acknowledged += _is_asked_for(run, finding)
        else:
            unanswered.append((finding, engram))
    return [_completed(run, choice, finding, engram) for finding, engram in unanswered]


def _is_answered(run: Run, finding: Finding, engram: Engram) -> bool:
    if finding.scope is not None and run.acknowledgments.covers(finding.code, finding.scope, engram):
        return True
    lines = (finding.line, finding.location.end_line)
    return engram.ignores_line(finding.code, *lines) or engram.ignores_line(finding.name, *lines)


def _completed(run: Run, choice: Choice, finding: Finding, engram: Engram | None) -> Finding:
    priority, data, hint = choice.rule.priority, finding.data, finding.hint
    if engram:
        priority += min(10, max(0, math.floor(engram.salience + 0.5)))
        priority += 5 * (len(run.archive.inbound(engram)) >= 3) + 8 * engram.author.lower().startswith(
            "human:"
        )
        stale = run.acknowledgments.stale(finding.code, engram) if finding.scope is not None else None
        if stale:
            data = {**data, "stale_acknowledgment": {"line": stale.line, "note": stale.note}}
            reason = f' ("{stale.note}")' if stale.note else ""
            hint = f"{hint}; the acknowledgment on line {stale.line}{reason} is stale".removeprefix("; ")
    return replace(
        finding,
        severity=choice.severity or finding.severity,
        priority=min(100, priority),
        data=data,
        hint=hint,
    )


def _with_ids(findings: list[Finding]) -> list[Finding]:
    repeats: Counter[tuple[str, str, str]] = Counter()
    digests = []
    for finding in findings:
        key = (finding.code, finding.path, finding.evidence)
        digests.append(hashlib.sha256(ascii((*key, repeats[key])).encode()).hexdigest())
        repeats[key] += 1
    short = Counter(digest[:_ID_LENGTH] for digest in digests)
    return [
        replace(finding, id=digest[: _ID_LENGTH if short[digest[:_ID_LENGTH]] == 1 else 2 * _ID_LENGTH])
        for finding, digest in zip(findings, digests, strict=True)
    ]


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
        if path.endswith(f"/{CONFIG_NAME}") and run.covers(path):
            if ignore_patterns(run.settings["exclude"]).match_file(path):
                continue
            folder = path.removesuffix(f"/{CONFIG_NAME}")
            notes.append(
                f"{path} was not applied, as it starts an archive of its own: check {folder} by name"
            )
