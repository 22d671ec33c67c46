"""`engramlint retire`."""

import argparse

from engramlint.answers import authorship
from engramlint.answers.retiring import plan_retirement
from engramlint.cli import arguments, editing


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="the engram that no longer holds")
    parser.add_argument(
        "--until",
        type=editing.last_day,
        metavar="DATE",
        help="the last day on which it held; without it, the engram's dates stay",
    )
    parser.add_argument("--status", metavar="WORD", help="deprecated (default), archived, legacy, ...")
    parser.add_argument(
        "--note", type=editing.filled_in, default="", metavar="TEXT", help="why, for `history`"
    )
    editing.add_author(parser)
    editing.add_dry_run(parser)
    arguments.add_today(parser)


def run(args: argparse.Namespace) -> int:
    workspace = editing.open_for_editing(args.file)
    archive = workspace.load()
    engram = editing.note_at(workspace, archive, args.file)
    by = authorship.author(workspace.root, args.author)
    change = plan_retirement(
        archive, engram, args.until, by=by, note=args.note, today=args.today, status=args.status
    )
    return editing.conclude(change, args.dry_run, f"{args.file} is retired")
