"""Checking an archive, and telling which findings a change brought."""

from collections import Counter
from collections.abc import Callable, Hashable
from dataclasses import replace
from datetime import date
from functools import cached_property

from engramlint.archive.archive import Archive
from engramlint.archive.limits import MAX_FILE_BYTES
from engramlint.archive.load import load_archive
from engramlint.archive.sources import Source
from engramlint.changes.matching import Identity, pair_off, parts, take_known
from engramlint.changes.pending import PendingLines
from engramlint.changes.renames import Renames
from engramlint.changes.spans import Span
from engramlint.engine.context import Request
from engramlint.engine.findings import Finding, Report
from engramlint.engine.plugins import installed
from engramlint.engine.run import run_rules
from engramlint.engine.selection import choose
from engramlint.engine.workspace import Workspace
from engramlint.terminal import plural

MODEL_RULES = ("V301", "V302")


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
    states = [_EarlierState(span, base, workspace, archive) for base in span.bases]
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
    if old:
        report.notes.append(f"not reported: {plural(len(old), 'finding')} already in {span.label}")
    return report, list(old.values())


def _check_new_lines(
    span: Span, workspace: Workspace, archive: Archive, request: Request, states: "list[_EarlierState]"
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


class _EarlierState:
    """The archive in one commit, read under today's settings: changing those makes no finding new."""

    def __init__(self, span: Span, base: str, workspace: Workspace, later: Archive) -> None:
        self._span = span
        self._base = base
        self._workspace = workspace
        self._later = later

    @cached_property
    def _source(self) -> "_SeenAlike":
        return _SeenAlike(*self._span.earlier(self._base, self._later.root), self._later)

    @cached_property
    def archive(self) -> Archive:
        layout = self._workspace.settings.layout(self._workspace.paths)
        return load_archive(self._source, layout, like=self._later)

    def new_among(self, findings: list[Finding], request: Request) -> list[Finding]:
        if self._span.tree == self._span.repository.tree(self._base):
            return []
        known = self._findings({finding.code for finding in findings}, request)
        renames = Renames(self.archive, self._later, self._source.renames)

        def place(finding: Finding, is_known: bool) -> str:
            return renames.path(finding.path) if is_known else finding.path

        def evidence(finding: Finding, is_known: bool) -> Hashable:
            # Which of several notes carries a finding can change with their names.
            paths = frozenset(renames.path(at.path) if is_known else at.path for at in finding.locations)
            text = renames.evidence(finding.evidence) if is_known else finding.evidence
            return finding.code, paths, tuple(sorted(parts(text)))

        moved = set(renames.paths.values())

        def wording(finding: Finding, is_known: bool) -> Hashable:
            # Evidence can depend on where its file lies, as a relative link's does.
            path, at = place(finding, is_known), finding.location
            marked = at.source[0][at.column - 1 : at.end_column - 1] if at.source else ""
            return (finding.code, path, marked) if path in moved else id(finding)

        keys: tuple[Callable[[Finding, bool], Hashable], ...] = (
            # By the line first, so that of two like findings the one on the new line is shown.
            lambda f, is_known: (f.code, place(f, is_known), f.evidence, f.quote),
            lambda f, is_known: (f.code, place(f, is_known), f.evidence),
            evidence,
            wording,
        )
        for key in keys:
            findings, known = pair_off(findings, known, key)
        left = Counter(Identity(place(f, True), f.code, renames.evidence(f.evidence)) for f in known)
        return take_known(findings, left)

    def _findings(self, codes: set[str], request: Request) -> list[Finding]:
        rules = installed().rules
        # A rule that runs last builds on all the others.
        needs_all = any(rules[code].runs_last for code in codes if code in rules)
        unneeded = [code for code in rules if code in MODEL_RULES or not (needs_all or code in codes)]
        # Ignoring works by prefix, and must not take a needed rule along.
        ignore = [code for code in unneeded if not any(needed.startswith(code) for needed in codes)]
        earlier = Request(request.select, (*request.ignore, *ignore), request.today, use_cache=False)
        return run_rules(self.archive, self._workspace.settings, earlier).findings


class _SeenAlike:
    """An earlier source that agrees with the later archive on all that is not in commits."""

    def __init__(self, source: Source, renames: dict[str, str], later: Archive) -> None:
        self.root = source.root
        self.renames = renames
        self._source = source
        self._later = later

    def list_files(self, enters: Callable[[str], bool]) -> list[str]:
        """The work tree hides an ignored file even if it is tracked."""
        listed = set(self._later.files)
        return [p for p in self._source.list_files(enters) if p in listed or not self._later.exists(p)]

    def read(self, path: str, limit: int = MAX_FILE_BYTES) -> bytes:
        return self._source.read(path, limit)

    def exists(self, path: str) -> bool:
        return self._source.exists(path)

    def modified(self, path: str) -> date | None:
        return self._later.modified(self.renames.get(path, path))
