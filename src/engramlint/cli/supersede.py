"""`engramlint supersede`."""

import argparse

from engramlint.answers import authorship
from engramlint.answers.retiring import plan_supersession
from engramlint.cli import arguments, editing


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("old", metavar="OLD.md", help="the engram that no longer holds")
    parser.add_argument("--by", required=True, type=editing.filled_in, metavar="NEW.md", help="its successor")
    parser.add_argument(
        "--until",
        type=editing.last_day,
        metavar="DATE",
        help="the last day on which the old one held; default: the day before the successor's `valid_from`",
    )
    parser.add_argument(
        "--note", type=editing.filled_in, default="", metavar="TEXT", help="why, for `history`"
    )
    parser.add_argument(
        "--relink", action="store_true", help="point other notes' links to the old engram at its successor"
    )
    editing.add_author(parser)
    editing.add_dry_run(parser)
    arguments.add_today(parser)


def run(args: argparse.Namespace) -> int:
    workspace = editing.open_for_editing(args.old, args.by)
    archive = workspace.load()
    old, new = (editing.note_at(workspace, archive, path) for path in (args.old, args.by))
    by = authorship.author(workspace.root, args.author)
    change = plan_supersession(
        archive, old, new, args.until, by=by, note=args.note, today=args.today, move_links=args.relink
    )
    if not args.relink and any(finding.code == "V101" for finding in change.raised):
        change.notes.append(f"if those links should lead to {args.by}, run this again with --relink")
    return editing.conclude(change, args.dry_run, f"{args.old} is superseded by {args.by}")
