"""Single keys, and the user's editor, for `review`."""

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from engramlint.errors import EngramlintError

ENTER = "\n"
_TAKES_A_LINE = frozenset(
    {"vi", "vim", "nvim", "gvim", "nano", "emacs", "emacsclient", "micro", "kak", "joe"}
)
_SPECIAL_TO_CMD = frozenset('"%!^&|<>')


def read_key(prompt: str) -> str:
    """Raises `EOFError` when the input ends. An arrow key's whole sequence counts as one key."""
    key = _read(prompt)
    if key == "\x03":
        raise KeyboardInterrupt
    if key in ("", "\x04", "\x1a"):
        raise EOFError
    print(key if key.isprintable() else "")
    return ENTER if key == "\r" else key.lower()


if sys.platform == "win32":

    def _read(prompt: str) -> str:
        import msvcrt

        print(prompt, end="", flush=True)
        key = msvcrt.getwch()
        return key + msvcrt.getwch() if key in ("\x00", "\xe0") else key

else:

    def _read(prompt: str) -> str:
        import select
        import termios
        import tty

        descriptor = sys.stdin.fileno()
        saved = termios.tcgetattr(descriptor)
        try:
            # Keys typed ahead are discarded: they must not answer a question that nobody has read.
            tty.setcbreak(descriptor, termios.TCSAFLUSH)
            print(prompt, end="", flush=True)
            key = os.read(descriptor, 1)
            if key == b"\x1b" and select.select([descriptor], [], [], 0.05)[0]:
                key += os.read(descriptor, 32)
            return key.decode(errors="replace")
        finally:
            termios.tcsetattr(descriptor, termios.TCSADRAIN, saved)


def open_in_editor(file: Path, line: int) -> None:
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or ("notepad" if os.name == "nt" else "vi")
    # Or Windows would look for the editor in the current folder first, which is the archive.
    os.environ.setdefault("NODEFAULTCURRENTDIRECTORYINEXEPATH", "1")
    try:
        command = [word.strip('"') for word in shlex.split(editor, posix=os.name != "nt")]
        name = Path(command[0]).stem.lower()
        if name in ("code", "codium"):
            place = ["--goto", f"{file}:{line}"]
        else:
            place = [f"+{line}", str(file)] if name in _TAKES_A_LINE else [str(file)]
        program = _program(command[0])
        if program.lower().endswith((".bat", ".cmd")) and not _SPECIAL_TO_CMD.isdisjoint(str(file)):
            raise EngramlintError(f"`{editor}` is a batch file, which would misread {file}; open it yourself")
        subprocess.run([program, *command[1:], *place], check=False)
    except (OSError, ValueError, IndexError):
        raise EngramlintError(f"the editor `{editor}` could not be started; set $EDITOR") from None


def _program(name: str) -> str:
    """Windows starts only an .exe by its bare name, and `code` is code.cmd."""
    found = shutil.which(name)
    # There, before Python 3.12, `which` always tries the current folder, and gives a relative path for it.
    return found if found and os.path.isabs(found) else name
