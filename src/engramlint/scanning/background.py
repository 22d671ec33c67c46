"""Scans that nobody waits for: starting one, keeping them few, and finding them again."""

import os
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from engramlint.errors import EngramlintError
from engramlint.files import write_atomically
from engramlint.scores import places
from engramlint.scores.locks import file_lock

_NICENESS = 10
_MAX_LOG_BYTES = 1_000_000
# Long enough that a look by `status` is not taken for a watcher.
_SECONDS_FOR_WATCH_LOCK = 0.5
# Git sets these for its hooks, and they are wrong once the hook has ended.
_OF_A_HOOK = ("GIT_DIR", "GIT_INDEX_FILE", "GIT_PREFIX", "GIT_WORK_TREE")


def scan_command(arguments: Sequence[str]) -> list[str]:
    # Without -P, Python would import modules from the current folder, which is the untrusted archive.
    return [sys.executable, "-P", "-m", "engramlint", "scan", *arguments]


def log_file(root: Path) -> Path:
    return places.place("scans", root) / "scan.log"


def detach(root: Path, arguments: Sequence[str]) -> int:
    """Start a scan that outlives us and holds none of our streams. Returns its process id."""
    log = log_file(root)
    try:
        log.parent.mkdir(parents=True, exist_ok=True)
        flags = os.O_WRONLY | os.O_CREAT | os.O_APPEND | getattr(os, "O_NOFOLLOW", 0)
        descriptor = os.open(log, flags | os.O_TRUNC * (places.size(log) > _MAX_LOG_BYTES), 0o666)
    except OSError as error:
        raise EngramlintError(
            f"cannot write {log} ({error.strerror}); set ENGRAMLINT_CACHE_DIR to a writable folder"
        ) from None
    windows = ("CREATE_NO_WINDOW", "CREATE_NEW_PROCESS_GROUP")
    with open(descriptor, "ab") as output:
        return subprocess.Popen(
            scan_command(arguments),
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            env={name: value for name, value in os.environ.items() if name not in _OF_A_HOOK},
            start_new_session=True,
            creationflags=sum(getattr(subprocess, flag, 0) for flag in windows),
        ).pid


def lower_priority() -> None:
    """For this process and its children."""
    if sys.platform == "win32":
        import ctypes

        kernel = ctypes.windll.kernel32
        kernel.SetPriorityClass(ctypes.c_void_p(-1), subprocess.BELOW_NORMAL_PRIORITY_CLASS)
    else:
        with suppress(OSError):
            os.nice(max(0, _NICENESS - os.nice(0)))


@contextmanager
def place_in_queue(root: Path) -> Iterator[bool]:
    """One detached scan runs and one waits, however many commits a rebase makes.

    False if one waits already: it has not read the notes yet, so it will do our work too.
    """
    folder = places.place("scans", root)
    with ExitStack() as running:
        with file_lock(folder / "waiting.lock", 0) as is_next:
            if is_next:
                running.enter_context(file_lock(folder / "running.lock", None))
        yield is_next


@contextmanager
def sole_watcher(root: Path) -> Iterator[None]:
    folder = places.place("scans", root)
    with file_lock(folder / "watcher.lock", _SECONDS_FOR_WATCH_LOCK) as is_ours:
        if not is_ours:
            raise already_watched(root)
        with suppress(OSError):
            write_atomically(folder / "watcher.pid", str(os.getpid()).encode(), durable=False)
        yield


def already_watched(root: Path) -> EngramlintError:
    return EngramlintError(f"process {watcher_of(root)} watches {root} already; end it to start another")


def watcher_of(root: Path) -> int | None:
    """The process id of the running watcher. The lock tells, since an id may have been used again."""
    folder = places.place("scans", root)
    with suppress(OSError, ValueError):
        process = int((folder / "watcher.pid").read_bytes())
        with file_lock(folder / "watcher.lock", 0) as is_free:
            return None if is_free else process
    return None
