"""`engramlint check`."""

import argparse
import sys
from dataclasses import replace

from engramlint.archive.limits import MAX_FILE_BYTES
from engramlint.archive.sources import Overlay
from engramlint.changes.baseline import Baseline
from engramlint.changes.matching import Identity
from engramlint.cli import COULD_NOT_RUN, checking, output
from engramlint.cli.checking import Check
from engramlint.cli.progress import progress_display
from engramlint.engine.context import Request
from engramlint.engine.workspace import combine, open_workspaces
from engramlint.errors import EngramlintError
from engramlint.terminal import plural, say


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="*", metavar="PATH", help="default: the current folder")
    checking.configure(parser, "stop scoring after this long, and report the rest as pending")
    parser.add_argument(
        "--download", action="store_true", help="with --budget: fetch a missing model, on top of that time"
    )
    scope = parser.add_argument_group("what to check").add_mutually_exclusive_group()
    scope.add_argument("--staged", action="store_true", help="the git index; report what is new against HEAD")
    scope.add_argument("--since", metavar="REV", help="report what is new since the merge base with REV")
    scope.add_argument("--stdin-filename", metavar="PATH", help="standard input, as if it were this file")
    scope.add_argument("--write-baseline", action="store_true", help="record today's findings as known")
    fixes = parser.add_argument_group("fixes")
    fixes.add_argument("--fix", action="store_true", help="apply the fixes that need no judgment")
    fixes.add_argument("--diff", action="store_true", help="show those fixes, and write nothing")
    fixes.add_argument(
        "--unsafe-fixes", action="store_true", help="with --fix or --diff: also those that guess"
    )
    output.configure(parser)


def run(args: argparse.Namespace) -> int:
    _refuse_conflicting_flags(args)
    destination = output.Output(args)
    if args.stdin_filename is not None:
        checks = [_check_of_stdin(args.stdin_filename, use_baseline=not args.no_baseline)]
    else:
        spans = checking.spans_for(staged=args.staged, since=args.since)
        checks = list(checking.open_checks(args.paths or ["."], spans, use_baseline=not args.no_baseline))
    with progress_display() as progress:
        request = replace(checking.request_from(args, progress), download_despite_budget=args.download)
        if args.write_baseline:
            return max(_write_baseline(check, request) for check in checks)
        if args.diff:
            return _show_fixes(checks, request, unsafe=args.unsafe_fixes)
        report = combine(
            check.fix(request, unsafe=args.unsafe_fixes) if args.fix else check.run(request)[1]
            for check in checks
        )
    if args.unsafe_fixes and not args.fix:
        report.notes.append("--unsafe-fixes changes nothing without --fix or --diff")
    return destination.conclude(report)


def _refuse_conflicting_flags(args: argparse.Namespace) -> None:
    if args.fix and not args.diff and args.stdin_filename is not None:
        raise EngramlintError("--fix cannot write to standard input; use --diff, or save the file first")
    if args.write_baseline and (args.fix or args.diff):
        raise EngramlintError("--write-baseline does not go with --fix or --diff; fix first, then write it")
    if args.output and (args.write_baseline or args.diff):
        raise EngramlintError("--output does not go with --write-baseline or --diff, which make no report")
    if args.stdin_filename is not None and args.paths not in ([], ["-"]):
        raise EngramlintError("--stdin-filename checks that one file; name no other path")
    if args.stdin_filename is None and "-" in args.paths:
        raise EngramlintError("to check standard input, say which file it is: --stdin-filename PATH")


def _check_of_stdin(name: str, *, use_baseline: bool) -> Check:
    workspace = open_workspaces([name], must_exist=False)[0]
    path = workspace.path_of(name)
    if (workspace.root / path).is_dir():
        raise EngramlintError(f"--stdin-filename must name a file, and `{name}` is a folder")
    buffer = sys.stdin.buffer.read(MAX_FILE_BYTES + 1)
    return Check(replace(workspace, source=Overlay(workspace.source, {path: buffer})), None, use_baseline)


def _show_fixes(checks: list[Check], request: Request, *, unsafe: bool) -> int:
    from engramlint.changes.comparison import without_models
    from engramlint.cli.editing import print_diff

    plans = [check.plan_fixes(without_models(request), unsafe=unsafe) for check in checks]
    changes = [change for change, _ in plans if change]
    for change in changes:
        print_diff(change)
    report = combine(report for _, report in plans)
    output.say_remarks(report)
    fixed, files = sum(len(change.fixed) for change in changes), sum(len(change.paths) for change in changes)
    say(
        f"--fix would mend {plural(fixed, 'finding')} in {plural(files, 'file')}"
        if changes
        else "nothing to fix"
    )
    return COULD_NOT_RUN if report.failures else int(bool(changes))


def _write_baseline(check: Check, request: Request) -> int:
    from engramlint.changes.comparison import active_codes
    from engramlint.changes.earlier import MODEL_RULES

    workspace = check.workspace
    baseline = Baseline.of(workspace)
    report = replace(check, use_baseline=False).run(request)[1]
    output.say_remarks(report)
    if report.failures:
        say(f"{baseline.path} was not written, as the check is incomplete")
        return COULD_NOT_RUN
    codes = active_codes(workspace, request) - set(MODEL_RULES if report.summary.pending else ())
    folders = tuple(f"{path}/" for path in workspace.paths)

    def was_checked(entry: Identity) -> bool:
        return entry.code in codes and (not folders or f"{entry.path}/".startswith(folders))

    count = baseline.write(report, was_checked)
    say(f"wrote {plural(count, 'known finding')} to {workspace.root / baseline.path}; commit it")
    return 0
