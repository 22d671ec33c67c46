"""Parsing many notes: in worker processes where that pays."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from engramlint.archive.engram import Domain
from engramlint.archive.parse import read_fields
from engramlint.archive.parse_cache import Record, record_of

_BYTES_WORTH_A_WORKER = 1_000_000
_MAX_WORKERS = 8

Job = tuple[str, bytes, Domain]
_forked_jobs: list[Job] = []


def parse_all(jobs: list[Job]) -> Iterator[Record]:
    """What the workers do not deliver is parsed here."""
    done = 0
    if (workers := _worth_starting(jobs)) > 1:
        from concurrent.futures import BrokenExecutor

        with suppress(OSError, BrokenExecutor, NotImplementedError):
            for record in _parse_in_workers(jobs, workers):
                done += 1
                yield record
    yield from (record_of(read_fields(*job)) for job in jobs[done:])


def _parse_in_workers(jobs: list[Job], workers: int) -> Iterator[Record]:
    import multiprocessing
    from concurrent.futures import ProcessPoolExecutor

    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("fork"), _follow_parent)
    _forked_jobs[:] = jobs
    try:
        with _ctrl_c_held():  # In a fork's callbacks, Python would print it and go on.
            records = pool.map(_parse_forked, range(len(jobs)), chunksize=100)
        yield from records
    finally:
        with _ctrl_c_held():  # After half a shutdown, the exit would wait for the workers forever.
            pool.shutdown(cancel_futures=True)
            _forked_jobs.clear()


@contextmanager
def _ctrl_c_held() -> Iterator[None]:
    import signal

    mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)


def _worth_starting(jobs: list[Job]) -> int:
    # Only a fork starts fast enough, and only a single-threaded process on Linux can fork safely.
    threading = sys.modules.get("threading")
    if (
        sys.platform != "linux"
        or (threading and threading.active_count() > 1)
        or "onnxruntime" in sys.modules
    ):
        return 0
    size = sum(len(content) for _, content, _ in jobs)
    return min(len(os.sched_getaffinity(0)), size // _BYTES_WORTH_A_WORKER, _MAX_WORKERS)


def _follow_parent() -> None:
    """Ctrl-C is the parent's to answer. If it is killed, a worker left behind would hold its output open."""
    import multiprocessing
    import signal
    import threading

    def leave_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=leave_with_parent, daemon=True).start()


def _parse_forked(index: int) -> Record:
    return record_of(read_fields(*_forked_jobs[index]))
