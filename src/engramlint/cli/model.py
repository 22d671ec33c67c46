"""`engramlint model`: fetch, export and delete the models that V302 uses."""

import argparse

from engramlint import models
from engramlint.cli.usage import add_command
from engramlint.engine.workspace import open_workspace
from engramlint.scanning.health import needed_models


def configure(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="model_action", required=True, metavar="ACTION")

    pull = add_command(actions, "pull", "download and build the models now, for offline use")
    which = pull.add_mutually_exclusive_group()
    which.add_argument("--judge", metavar="NAME", help="tuned or stock (default: what the settings need)")
    which.add_argument("--embedder-only", action="store_true", help="leave out the judge, as `lite` does")

    export = add_command(actions, "export", "bring in another NLI checkpoint (needs the extra `export`)")
    export.add_argument(
        "source", metavar="NAME_OR_FOLDER", help="a name on the Hugging Face hub, or a folder"
    )

    remove = add_command(actions, "remove", "delete built models")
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
        nothing = f"no model `{args.name}`" if args.name else "nothing"
        print(f"freed {freed:.0f} MB" if removed else f"{nothing} to remove in {models.model_dir()}")
    return 0


def _wanted(judge: str | None) -> list[str]:
    return (
        list(dict.fromkeys((models.EMBEDDER, judge))) if judge else needed_models(open_workspace().settings)
    )
