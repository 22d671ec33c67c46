"""`engramlint opinions`: what the LLM said about V302's findings and near misses."""

import argparse
from pathlib import Path
from typing import Any

from engramlint.cli import arguments
from engramlint.derive.opinions import DISMISSED, Opinions
from engramlint.engine.context import Request
from engramlint.engine.run import start_run
from engramlint.engine.workspace import open_workspace
from engramlint.errors import EngramlintError
from engramlint.files import shown_path
from engramlint.report.json_format import dumps
from engramlint.terminal import plural, printable, say


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--dismissed", action="store_true", help="only the findings that `check` leaves out")
    arguments.add_today(parser)
    arguments.add_data_format(parser)


def run(args: argparse.Namespace) -> int:
    workspace = open_workspace()
    if not workspace.settings["evolve.second_opinion"]:
        raise EngramlintError(
            "there is no second opinion; `engramlint config set --user evolve.second_opinion ALIAS`"
        )
    current = start_run(workspace.load(), workspace.settings, Request(today=args.today))
    rows: list[dict[str, Any]] = [
        {
            **opinion._asdict(),
            "near_miss": pair.probability < workspace.settings["evolve.threshold"],
            "probability": round(pair.probability, 4),
            "lines": [
                {
                    "path": shown_path(workspace.root / s.engram.path, Path.cwd()),
                    "line": s.line,
                    "quote": s.text,
                }
                for s in (pair.first, pair.second)
            ],
        }
        for pair, opinion in Opinions(current).standing()
    ]
    if args.dismissed:
        rows = [row for row in rows if row["verdict"] == DISMISSED and not row["near_miss"]]
    if args.format == "json":
        print(dumps({"version": 1, "opinions": rows}))
    else:
        for row in rows:
            facts = (
                row["tension"],
                "a near miss" if row["near_miss"] else "",
                f"score {row['probability']:.2f}",
            )
            print(printable(f"{row['verdict']} ({'; '.join(filter(None, facts))}): {row['explanation']}"))
            for line in row["lines"]:
                print(printable(f"  {line['path']}:{line['line']}: {line['quote']}"))
    say(plural(len(rows), "opinion"))
    return 0
