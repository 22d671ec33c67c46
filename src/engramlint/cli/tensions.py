"""`engramlint tensions`: related lines by their kind of tension, findings or not."""

import argparse
from pathlib import Path
from typing import Any

from engramlint.cli import arguments
from engramlint.cli.progress import progress_display
from engramlint.engine.context import Request
from engramlint.engine.run import start_run
from engramlint.engine.workspace import open_workspaces
from engramlint.errors import EngramlintError
from engramlint.files import shown_path
from engramlint.meaning import tension
from engramlint.meaning.listing import Listed, list_tensions
from engramlint.meaning.plugin import SWITCH
from engramlint.report.json_format import dumps
from engramlint.terminal import printable, say


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="*", default=["."], metavar="PATH", help="default: the current folder")
    parser.add_argument("--kind", choices=tension.KINDS, action="append", help="list only this kind")
    arguments.add_budget(parser)
    arguments.add_today(parser)
    arguments.add_data_format(parser)


def run(args: argparse.Namespace) -> int:
    rows: list[dict[str, Any]] = []
    notes: list[str] = []
    for workspace in open_workspaces(args.paths):
        if workspace.settings["evolve.contradictions"] == "off":
            raise EngramlintError(f"V302 is off, so no lines were compared; to turn it on, {SWITCH}")
        with progress_display() as progress:
            request = Request(today=args.today, budget=args.budget, progress=progress)
            current = start_run(workspace.load(), workspace.settings, request, workspace.paths)
            listed = list_tensions(current)
        notes += current.report.notes
        rows += [
            _row(entry, workspace.root)
            for entry in listed
            if entry.tension.kind in (args.kind or tension.KINDS)
        ]
    if args.format == "json":
        print(dumps({"version": 1, "tensions": rows, "notes": notes}))
    else:
        for row in rows:
            standing = (
                "acknowledged" if row["acknowledged"] else "finding" if row["finding"] else "no finding"
            )
            print(f"{row['tension']} ({standing}; score {row['probability']:.2f})")
            for line in row["lines"]:
                print(printable(f"  {line['path']}:{line['line']}: {line['quote']}"))
    counts = (
        f"{sum(row['tension'] == kind for row in rows):,} {kind}" for kind in args.kind or tension.KINDS
    )
    for note in (*notes, ", ".join(counts)):
        say(note)
    return 0


def _row(entry: Listed, root: Path) -> dict[str, Any]:
    lines = (entry.pair.first, entry.pair.second)
    return {
        "tension": entry.tension.kind,
        "finding": entry.clashes and not entry.acknowledged,
        "acknowledged": entry.acknowledged,
        "probability": round(entry.pair.probability, 4),
        "similarity": round(entry.pair.similarity, 2),
        "lines": [
            {"path": shown_path(root / s.engram.path, Path.cwd()), "line": s.line, "quote": s.text}
            for s in lines
        ],
    }
