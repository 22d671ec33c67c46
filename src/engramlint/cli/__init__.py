"""The command line: however a command ends, that becomes an exit status and at most one line."""

import atexit
import errno
import gc
import io
import os
import sys
from collections.abc import Sequence
from contextlib import suppress

from engramlint.cli.commands import make_parser
from engramlint.errors import EngramlintError
from engramlint.terminal import say

COULD_NOT_RUN = 2
INTERRUPTED = 130
PIPE_CLOSED = 141
_OBJECTS_BETWEEN_COLLECTIONS = 50_000


def main(argv: Sequence[str] | None = None) -> int:
    if argv is None:
        # The process ends with the command, so a last collection would only cost time.
        atexit.register(gc.freeze)
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    _prepare_streams()
    try:
        status = _dispatch(list(sys.argv[1:] if argv is None else argv))
        sys.stdout.flush()
    except KeyboardInterrupt:
        return INTERRUPTED
    except Exception as error:
        if _is_closed_pipe(error):
            return PIPE_CLOSED
        with suppress(OSError):
            _explain(error)
        # Left uncaught it would exit with 1, which means findings.
        return COULD_NOT_RUN
    finally:
        _drop_what_cannot_be_written()
    return status


def _dispatch(arguments: list[str]) -> int:
    if arguments[:1] == ["help"]:
        arguments = [*arguments[1:], "--help"]
    parser = make_parser([word for word in arguments if not word.startswith("-")][:1])
    args = parser.parse_args(arguments)
    if "run_command" not in args:
        parser.print_help(sys.stderr)
        return COULD_NOT_RUN
    status: int = args.run_command(args)
    return status


def _explain(error: Exception) -> None:
    if isinstance(error, EngramlintError):
        say(f"error: {error}")
    elif isinstance(error, OSError):
        cause = error.strerror or error
        say(f"error: {error.filename}: {cause}" if error.filename else f"error: {cause}")
    else:
        import traceback

        traceback.print_exception(error)
        say("error: this is a bug in engramlint; please report it")


def _is_closed_pipe(error: Exception) -> bool:
    if sys.platform == "win32" and isinstance(error, OSError) and error.errno == errno.EINVAL:
        return error.filename is None  # So Windows reports a write to a pipe without a reader.
    return isinstance(error, BrokenPipeError)


def _prepare_streams() -> None:
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:  # Closed by whoever started us.
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")


def _drop_what_cannot_be_written() -> None:
    """Or the interpreter would complain when it flushes at exit, and end with a status of its own."""
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
