"""Progress of model work, on stderr: a bar in a terminal, an occasional line in a log."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from engramlint.engine.context import Progress
from engramlint.terminal import say

if TYPE_CHECKING:
    import rich.progress

_SECONDS_BETWEEN_LINES = 30
_BAR_WIDTH = 40
# In a narrow terminal the bar gives way, and not the figures.
_WIDTH_OF_WORDS = 40


class _Display:
    def __init__(self) -> None:
        self._bar: rich.progress.Progress | None = None
        self._last_line = time.monotonic()

    def update(self, label: str, done: int, total: int) -> None:
        if done >= total:
            self.close()
        elif sys.stderr.isatty():
            self._draw(label, done, total)
        elif time.monotonic() - self._last_line > _SECONDS_BETWEEN_LINES:
            self._last_line = time.monotonic()
            say(f"{label}: {done:,} of {total:,}")

    def _draw(self, label: str, done: int, total: int) -> None:
        from rich import console, progress

        if self._bar is None:
            screen = console.Console(stderr=True)
            title = progress.TextColumn("{task.description}", markup=False)
            columns = (
                title,
                progress.BarColumn(max(1, min(_BAR_WIDTH, screen.width - _WIDTH_OF_WORDS))),
                progress.MofNCompleteColumn(),
                progress.TimeRemainingColumn(),
            )
            self._bar = progress.Progress(*columns, console=screen, transient=True)
            self._bar.add_task(label)
            self._bar.start()
        self._bar.update(self._bar.task_ids[0], description=label, completed=done, total=total)

    def close(self) -> None:
        if self._bar:
            self._bar.stop()
            self._bar = None


@contextmanager
def progress_display() -> Iterator[Progress]:
    display = _Display()
    try:
        yield display.update
    finally:
        display.close()
