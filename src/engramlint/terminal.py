"""Showing users' text in a terminal or a CI log without letting it act."""

import os
import re
import sys
from typing import TextIO

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """One line, free of control characters and CI commands. Only a leading `::` changes its length."""
    text = _CONTROL.sub(lambda match: " " if match[0] in "\t\r\n" else "\ufffd", text)
    if text.lstrip().startswith("::"):
        text = text.replace("::", ": :", 1)
    return text.replace("##[", "#＃[").replace("##vso[", "#＃vso[")


def say(message: str) -> None:
    """A note or an error for the person running the command."""
    print(printable(f"engramlint: {message}"), file=sys.stderr)


def wants_colour(stream: TextIO) -> bool:
    if os.environ.get("NO_COLOR"):
        return False
    if os.environ.get("FORCE_COLOR"):
        return True
    return stream.isatty() and os.environ.get("TERM") != "dumb" and not _is_legacy_console()


def _is_legacy_console() -> bool:
    """Windows' old console shows escape sequences as text."""
    if sys.platform != "win32":
        return False
    from rich.console import detect_legacy_windows

    return detect_legacy_windows()


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
