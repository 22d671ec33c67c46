"""An archive in an earlier commit, and which of today's findings it already had."""

from collections import Counter
from collections.abc import Callable, Hashable
from contextlib import suppress
from datetime import date
from functools import cached_property

from engramlint.archive.archive import Archive
from engramlint.archive.layout import MANIFEST_NAME
from engramlint.archive.limits import MAX_FILE_BYTES, Unreadable
from engramlint.archive.load import load_archive, with_other_notes
from engramlint.archive.names import outward
from engramlint.changes.matching import Identity, pair_off, parts, take_known, without_shrunk_groups
from engramlint.changes.renames import Renames
from engramlint.changes.repository import Tree
from engramlint.changes.snapshot import Snapshot
from engramlint.changes.spans import Span
from engramlint.engine.context import Request
from engramlint.engine.findings import Finding
from engramlint.engine.plugins import installed
from engramlint.engine.run import run_rules
from engramlint.engine.workspace import Workspace

MODEL_RULES = ("V301", "V302")


class EarlierState:
    """The archive in one commit, read under today's settings: changing those makes no finding new."""

    def __init__(self, span: Span, base: str, workspace: Workspace, later: Archive) -> None:
        self._span = span
        self._base = base
        self._workspace = workspace
        self._later = later

    @cached_property
    def _source(self) -> "_SeenAlike":
        return _SeenAlike(*self._span.earlier(self._base, self._later.root), self._later, self._span.tree)

    @cached_property
    def _edited(self) -> frozenset[str] | None:
        """The notes that the change edits, if it does nothing else to the archive."""
        paths = self._source.edited_files()
        if paths is None or not all(map(self._later.engram, paths)):
            return None
        return None if any(f"/{path}".endswith(f"/{MANIFEST_NAME}") for path in paths) else paths

    @cached_property
    def archive(self) -> Archive:
        if self._edited is not None:
            with suppress(Unreadable):
                return with_other_notes(self._later, self._source, self._edited)
        layout = self._workspace.settings.layout(self._workspace.paths)
        return load_archive(self._source, layout, like=self._later)

    def new_among(self, findings: list[Finding], request: Request) -> list[Finding]:
        if self._span.tree == self._span.repository.tree(self._base):
            return []
        rules, edited = installed().rules, self._edited
        # A rule that runs last builds on all the others.
        needs_all = any(rules[code].runs_last for code in rules.keys() & {f.code for f in findings})
        if needs_all or edited is None or not all(map(self._keeps_its_names, edited)):
            edited = None
        else:
            per_note = {code for code, rule in rules.items() if rule.per_note}
            findings = [f for f in findings if f.code not in per_note or f.location.path in edited]
        if not findings:
            return []
        codes = set(rules).difference(MODEL_RULES) if needs_all else {finding.code for finding in findings}
        return self._not_among(findings, self._findings(codes, request, edited))

    def _keeps_its_names(self, path: str) -> bool:
        before, after = self.archive.engram(path), self._later.engram(path)
        return before is not None and after is not None and outward(before) == outward(after)

    def _not_among(self, findings: list[Finding], known: list[Finding]) -> list[Finding]:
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
        groups = ((f.code, {renames.path(at.path) for at in f.locations}) for f in known if f.related)
        return without_shrunk_groups(take_known(findings, left), groups)

    def _findings(self, codes: set[str], request: Request, edited: frozenset[str] | None) -> list[Finding]:
        # Ignoring works by prefix, and must not take a needed rule along.
        ignore = [code for code in installed().rules if not any(needed.startswith(code) for needed in codes)]
        earlier = Request(request.select, (*request.ignore, *ignore), request.today, use_cache=False)
        return run_rules(self.archive, self._workspace.settings, earlier, edited=edited).findings


class _SeenAlike:
    """An earlier source that agrees with the later archive on all that is not in commits."""

    def __init__(self, source: Snapshot, renames: dict[str, str], later: Archive, tree: Tree | None) -> None:
        self.root = source.root
        self.renames = renames
        self._source = source
        self._later = later
        self._tree = tree

    def edited_files(self) -> frozenset[str] | None:
        return None if self._tree is None else self._source.edited_in(self._tree)

    def list_files(self, enters: Callable[[str], bool]) -> list[str]:
        """The work tree hides an ignored file even if it is tracked."""
        listed = set(self._later.files)
        return [p for p in self._source.list_files(enters) if p in listed or not self._later.exists(p)]

    def read(self, path: str, limit: int = MAX_FILE_BYTES) -> bytes:
        engram = self._later.engram(path)
        if engram and 0 < len(engram.content) <= limit and self._source.is_as_in(path, self._tree):
            return engram.content
        return self._source.read(path, limit)

    def exists(self, path: str) -> bool:
        return self._source.exists(path)

    def modified(self, path: str) -> date | None:
        return self._later.modified(self.renames.get(path, path))
