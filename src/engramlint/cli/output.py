"""Where a report goes, and the exit status that it stands for."""

import argparse
import io
import os
import sys
from pathlib import Path
from typing import NamedTuple

from engramlint.cli import COULD_NOT_RUN
from engramlint.engine.findings import SEVERITIES, Report
from engramlint.errors import EngramlintError
from engramlint.files import write_atomically
from engramlint.report import FORMATS, columns, render
from engramlint.report.summary import closing_line, statistics
from engramlint.terminal import say, wants_colour

_FOR_PEOPLE = ("full", "concise")
_FOR_LOGS = (*_FOR_PEOPLE, "github")
_BY_SUFFIX = {".json": "json", ".sarif": "sarif", ".sarif.json": "sarif", ".md": "markdown"}


class _Target(NamedTuple):
    format: str
    file: Path


def configure(parser: argparse.ArgumentParser) -> None:
    output = parser.add_argument_group("output")
    output.add_argument(
        "--format", choices=FORMATS, default="full", help="`full` (the default) shows the source lines"
    )
    output.add_argument(
        "--output",
        action="append",
        default=[],
        metavar="[FORMAT=]FILE",
        help="write a report to a file, beside the log; can be repeated",
    )
    output.add_argument(
        "--columns",
        choices=columns.UNITS,
        default=columns.CODE_POINTS,
        help="what `concise` counts: bytes for Vim, UTF-16 units for VS Code, or code points (the default)",
    )
    output.add_argument(
        "--sort",
        choices=("path", "priority"),
        default="path",
        help="by `path` (the default), or most urgent first",
    )
    output.add_argument("--statistics", action="store_true", help="count the findings by rule")
    output.add_argument(
        "--fail-on",
        choices=(*SEVERITIES, "never"),
        default="warning",
        help="exit with 1 from this severity up (default: warning)",
    )


class Output:
    """Made before the run, so that a wrong flag does not cost one."""

    def __init__(self, args: argparse.Namespace) -> None:
        self._args = args
        self._log_format: str = args.format
        self._targets = [self._target(text) for text in args.output]
        self._formats = {self._log_format, *(target.format for target in self._targets)}
        if args.columns != columns.CODE_POINTS and "concise" not in self._formats:
            raise EngramlintError("--columns applies only to `--format concise`")

    def _target(self, text: str) -> _Target:
        format_name, separator, file = text.partition("=")
        if not (separator and format_name in FORMATS):
            format_name, file = self._args.format, text
            if format_name in _FOR_LOGS:
                suffixes = [suffix for suffix in _BY_SUFFIX if text.lower().endswith(suffix)]
                format_name = _BY_SUFFIX[max(suffixes, key=len)] if suffixes else format_name
            else:
                self._log_format = "full"
        if not file or os.path.isdir(file):
            raise EngramlintError(f"`--output {text}` must name a file, such as `--output sarif=notes.sarif`")
        return _Target(format_name, Path(file))

    def conclude(self, report: Report) -> int:
        if self._args.sort == "priority":
            report.findings.sort(key=lambda finding: (-finding.priority, finding.code))
        if "json" in self._formats:
            from engramlint.answers.offers import with_answers

            report = with_answers(report)
        # Files first: a reader that closes the pipe early must not cost them.
        for target in self._targets:
            try:
                _write(target.file, self._render(report, target.format).encode(errors="backslashreplace"))
            except OSError as error:
                report.failures.append(f"{target.file} cannot be written: {error.strerror}")
        self._log(report)
        if report.failures:
            return COULD_NOT_RUN
        return int(self._args.fail_on != "never" and report.reaches(self._args.fail_on))

    def _render(self, report: Report, format_name: str, *, colour: bool = False) -> str:
        if format_name == "concise":
            report = columns.counted_in(report, self._args.columns)
        return render(report, format_name, colour=colour)

    def _log(self, report: Report) -> None:
        for_people = self._log_format in _FOR_PEOPLE
        if not for_people and isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
        if self._args.statistics:
            (sys.stdout if for_people else sys.stderr).write(statistics(report))
        if not (self._args.statistics and for_people):
            sys.stdout.write(self._render(report, self._log_format, colour=wants_colour(sys.stdout)))
        say_remarks(report)
        say(closing_line(report))


def say_remarks(report: Report) -> None:
    sys.stdout.flush()
    for line in (*report.notes, *(f"error: {failure}" for failure in report.failures)):
        say(line)


def _write(file: Path, content: bytes) -> None:
    # A pipe or a device must not be replaced, nor the file that the shell has put behind /dev/stdout.
    if (file.exists() and not file.is_file()) or os.path.abspath(file).startswith(("/dev/std", "/dev/fd/")):
        with file.open("ab") as stream:
            stream.write(content)
    else:
        write_atomically(file, content)
