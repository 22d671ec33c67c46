"""`engramlint hook`: what pre-commit runs. It tells a commit, a range and a full run apart."""

import argparse
import os
from dataclasses import replace
from pathlib import Path

from engramlint.archive.git import git_root
from engramlint.archive.layout import CONFIG_NAME
from engramlint.archive.patterns import Patterns
from engramlint.changes.comparison import without_models
from engramlint.changes.repository import Repository
from engramlint.cli import COULD_NOT_RUN, checking, output
from engramlint.cli.checking import Check, Spans
from engramlint.cli.progress import progress_display
from engramlint.engine.workspace import combine
from engramlint.terminal import say

COMMIT_BUDGET = 5.0


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="*", metavar="PATH", help="default: every archive in the repository")
    checking.configure(parser, f"stop scoring after this long (default: {COMMIT_BUDGET:g} on a commit)")
    parser.add_argument("--fix", action="store_true", help="only apply the fixes that need no judgment")
    parser.add_argument("--unsafe-fixes", action="store_true", help="with --fix: also those that guess")
    output.configure(parser)


def run(args: argparse.Namespace) -> int:
    destination = output.Output(args)
    since = os.environ.get("PRE_COMMIT_FROM_REF") or None
    # Git sets this variable for its own hooks; pre-commit says nothing of `--all-files`.
    is_commit = since is None and bool(os.environ.get("GIT_INDEX_FILE"))
    # Fixes go to the work tree, so that is where their range ends.
    tip = None if args.fix else os.environ.get("PRE_COMMIT_TO_REF") or None
    spans = checking.spans_for(staged=is_commit, since=since, tip=tip)
    if args.paths:
        checks = list(checking.open_checks(args.paths, spans, use_baseline=not args.no_baseline))
    else:
        checks = _every_archive(spans, use_baseline=not args.no_baseline)
    with progress_display() as progress:
        request = replace(checking.request_from(args, progress), download=False, models_optional=True)
        if is_commit and args.budget is None:
            request = replace(request, budget=COMMIT_BUDGET)
        if args.fix:
            reports = [check.fix(without_models(request), unsafe=args.unsafe_fixes) for check in checks]
        else:
            reports = [check.run(request)[1] for check in checks]
    # A repository whose notes all lie in archives of their own has nothing to say of its root.
    report = combine([r for r in reports if r.summary.files or r.findings or r.failures] or reports)
    if args.fix:
        output.say_remarks(report)
        return COULD_NOT_RUN if report.failures else 0
    status = destination.conclude(report)
    if status == 1 and is_commit:
        say("mend each, or answer it with `engramlint ack ID --note WHY`; then `git add` and commit again")
    return status


def _every_archive(spans: Spans, *, use_baseline: bool) -> list[Check]:
    """The archive here, and each below it with settings of its own that no outer one excludes."""
    here = Path.cwd().resolve()
    folders = [here]
    if git_root(here):
        span = spans(here)
        repository = span.repository if span else Repository(here)
        configs = (
            repository.top / path for path in repository.index.entries if path.endswith(f"/{CONFIG_NAME}")
        )
        folders += sorted(file.parent for file in configs if here in file.parent.parents and file.is_file())
    checks: list[Check] = []
    for folder in folders:
        outer = next(
            (n for n in reversed(range(len(checks))) if checks[n].workspace.root in folder.parents), None
        )
        if outer is not None:
            workspace = checks[outer].workspace
            inner, excluded = folder.relative_to(workspace.root).as_posix(), workspace.settings["exclude"]
            if Patterns(excluded).match_file(f"{inner}/{CONFIG_NAME}"):
                continue
            literal = "".join(f"\\{c}" if c in "\\*?[]" else c for c in inner)
            values = {**workspace.settings.values, "exclude": (*excluded, f"/{literal}/")}
            workspace = replace(workspace, settings=replace(workspace.settings, values=values))
            checks[outer] = replace(checks[outer], workspace=workspace)
        checks += checking.open_checks([str(folder)], spans, use_baseline=use_baseline)
    return checks
