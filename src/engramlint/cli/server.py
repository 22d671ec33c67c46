"""`engramlint server`."""

import argparse
import os
import signal
import sys
from importlib import metadata
from typing import BinaryIO

from engramlint import editors
from engramlint.errors import EngramlintError, how_to_install
from engramlint.terminal import say

_LOWEST_PYGLS = 2


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--stdio", action="store_true", help="the only transport; some clients pass this")
    parser.add_argument(
        "--print",
        choices=editors.FILES,
        help="do not serve; print VS Code's task, Vim's compiler file or GitHub's problem matcher",
    )


def run(args: argparse.Namespace) -> int:
    if args.print:
        sys.stdout.write(editors.shipped(args.print))
        return 0
    _require_pygls()
    from engramlint.lsp.server import serve

    if sys.stdin.isatty():
        say("an editor starts this command and talks to it on standard input; Ctrl-C ends it")
    # A thread waits on standard input, and would hold up an orderly exit.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return serve(*_private_streams())


def _private_streams() -> tuple[BinaryIO, BinaryIO]:
    """The protocol's own copies: pygls closes them, and no plugin or child process can get at them."""
    streams = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    os.dup2(2, 1)
    return streams


def _require_pygls() -> None:
    try:
        major = int(metadata.version("pygls").partition(".")[0])
    except metadata.PackageNotFoundError:
        major = 0
    if major < _LOWEST_PYGLS:
        raise EngramlintError(
            f"the language server needs pygls {_LOWEST_PYGLS} or later; {how_to_install('lsp')}"
        )
