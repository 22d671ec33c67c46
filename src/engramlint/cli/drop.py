"""`engramlint drop`."""

import argparse
import re

from engramlint.answers import authorship
from engramlint.answers.dropping import plan_drop
from engramlint.cli import arguments, editing


def _place(text: str) -> tuple[str, int]:
    # A column is accepted, so that a place can be pasted from a report.
    if match := re.fullmatch(r"(.+?):([1-9][0-9]{0,8})(?::[0-9]+)?:?", text):
        return match[1], int(match[2])
    raise argparse.ArgumentTypeError(f"`{text}` is not a place such as notes/shop.md:12")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("place", type=_place, metavar="FILE:LINE", help="any line of the statement")
    parser.add_argument(
        "--text",
        help="words of the statement: picks one sentence of several, and finds it if its line has moved",
    )
    editing.add_author(parser)
    editing.add_dry_run(parser)
    arguments.add_today(parser)


def run(args: argparse.Namespace) -> int:
    file, line = args.place
    workspace = editing.open_for_editing(file)
    archive = workspace.load()
    engram = editing.note_at(workspace, archive, file)
    by = authorship.author(workspace.root, args.author)
    change = plan_drop(archive, engram, line, args.text, by=by, today=args.today)
    return editing.conclude(change, args.dry_run, f"dropped a statement from {file}")
