"""`engramlint review`: the open questions one by one, highest priority first."""

import argparse
import shutil
import sys
from contextlib import chdir, suppress
from dataclasses import replace

from engramlint.answers import journal, offers
from engramlint.answers.questions import question
from engramlint.archive.archive import Archive
from engramlint.archive.limits import Unreadable
from engramlint.cli import COULD_NOT_RUN, arguments, editing, main
from engramlint.cli.keyboard import ENTER, open_in_editor, read_key
from engramlint.cli.progress import progress_display
from engramlint.engine.context import Request
from engramlint.engine.findings import Answer, Finding, Report
from engramlint.engine.run import run_rules
from engramlint.engine.workspace import Workspace, open_workspaces
from engramlint.errors import EngramlintError
from engramlint.terminal import plural, printable, say, wants_colour

_ACTIONS = {
    "ack": ("a", "acknowledge"),
    "drop": ("d", "drop a line"),
    "supersede": ("s", "supersede"),
    "retire": ("r", "retire"),
    "check": ("f", "fix"),
    "resolve": ("k", "keep or retract a claim"),
}
_PROMPTS = {
    offers.NOTE: "why? ",
    offers.DATE: "the last day on which it held (YYYY-MM-DD): ",
    offers.SUCCESSOR: "the successor's path, from the archive's root: ",
}
_STYLES = {"title": "1", "place": "34", "marked": "1;33", "context": "2"}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="*", default=["."], metavar="PATH", help="default: the current folder")
    for flag, verb in (("--select", "ask only"), ("--ignore", "do not ask")):
        help_text = f"{verb} these: comma-separated codes, prefixes or names"
        parser.add_argument(
            flag, type=arguments.selectors, action="extend", default=[], metavar="RULES", help=help_text
        )
    parser.add_argument(
        "--budget", type=arguments.seconds, metavar="SECONDS", help="stop scoring after this long"
    )
    editing.add_author(parser)
    editing.add_dry_run(parser)
    arguments.add_today(parser)


def run(args: argparse.Namespace) -> int:
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise EngramlintError("`review` needs a terminal; in a script, use `engramlint check --format json`")
    session = _Session(args)
    with suppress(EOFError):
        for workspace in open_workspaces(args.paths):
            # The answers' paths start at the archive's root.
            with chdir(workspace.root):
                session.walk(workspace)
    print()
    say(f"{session.answered} answered, {plural(session.still_open, 'question')} still open")
    return COULD_NOT_RUN if session.failed else 0


class _Session:
    def __init__(self, args: argparse.Namespace) -> None:
        self._args = args
        self._said: set[str] = set()
        self._counts: list[int] = []
        self.answered = 0
        self.failed = False

    @property
    def still_open(self) -> int:
        return sum(self._counts)

    def walk(self, workspace: Workspace) -> None:
        passed: set[str] = set()
        self._counts.append(0)
        archive, report = self._check(workspace)
        while waiting := [finding for finding in report if finding.id not in passed]:
            finding = min(waiting, key=lambda finding: (-finding.priority, finding.code))
            self._show(archive, finding, len(waiting))
            outcome = self._ask(archive, finding)
            if outcome in ("skipped", "answered"):
                passed.add(finding.id)
            if outcome in ("answered", "edited") and not self._args.dry_run:
                archive, report = self._check(workspace)
                self.answered += all(other.id != finding.id for other in report)

    def _check(self, workspace: Workspace) -> tuple[Archive, Report]:
        args = self._args
        journal.recover(workspace.root)
        archive = workspace.load()
        request = Request(tuple(args.select), tuple(args.ignore), args.today, args.budget)
        with progress_display() as progress:
            report = run_rules(
                archive, workspace.settings, replace(request, progress=progress), workspace.paths
            )
        for line in (*report.notes, *(f"error: {failure}" for failure in report.failures)):
            if line not in self._said:
                self._said.add(line)
                say(line)
        self.failed |= bool(report.failures)
        self._counts[-1] = len(report)
        return archive, report

    def _show(self, archive: Archive, finding: Finding, waiting: int) -> None:
        width, colour = max(40, shutil.get_terminal_size().columns - 1), wants_colour(sys.stdout)
        print("\n" + f"--- {waiting} to go, id {finding.id} ".ljust(width, "-"))
        for row, role in question(archive, finding, width):
            print(f"\x1b[{_STYLES[role]}m{row}\x1b[0m" if colour and role else row)

    def _ask(self, archive: Archive, finding: Finding) -> str:
        """`answered`, `edited`, `skipped`, or empty to ask again."""
        answers = [answer for answer in offers.answers_to(finding) if answer.arguments[0] in _ACTIONS]
        actions = dict(_ACTIONS[answer.arguments[0]] for answer in answers)
        has_favourite = offers.favours_first(finding)
        if not has_favourite:
            print("nothing is suggested: only you can say what is true")
        elif answers and (len(answers) > 1 or answers[0].arguments[0] != "ack"):
            key, action = _ACTIONS[answers[0].arguments[0]]
            print(printable(f"suggested: [{key}] {action}: {answers[0].description}"))
        menu = actions | {"e": "edit", "n": "skip", "q": "quit"}
        while (
            key := read_key("  ".join(f"[{key}] {action}" for key, action in menu.items()) + " > ")
        ) not in menu:
            pass
        if key == "q":
            raise EOFError
        if key == "n":
            return "skipped"
        if key == "e":
            return self._edit(archive, finding)
        fitting = [answer for answer in answers if _ACTIONS[answer.arguments[0]][0] == key]
        index = _pick([answer.description for answer in fitting], enter_picks=has_favourite)
        return "" if index is None else self._give(archive, finding, fitting[index])

    def _edit(self, archive: Archive, finding: Finding) -> str:
        index = _pick([f"{location.path}:{location.line}" for location in finding.locations])
        if index is None:
            return ""
        location = finding.locations[index]
        try:
            if not (archive.root / location.path).resolve().is_relative_to(archive.root):
                raise EngramlintError(f"{location.path} is a link that leaves the archive")
            open_in_editor(archive.root / location.path, location.line)
        except EngramlintError as error:
            say(f"error: {error}")
        return "edited"

    def _give(self, archive: Archive, finding: Finding, answer: Answer) -> str:
        command = list(answer.arguments)
        for index, word in enumerate(command):
            if word in _PROMPTS:
                typed = input(_PROMPTS[word]).strip()
                if not typed and (word != offers.NOTE or finding.code == "V302"):
                    return ""
                # Joined to its flag, so that text that starts with a dash stays a value.
                command[index - 1 : index + 1] = ["", f"{command[index - 1]}={typed}"]
        for engram in filter(None, (archive.engram(location.path) for location in finding.locations)):
            with suppress(Unreadable):
                if archive.read(engram.path) != engram.content:
                    say(f"{engram.path} changed while you were reading, so nothing was written")
                    return "edited"
        with suppress(SystemExit):
            if main([*filter(None, command), *self._flags(command[0])]) != COULD_NOT_RUN:
                return "answered"
        return ""

    def _flags(self, command: str) -> list[str]:
        args = self._args
        flags = [f"--today={args.today}"]
        if command == "check":
            return [*flags, "--format=concise", *(["--diff"] if args.dry_run else [])]
        if args.author:
            flags.append(f"--{'by' if command == 'resolve' else 'author'}={args.author}")
        return [*flags, *(["--dry-run"] if args.dry_run else ["--learn"] if command == "resolve" else [])]


def _pick(choices: list[str], *, enter_picks: bool = True) -> int | None:
    if len(choices) == 1:
        return 0
    for number, choice in enumerate(choices[:9], 1):
        print(printable(f"  [{number}] {choice}"))
    key = read_key(f"which? ({'Enter takes the first, ' * enter_picks}another key goes back) > ")
    key = "1" if key == ENTER and enter_picks else key
    return next((n for n in range(len(choices[:9])) if key == str(n + 1)), None)
