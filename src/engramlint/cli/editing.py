"""What the commands that edit notes share."""

import argparse
import io
import os
import sys
from datetime import date

from engramlint.answers import journal, offers
from engramlint.answers.change import Change, engram_at
from engramlint.archive.archive import Archive
from engramlint.archive.engram import Engram
from engramlint.archive.layout import CONFIG_NAME
from engramlint.cli import arguments
from engramlint.engine.workspace import Workspace, open_workspace
from engramlint.terminal import printable, say


def filled_in(text: str) -> str:
    if text in (offers.NOTE, offers.DATE, offers.SUCCESSOR):
        raise argparse.ArgumentTypeError(f"{text} is a placeholder; put your own answer in its place")
    if any("\ud800" <= character <= "\udfff" for character in text):
        raise argparse.ArgumentTypeError("the text is not valid in this terminal's encoding")
    return text


def last_day(text: str) -> date:
    return arguments.day(filled_in(text))


def add_dry_run(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--dry-run", action="store_true", help="show the edit as a diff, and write nothing")


def add_author(parser: argparse.ArgumentParser, *flags: str) -> None:
    parser.add_argument(
        *flags,
        "--author",
        dest="author",
        type=filled_in,
        metavar="WHO",
        help="human:NAME, process:NAME or TOOL/VERSION; default: $ENGRAMLINT_BY, else git's user.name",
    )


def open_for_editing(*paths: str) -> Workspace:
    """The archive that holds these notes, with any interrupted edit recovered."""
    workspace = here = open_workspace()
    for there in map(open_workspace, reversed(paths)):
        # Outside git and without settings, a note's own folder would pass for the whole archive.
        is_marked = there.source.exists(CONFIG_NAME) or there.source.exists(".git")
        workspace = there if is_marked or not there.root.is_relative_to(here.root) else here
    journal.recover(workspace.root)
    return workspace


def note_at(workspace: Workspace, archive: Archive, path: str) -> Engram:
    inside = workspace.path_of(path)
    if archive.engram(inside) is None and os.path.islink(path):
        inside = workspace.path_of(os.path.realpath(path))
    return engram_at(archive, inside)


def print_diff(change: Change) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper) and not sys.stdout.isatty():
        # On Windows, a patch would get other line ends and another encoding than the notes.
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace", newline="")
    for line in change.diff().split("\n")[:-1]:
        # Tabs and a final carriage return are harmless, and `git apply` needs them.
        text = line.removesuffix("\r")
        sys.stdout.write("\t".join(map(printable, text.split("\t"))) + line[len(text) :] + "\n")


def conclude(change: Change, dry_run: bool, done: str) -> int:
    if not change:
        say("nothing to change: the notes already say so")
    elif dry_run:
        for path in change.paths:
            journal.writable_file(change.root, path)
        print_diff(change)
        sys.stdout.flush()
    else:
        change.apply()
        print(printable(done), flush=True)
    for note in change.notes:
        say(note)
    if change and dry_run:
        say("this was a dry run: nothing was written")
    return 0
