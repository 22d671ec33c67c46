"""`engramlint completion`. The script is static, so pressing Tab starts no Python."""

import argparse
import sys

from engramlint.cli.commands import COMMANDS, make_parser
from engramlint.engine.plugins import installed
from engramlint.engine.settings import KEYS, SECTIONS

_FILES = ("PATH", "FILE", "FILE:LINE", "OLD.md", "NEW.md", "[FORMAT=]FILE")
_FOLDERS = ("FOLDER", "NAME_OR_FOLDER")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("shell", choices=("bash", "zsh", "fish"), help="the shell that reads the script")
    parser.epilog = (
        "Save the script, again after an upgrade, as ~/.local/share/bash-completion/completions/engramlint, "
        "as _engramlint in a folder of zsh's $fpath, or as ~/.config/fish/completions/engramlint.fish."
    )


def run(args: argparse.Namespace) -> int:
    import shtab

    parser = make_parser(COMMANDS)
    _offer_values(parser)
    script = shtab.complete(parser, args.shell)
    sys.stdout.buffer.write(f"{script}\n".encode())  # A shell takes no CRLF, on Windows either.
    return 0


def _offer_values(parser: argparse.ArgumentParser) -> None:
    """What an argument takes is told by its name in the help."""
    import shtab

    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for command in action.choices.values():
                _offer_values(command)
        elif action.metavar in (*_FILES, *_FOLDERS):
            vars(action)["complete"] = shtab.FILE if action.metavar in _FILES else shtab.DIRECTORY
        elif action.metavar in ("RULES", "CODE|ID"):
            action.choices = list(installed().rules)
        elif action.metavar == "KEY" and parser.prog.startswith("engramlint config"):
            action.choices = [*KEYS, *SECTIONS]
