"""`engramlint runs`: what each run of a derivation read, asked and made."""

import argparse
import json
from collections.abc import Iterator

from engramlint.cli import COULD_NOT_RUN, arguments
from engramlint.derive.history import History, Log
from engramlint.derive.runner import summary
from engramlint.engine.workspace import open_workspace
from engramlint.errors import EngramlintError
from engramlint.report.json_format import dumps
from engramlint.terminal import plural, printable, say


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "id", nargs="?", metavar="ID", help="show this run in full: its id, its start, or `last`"
    )
    parser.add_argument("--derivation", metavar="NAME", help="only this one's runs")
    arguments.add_data_format(parser)


def run(args: argparse.Namespace) -> int:
    history, problems = History(open_workspace().load()), []
    logs = history.failed(args.derivation or "")
    for name in history.derivations():
        for run_id in history.run_ids(name) if args.derivation in (None, name) else ():
            try:
                logs.append(history.log(name, run_id))
            except EngramlintError as error:
                problems.append(str(error))
    logs.sort(key=lambda log: log["id"])
    if args.id:
        logs = logs[-1:] if args.id == "last" else [log for log in logs if log["id"].startswith(args.id)]
        problems += [f"no run is called `{args.id[:60]}`; `engramlint runs` lists them"] * (not logs)
    if args.format == "json":
        print(dumps({"version": 1, "runs": logs, "notes": problems}))
    else:
        for log in logs:
            try:
                lines = [
                    f"{log['id']} {log['derivation']}: {summary(log)}",
                    *(_details(log) if args.id else ()),
                ]
            except (LookupError, TypeError, AttributeError):
                problems.append(
                    f"the run.json of {log['id']} is incomplete; restore it, or delete its folder"
                )
            else:
                print("\n".join(map(printable, lines)))
    for line in (*(f"error: {problem}" for problem in problems), plural(len(logs), "run")):
        say(line)
    return COULD_NOT_RUN if problems else 0


def _details(log: Log) -> Iterator[str]:
    yield f"started {log['started']}, because {log['reason']}"
    for name, source in log["sources"].items():
        size = f"{plural(len(source['items']), 'item')}, about {source['tokens']:,} tokens"
        yield f"source {name} ({source['kind']}): {size}"
        yield from (f"  {item}" for item in source["items"])
    for task in log["tasks"]:
        yield f"task {task['id']} ({task['use']})"
        yield from (f"  visible {label}: {item}" for label, item in task["visible"].items())
        for number, attempt in enumerate(task["attempts"], 1):
            yield f"  attempt {number}: {attempt['outcome']}" + f" ({attempt['detail']})" * bool(
                attempt["detail"]
            )
        if "output" in task:
            yield f"  output: {json.dumps(task['output'], ensure_ascii=False)}"
    yield f"records: {', '.join(log['records']) or 'none'}"
    for rejected in log["rejected"]:
        yield f"rejected, as {rejected['reason']}: {json.dumps(rejected['record'], ensure_ascii=False)}"
    yield f"tokens: {log['usage']['prompt_tokens']:,} in, {log['usage']['completion_tokens']:,} out"
    yield "config:"
    yield from (f"  {name}: {json.dumps(value, ensure_ascii=False)}" for name, value in log["config"].items())
