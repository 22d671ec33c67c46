"""The command line. Each command is a module with `configure(parser)` and `run(args)`, loaded when used."""

import argparse
import atexit
import gc
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from engramlint import __version__
from engramlint.errors import EngramlintError
from engramlint.terminal import say

COMMANDS = {
    "check": "report what has drifted in an archive",
    "rules": "list the rules",
    "explain": "explain a rule, or one finding",
    "review": "walk through the open questions in the terminal",
    "ack": "acknowledge a finding, so that it is not asked again",
    "supersede": "retire an engram in favour of its successor",
    "retire": "retire an engram that has no successor",
    "drop": "remove one stale statement",
    "history": "show how an engram's status, window and acknowledgments changed",
    "tensions": "list related lines by the kind of tension between them",
    "scan": "score what is pending for V302",
    "claims": "list the claims, or get the value of one",
    "resolve": "settle a conflict between claims, by hand or by a policy",
    "trust": "show each source's record",
    "derive": "run the derivations that are due",
    "records": "list the records that derivations made",
    "runs": "show what each run of a derivation read, asked and made",
    "opinions": "list the LLM's second opinions on V302's findings",
    "init": "write a starter config, hook entry, workflow or editor task",
    "config": "read or change a setting",
    "status": "show the profile, domains, models and pending work",
    "doctor": "check that everything V302 needs is working",
    "model": "download, export or remove the models",
    "server": "run the language server",
    "hook": "run as the pre-commit hook",
}
COULD_NOT_RUN = 2
INTERRUPTED = 130
PIPE_CLOSED = 141
_OBJECTS_BETWEEN_COLLECTIONS = 50_000


def main(argv: Sequence[str] | None = None) -> int:
    if argv is None:
        # The process ends with the command, so a last collection would only cost time.
        atexit.register(gc.freeze)
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        status = _dispatch(list(sys.argv[1:] if argv is None else argv))
        sys.stdout.flush()
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        # Or the interpreter would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return PIPE_CLOSED
    except (EngramlintError, OSError) as error:
        say(f"error: {error}")
        return COULD_NOT_RUN
    except Exception:
        import traceback

        # Left uncaught it would exit with 1, which means findings.
        traceback.print_exc()
        say("error: this is a bug in engramlint; please report it")
        return COULD_NOT_RUN
    return status


def _dispatch(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="engramlint", description="A linter for Markdown knowledge archives."
    )
    parser.add_argument("--version", action="version", version=f"engramlint {__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")
        if arguments[:1] == [name]:
            module = import_module(f"{__name__}.{name}")
            module.configure(command)
    if not arguments:
        parser.print_help(sys.stderr)
        return COULD_NOT_RUN
    args = parser.parse_args(arguments)
    status: int = module.run(args)
    return status
