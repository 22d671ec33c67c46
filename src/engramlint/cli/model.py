"""`engramlint model`: fetch, export and delete the models that V302 uses."""

from __future__ import annotations

import argparse

from engramlint import models
from engramlint.engine.workspace import open_workspace
from engramlint.scanning.health import needed_models


def configure(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="model_action", required=True, metavar="ACTION")

    pull = actions.add_parser("pull", help="download and build the models now, for offline use")
    which = pull.add_mutually_exclusive_group()
    which.add_argument("--judge", metavar="NAME", help="tuned or stock (default: what the settings need)")
    which.add_argument("--embedder-only", action="store_true", help="leave out the judge")

    export = actions.add_parser("export", help="bring in another NLI checkpoint (needs engramlint[export])")
    export.add_argument(
        "source", metavar="NAME_OR_FOLDER", help="a name on the Hugging Face hub, or a folder"
    )

    remove = actions.add_parser("remove", help="delete built models")
    remove.add_argument(
        "name", nargs="?", metavar="NAME", help="embedder, tuned, stock or an exported model (default: all)"
    )


def run(args: argparse.Namespace) -> int:
    if args.model_action == "pull":
        names = [models.EMBEDDER] if args.embedder_only else _wanted(args.judge)
        for name, folder in zip(names, models.pull(names), strict=True):
            print(f"{name} is ready ({models.precision(name)}) in {folder}")
    elif args.model_action == "export":
        name = models.export(args.source)
        print(f"the judge `{name}` is ready ({models.precision(name)}) in {models.model_dir()}")
    else:
        before = models.disk_used()
        removed = models.remove(args.name)
        for folder in removed:
            print(f"removed {folder}")
        freed = (before - models.disk_used()) / 1e6
        print(f"freed {freed:.0f} MB" if removed else f"nothing to remove in {models.model_dir()}")
    return 0


def _wanted(judge: str | None) -> list[str]:
    return [models.EMBEDDER, judge] if judge else needed_models(open_workspace().settings)
