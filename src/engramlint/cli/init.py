"""`engramlint init`. It only ever creates files."""

import argparse
import os
import sys
from pathlib import Path

from engramlint import editors
from engramlint.archive.git import git_root
from engramlint.archive.layout import CONFIG_NAME, find_root
from engramlint.cli import starters
from engramlint.errors import EngramlintError
from engramlint.files import shown_path, write_atomically
from engramlint.terminal import printable, say


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", nargs="?", metavar="FOLDER", help="default: the archive around this folder")
    parser.add_argument("--contradictions", action="store_true", help="turn V302 on in the new settings")
    parser.add_argument("--lite", action="store_true", help="the same, with only the smaller model")
    parser.add_argument("--hook", "--pre-commit", action="store_true", help="write .pre-commit-config.yaml")
    parser.add_argument("--workflow", "--github", action="store_true", help="write a GitHub Actions workflow")
    parser.add_argument("--vscode", "--editor", action="store_true", help="write .vscode/tasks.json")


def run(args: argparse.Namespace) -> int:
    root = Path(args.folder).resolve() if args.folder else find_root(Path.cwd().resolve())
    if not root.is_dir():
        raise EngramlintError(f"{args.folder} is not a folder; name the one that holds the notes")
    top = git_root(root) or root
    origin = starters.installed_from()
    mode = "lite" if args.lite else "full" if args.contradictions else "off"
    if _create(root, CONFIG_NAME, starters.config(mode)):
        if mode != "off":
            say("next: `engramlint model pull` fetches what V302 needs, `engramlint scan` reads the notes")
    elif mode != "off":
        say(f"to turn V302 on there, run `engramlint config set evolve.contradictions {mode}`")
    if args.hook:
        entry = starters.hook_entry(origin)
        if _create(
            top, ".pre-commit-config.yaml", f"repos:\n{entry}", by_hand=("below to its `repos`", entry)
        ):
            first = "" if git_root(root) else "`git init`, "
            say(f"next: {first}`git add` the new files, and `pre-commit install`")
    if args.workflow:
        uses = starters.action(origin)
        text = starters.workflow(uses, root.relative_to(top).as_posix())
        if _create(top, ".github/workflows/engramlint.yml", text) and not uses:
            say("next: in that workflow, replace OWNER with the account that hosts engramlint")
    if args.vscode:
        task = editors.shipped("vscode")
        _create(top, ".vscode/tasks.json", task, by_hand=("below to its `tasks`", task))
    return 0


def _create(folder: Path, name: str, text: str, by_hand: tuple[str, str] | None = None) -> bool:
    """`by_hand` says where and what to add if the file is there and lacks it."""
    file = folder / name
    shown = shown_path(file, Path.cwd())
    if not os.path.lexists(file):
        if not file.parent.resolve().is_relative_to(folder):
            raise EngramlintError(f"{shown} was not written, as a symbolic link leads it out of {folder}")
        write_atomically(file, text.encode())
        print(printable(f"wrote {shown}"), flush=True)
        return True
    if by_hand and not (file.is_file() and not file.is_symlink() and b"engramlint" in file.read_bytes()):
        say(f"{shown} exists and was left as it is; add the entry {by_hand[0]}:")
        sys.stdout.write(by_hand[1])
        sys.stdout.flush()
    else:
        say(f"{shown} exists and was left as it is")
    return False
