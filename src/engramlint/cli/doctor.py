"""`engramlint doctor`: what `status` shows, after trying each part."""

import argparse
import shutil
from collections.abc import Iterator
from typing import Literal, NamedTuple

from engramlint.claims.config import read_config
from engramlint.cli import status
from engramlint.engine.plugins import installed
from engramlint.engine.schema import ConfigError
from engramlint.engine.selection import choose
from engramlint.engine.workspace import Workspace, open_workspace
from engramlint.report.json_format import dumps
from engramlint.scanning.health import try_models, try_store
from engramlint.terminal import plural, printable, say

configure = status.configure


class _Result(NamedTuple):
    name: str
    state: Literal["ok", "skipped", "failed"]
    message: str


def run(args: argparse.Namespace) -> int:
    registry = installed()
    results = [
        _result("plugins", registry.failures, f"{plural(len(registry.rules), 'rule')} installed"),
        _git(),
    ]
    facts: status.Status = {"version": 1}
    try:
        workspace = open_workspace(args.path)
        choose(registry.rules, workspace.settings)
        read_config(workspace.settings)
    except ConfigError as error:
        results.append(_Result("settings", "failed", str(error)))
    else:
        results += [_Result("settings", "ok", "valid"), *_try_v302(workspace)]
        facts = status.gather(workspace, args.today)
    if args.format == "json":
        print(dumps({**facts, "checks": [result._asdict() for result in results]}))
    else:
        if "root" in facts:
            print(status.as_text(facts), end="\n\n")
        for result in results:
            print(printable(f"{result.state:<7}  {result.name}: {result.message}"), flush=True)
    failed = sum(result.state == "failed" for result in results)
    say(plural(failed, "problem") if failed else "no problems")
    return int(bool(failed))


def _result(name: str, troubles: list[str], success: str) -> _Result:
    return _Result(name, "failed", "; ".join(troubles)) if troubles else _Result(name, "ok", success)


def _git() -> _Result:
    if found := shutil.which("git"):
        return _Result("git", "ok", found)
    return _Result("git", "skipped", "not installed; --staged, --since, `history` and the hook need it")


def _try_v302(workspace: Workspace) -> Iterator[_Result]:
    root, settings = workspace.root, workspace.settings
    if settings["evolve.contradictions"] == "off":
        yield _Result("models and store", "skipped", "V302 is off")
        return
    cause = try_models(root, settings)
    yield _result("models", [cause] * bool(cause), "they load and run")
    yield _result("store", try_store(root, settings["store"]), "it can be written")
