"""Locks between the processes of one machine. The system frees them when their holder dies."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

_POLL_SECONDS = 0.1


def deadline_after(wait: float | None) -> float:
    return math.inf if wait is None else time.monotonic() + wait


def keep_trying(attempt: Callable[[], bool], deadline: float) -> bool:
    while not attempt():
        if (left := deadline - time.monotonic()) <= 0:
            return False
        time.sleep(min(left, _POLL_SECONDS))
    return True


@contextmanager
def file_lock(file: Path, wait: float | None) -> Iterator[bool]:
    """False if another still holds it after `wait` seconds. Where no lock can be made, work goes ahead."""
    from filelock import FileLock, Timeout

    lock = FileLock(file)

    def attempt() -> bool:
        try:
            file.parent.mkdir(parents=True, exist_ok=True)
            lock.acquire(timeout=0)
        except Timeout:
            return False
        except (OSError, NotImplementedError):
            pass
        return True

    try:
        yield keep_trying(attempt, deadline_after(wait))
    finally:
        lock.release()
