"""`engramlint scan`."""

import argparse
import sys
from contextlib import nullcontext, redirect_stdout
from dataclasses import asdict

from engramlint.cli import COULD_NOT_RUN, arguments
from engramlint.cli.progress import progress_display
from engramlint.engine.context import Request
from engramlint.engine.workspace import open_workspace
from engramlint.errors import EngramlintError
from engramlint.report.json_format import dumps
from engramlint.scanning import background
from engramlint.scanning.once import scan
from engramlint.scanning.outcome import Outcome
from engramlint.scanning.watch import SECONDS_OF_A_TURN, watch
from engramlint.terminal import say


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("path", nargs="?", default=".", metavar="PATH", help="scan the archive around this")
    parser.add_argument("--watch", action="store_true", help="keep running, and scan after each change")
    parser.add_argument("--detach", action="store_true", help="return at once, and go on in the background")
    arguments.add_budget(parser)
    arguments.add_today(parser)
    parser.set_defaults(today=None)  # A watcher outlives the day.
    arguments.add_data_format(parser)
    # What the processes that a scan starts are called with.
    parser.add_argument("--detached", action="store_true", help=argparse.SUPPRESS)
    parser.add_argument("--turn", action="store_true", help=argparse.SUPPRESS)


def run(args: argparse.Namespace) -> int:
    if args.format == "json" and (args.watch or args.detach):
        raise EngramlintError("--format json does not go with --watch or --detach; ask `engramlint status`")
    if args.watch and args.budget is not None:
        raise EngramlintError("--budget does not go with --watch, which goes on until all is scored")
    if args.turn:
        try:
            return _conclude(args, _scan(args))
        except (EngramlintError, OSError) as error:
            return _conclude(args, Outcome(failures=[str(error)]))
    root = open_workspace(args.path).root
    passed_on = [*([f"--today={args.today}"] if args.today else []), "--", args.path]
    if args.detach:
        if args.watch and background.watcher_of(root):
            raise background.already_watched(root)
        flags = ["--watch"] * args.watch + [f"--budget={args.budget}"] * (args.budget is not None)
        process = background.detach(root, ["--detached", *flags, *passed_on])
        say(f"scanning in the background as process {process}; its log is {background.log_file(root)}")
        return 0
    if args.watch or args.detached:
        background.lower_priority()
    if args.watch:
        watch(root, [f"--budget={SECONDS_OF_A_TURN}", *passed_on])
    with background.place_in_queue(root) if args.detached else nullcontext(True) as is_needed:
        return _conclude(args, _scan(args)) if is_needed else 0


def _scan(args: argparse.Namespace) -> Outcome:
    # What a plugin prints must not get into the JSON.
    with redirect_stdout(sys.stderr), progress_display() as progress:
        request = Request(
            today=args.today or Request().today,
            budget=args.budget,
            download_despite_budget=args.turn or args.detached,  # Nobody waits for these.
            progress=progress,
        )
        return scan(args.path, request, watching=args.turn)


def _conclude(args: argparse.Namespace, outcome: Outcome) -> int:
    if args.format == "json":
        print(dumps(asdict(outcome)))
    if not args.turn:
        for line in (*outcome.remarks, outcome.closing_line):
            say(line)
    return COULD_NOT_RUN if outcome.failures else 0
