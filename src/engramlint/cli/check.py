"""`engramlint check`."""

import argparse
import sys

from engramlint.cli import COULD_NOT_RUN, arguments
from engramlint.cli.progress import progress_display
from engramlint.engine.context import Request
from engramlint.engine.findings import SEVERITIES, Report
from engramlint.engine.workspace import combine, open_workspaces
from engramlint.report import FORMATS, render
from engramlint.report.summary import closing_line, statistics
from engramlint.terminal import say, wants_colour


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="*", default=["."], metavar="PATH", help="default: the current folder")
    rules = parser.add_argument_group("rules")
    for flag, verb in (("--select", "run only"), ("--ignore", "do not run")):
        help_text = f"{verb} these: comma-separated codes, prefixes or names"
        rules.add_argument(
            flag, type=arguments.selectors, action="extend", default=[], metavar="RULES", help=help_text
        )
    arguments.add_today(parser)
    parser.add_argument(
        "--budget", type=arguments.seconds, metavar="SECONDS", help="stop scoring after this long"
    )
    parser.add_argument(
        "--no-cache", action="store_true", help="neither read nor write parse and score caches"
    )
    output = parser.add_argument_group("output")
    output.add_argument("--format", choices=FORMATS, default="full")
    output.add_argument("--sort", choices=("path", "priority"), default="path")
    output.add_argument("--statistics", action="store_true", help="count the findings by rule")
    output.add_argument(
        "--fail-on",
        choices=(*SEVERITIES, "never"),
        default="warning",
        help="exit with 1 from this severity up",
    )


def run(args: argparse.Namespace) -> int:
    with progress_display() as progress:
        request = Request(
            tuple(args.select),
            tuple(args.ignore),
            args.today,
            args.budget,
            not args.no_cache,
            progress=progress,
        )
        report = combine(workspace.check(request) for workspace in open_workspaces(args.paths))
    if args.sort == "priority":
        report.findings.sort(key=lambda finding: (-finding.priority, finding.code))
    _print(report, args)
    if report.failures:
        return COULD_NOT_RUN
    return int(args.fail_on != "never" and report.reaches(args.fail_on))


def _print(report: Report, args: argparse.Namespace) -> None:
    for_people = args.format in ("full", "concise")
    if args.statistics:
        (sys.stdout if for_people else sys.stderr).write(statistics(report))
    if not (args.statistics and for_people):
        sys.stdout.write(render(report, args.format, colour=wants_colour(sys.stdout)))
    sys.stdout.flush()
    for line in (*report.notes, *(f"error: {failure}" for failure in report.failures), closing_line(report)):
        say(line)
