"""The steps that `check` and `hook` share: read, compare, apply the baseline, fix."""

import argparse
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from engramlint.answers import journal
from engramlint.archive.archive import Archive
from engramlint.archive.sources import Overlay, Source, WorkTree
from engramlint.changes.baseline import Baseline
from engramlint.cli import arguments
from engramlint.engine.context import Progress, Request
from engramlint.engine.findings import Finding, Report
from engramlint.engine.run import run_rules
from engramlint.engine.workspace import Workspace, open_workspaces
from engramlint.terminal import plural

if TYPE_CHECKING:
    from engramlint.answers.change import Change
    from engramlint.changes.spans import Span

Spans = Callable[[Path], "Span | None"]
"""The change to report on, for an archive's root."""


def configure(parser: argparse.ArgumentParser, budget_help: str) -> None:
    rules = parser.add_argument_group("rules")
    for flag, verb in (("--select", "run only"), ("--ignore", "do not run")):
        help_text = f"{verb} these: comma-separated codes, prefixes or names"
        rules.add_argument(
            flag, type=arguments.selectors, action="extend", default=[], metavar="RULES", help=help_text
        )
    arguments.add_today(parser)
    parser.add_argument("--budget", type=arguments.seconds, metavar="SECONDS", help=budget_help)
    parser.add_argument(
        "--no-cache", action="store_true", help="neither read nor write parse and score caches"
    )
    parser.add_argument("--no-baseline", action="store_true", help="also report what the baseline lists")


def request_from(args: argparse.Namespace, progress: Progress) -> Request:
    return Request(
        tuple(args.select), tuple(args.ignore), args.today, args.budget, not args.no_cache, progress=progress
    )


def spans_for(*, staged: bool = False, since: str | None = None, tip: str | None = None) -> Spans:
    """Archives in one repository share a span, so that git is asked once."""
    if not staged and since is None:
        return lambda root: None
    from engramlint.changes.repository import Repository
    from engramlint.changes.spans import Span

    @cache
    def in_repository(top: Path) -> Span:
        return Span.staged(Repository(top)) if since is None else Span.since(Repository(top), since, tip)

    return lambda root: in_repository(Repository(root).top)


@dataclass(frozen=True)
class Check:
    workspace: Workspace
    span: "Span | None" = None
    use_baseline: bool = True

    def run(self, request: Request) -> tuple[Archive, Report]:
        workspace = self.workspace
        baseline = Baseline.of(workspace) if self.use_baseline else None
        archive = workspace.load(use_cache=request.use_cache)
        _leave_to_the_collector(archive)
        old: list[Finding] = []
        if self.span:
            from engramlint.changes.comparison import check_change

            report, old = check_change(self.span, workspace, archive, request)
        else:
            report = run_rules(archive, workspace.settings, request, workspace.paths)
        if baseline:
            baseline.apply(report, old)
        return archive, report

    def plan_fixes(self, request: Request, *, unsafe: bool) -> "tuple[Change, Report]":
        from engramlint.answers.fixes import plan_fixes

        archive, report = self.run(request)
        change = plan_fixes(archive, report, unsafe=unsafe, today=request.today)
        report.notes += change.notes
        return change, report

    def fix(self, request: Request, *, unsafe: bool) -> Report:
        """What is left after the fixes."""
        change, report = self.plan_fixes(request, unsafe=unsafe)
        if not change:
            return report
        change.apply()
        # Laid over the source, as the index does not have them yet.
        fixed = Overlay(self.workspace.source, {draft.path: draft.content for draft in change.edited})
        _, report = replace(self, workspace=replace(self.workspace, source=fixed)).run(request)
        advice = "; `git add` that to commit it" if self.span and self.span.is_commit else ""
        done = f"fixed {plural(len(change.fixed), 'finding')} in {plural(len(change.paths), 'file')}{advice}"
        report.notes += [*change.notes, done]
        return report


def _leave_to_the_collector(archive: Archive) -> None:
    """Freeing a large archive is a twentieth of a cached run. In a cycle, it goes with the process."""
    vars(archive)["itself"] = archive


def open_checks(paths: Iterable[str], spans: Spans, *, use_baseline: bool) -> Iterator[Check]:
    def source_of(root: Path, wanted: tuple[str, ...]) -> Source:
        journal.recover(root)
        span = spans(root)
        return span.source(root, wanted) if span else WorkTree(root, wanted)

    for workspace in open_workspaces(paths, source_of=source_of):
        yield Check(workspace, spans(workspace.root), use_baseline)
