"""`engramlint history`."""

import argparse
from itertools import groupby

from engramlint.answers.history import Event, trail_of
from engramlint.cli import arguments, editing
from engramlint.report.json_format import dumps
from engramlint.terminal import printable, say


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a note")
    arguments.add_data_format(parser)


def run(args: argparse.Namespace) -> int:
    workspace = editing.open_for_editing(args.file)
    engram = editing.note_at(workspace, workspace.load(), args.file)
    notes: list[str] = []
    events = trail_of(workspace.root, engram, notes)
    if args.format == "json":
        print(dumps({"version": 1, "changes": [event._asdict() for event in events], "notes": notes}))
    else:
        for _, in_commit in groupby(events, key=lambda event: event.commit):
            _print(list(in_commit))
    for note in notes:
        say(note)
    return 0


def _print(events: list[Event]) -> None:
    first = events[0]
    print(
        printable(
            f"{str(first.when)[:10]}  {first.who}  {first.commit[:8]}"
            if first.commit
            else "not committed yet"
        )
    )
    for (why, by), alike in groupby(events, key=lambda event: (event.why, event.by)):
        for event in alike:
            print(printable(f"  {event.field}: {event.old or '(none)'} → {event.new or '(none)'}"))
        if any(event.why or event.by for event in events):
            print(printable(f"    why: {why or 'not given'}" + (f" ({by})" if by else "")))
