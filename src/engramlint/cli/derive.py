"""`engramlint derive`: run the derivations that are due, or show what they would do."""

import argparse
import io
import json
from collections.abc import Iterator
from typing import Any

from engramlint.cli import COULD_NOT_RUN, arguments
from engramlint.cli.progress import progress_display
from engramlint.derive.definitions import Derivation
from engramlint.derive.loading import Definitions
from engramlint.derive.plugin import FOLDER
from engramlint.derive.pool import Pool
from engramlint.derive.runner import Plan, remainders, sole_runner, summary
from engramlint.engine.context import Request, Run
from engramlint.engine.run import start_run
from engramlint.engine.workspace import open_workspace
from engramlint.errors import EngramlintError, did_you_mean
from engramlint.llm.aliases import resolve_alias
from engramlint.report.json_format import dumps
from engramlint.terminal import printable, say

Row = dict[str, Any]


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("names", nargs="*", metavar="NAME", help="default: all but the `manual` ones")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--explain", action="store_true", help="show each definition, and why it is due or not")
    mode.add_argument("--dry-run", action="store_true", help="show the exact prompt; ask and write nothing")
    mode.add_argument("--all", action="store_true", help="run again and again, until nothing is pending")
    parser.add_argument("--force", action="store_true", help="do not wait for `min_interval`")
    parser.add_argument("--no-cache", action="store_true", help="ask the models again")
    arguments.add_today(parser)
    arguments.add_data_format(parser)


def run(args: argparse.Namespace) -> int:
    workspace, rows = open_workspace(), []
    archive = workspace.load(use_cache=not args.no_cache)
    definitions = Definitions(archive)
    with progress_display() as progress:
        request = Request(today=args.today, use_cache=not args.no_cache, progress=progress)
        current = start_run(archive, workspace.settings, request)
        report = current.report
        report.failures += definitions.errors.values()
        for row in () if report.failures else _rows(current, _chosen(definitions, args, current), args):
            rows.append(row)
            if args.format == "text":
                print("\n".join(map(printable, _lines(row))), flush=True)
    if args.format == "json":
        print(dumps({"version": 1, "derivations": rows, "notes": [*report.failures, *report.notes]}))
    for line in (*report.notes, *(f"error: {failure}" for failure in report.failures)):
        say(line)
    return COULD_NOT_RUN if report.failures else 0


def _chosen(definitions: Definitions, args: argparse.Namespace, run: Run) -> list[Derivation]:
    known = definitions.derivations
    for name in args.names:
        if name not in known:
            raise EngramlintError(f"no derivation is called `{name[:60]}`{did_you_mean(name, known)}")
    if not known:
        run.note(f"nothing was derived: {FOLDER}/derivations holds no definition")
    if args.names or args.explain:
        return [each for name, each in known.items() if name in (args.names or known)]
    if manual := [name for name, each in known.items() if each.manual]:
        run.note(f"left out as `manual`, to be run by name: {', '.join(manual)}")
    return [each for each in known.values() if not each.manual]


def _rows(run: Run, derivations: list[Derivation], args: argparse.Namespace) -> Iterator[Row]:
    pool = Pool(run)
    for derivation in derivations:
        try:
            if args.explain or args.dry_run:
                yield _preview(Plan(derivation, pool, force=args.force), run, explain=args.explain)
            else:
                with sole_runner(run):
                    yield from _execute(derivation, pool, args)
        except EngramlintError as error:
            run.report.failures.append(f"{derivation.name}: {error}")


def _row(plan: Plan) -> Row:
    sources = {name: source.counts() for name, source in plan.batch.sources.items()}
    return {"name": plan.derivation.name, "due": plan.is_due, "reason": plan.reason, "sources": sources}


def _preview(plan: Plan, run: Run, *, explain: bool) -> Row:
    derivation = plan.derivation
    if derivation.needs_model:
        try:
            resolve_alias(run.settings, derivation.model)
        except EngramlintError as error:
            run.note(f"{derivation.name} cannot run yet: {error}")
    if explain:
        return _row(plan) | {"definition": derivation.normalised()}
    tasks = plan.rehearse() if plan.is_due or plan.wait else []
    return _row(plan) | {"tasks": tasks}


def _execute(derivation: Derivation, pool: Pool, args: argparse.Namespace) -> Iterator[Row]:
    plan = Plan(derivation, pool, force=args.force)
    if not plan.is_due:
        yield _row(plan)
    while plan.is_due:
        log = plan.execute()
        if log["status"] != "done":
            raise EngramlintError(f"run {log['id']} {summary(log)}")
        outcome = {"run": log["id"], "records": log["records"], "rejected": len(log["rejected"])}
        yield _row(plan) | outcome | {"summary": summary(log)}
        if not args.all:
            return
        plan = Plan(derivation, pool, force=True)


def _lines(row: Row) -> Iterator[str]:
    if "run" in row:
        yield f"{row['name']}: {row['summary']} (run {row['run']})"
        return
    yield "; ".join(
        (
            f"{row['name']} is {'due' if row['due'] else 'not due'}: {row['reason']}",
            *remainders(row["sources"]),
        )
    )
    if "definition" in row:
        yield from (f"  {line}" for line in _as_yaml(row["definition"]).split("\n"))
    for task in row.get("tasks", ()):
        if "messages" not in task:
            yield f"--- the task `{task['id']}` asks no LLM"
        for message in task.get("messages", ()):
            yield f"--- the task `{task['id']}`, {message['role']} message"
            yield from message["content"].split("\n")


def _as_yaml(data: Row) -> str:
    from ruamel.yaml import YAML
    from ruamel.yaml.scalarstring import walk_tree

    plain, text, yaml = json.loads(json.dumps(data)), io.StringIO(), YAML()
    yaml.width = 1000
    walk_tree(plain)  # Prompts as blocks.
    yaml.dump(plain, text)
    return text.getvalue()
