"""`scan --watch`. Each turn is a child process, so an idle watcher holds no model and survives a crash."""

import json
import math
import signal
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from engramlint.archive.layout import Layout
from engramlint.archive.sources import WorkTree
from engramlint.engine.settings import load_settings
from engramlint.errors import EngramlintError
from engramlint.scanning import background
from engramlint.scanning.outcome import Outcome
from engramlint.scanning.stamps import archive_stamps, settings_stamps
from engramlint.terminal import say

SECONDS_OF_A_TURN = 60
"""After this long, what was written meanwhile goes to the front."""
_SECONDS_BETWEEN_LOOKS = 0.5
_IDLE_PER_SECOND_LOOKED = 50
_SECONDS_BEFORE_RETRY = 300


def watch(root: Path, arguments: Sequence[str]) -> NoReturn:
    """`arguments` are those of each turn's `scan`."""
    # As an exception, so that the turn at hand ends with us.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    with background.sole_watcher(root):
        say(f"watching {root}")
        folder, last = _Folder(root), Outcome()
        while True:
            seen = folder.look()
            outcome = _take_a_turn(arguments)
            for remark in outcome.remarks:
                if remark not in last.remarks:
                    say(remark)
            if outcome.lines_compared or outcome.pending:
                say(f"{time.strftime('%X')} {outcome.closing_line}")
            folder.wait_for_change(seen, seconds_until_next_turn(outcome, last))
            last = outcome


def seconds_until_next_turn(outcome: Outcome, last: Outcome) -> float:
    """If nothing changes. A failure, or a turn that got no further, is not repeated at once."""
    if outcome.failures or (outcome.pending and outcome.pending == last.pending):
        seconds: float = _SECONDS_BEFORE_RETRY
    else:
        seconds = 0 if outcome.pending else math.inf
    return seconds if outcome.again_in is None else min(seconds, max(1, outcome.again_in))


def _take_a_turn(arguments: Sequence[str]) -> Outcome:
    command = background.scan_command(["--turn", "--format", "json", *arguments])
    child = subprocess.run(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, check=False)
    try:
        return Outcome(**json.loads(child.stdout))
    except (ValueError, TypeError):
        return Outcome(failures=[f"the scan ended with status {child.returncode}; try `engramlint doctor`"])


class _Folder:
    """Polled, which works on network drives too and needs no watch on each folder."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._settings: list[object] = []
        self._layout = Layout()
        self._pause = _SECONDS_BETWEEN_LOOKS

    def look(self) -> list[object]:
        if not self._root.is_dir():
            raise EngramlintError(f"{self._root} is gone, so it is no longer watched")
        if (settings := settings_stamps(self._root)) != self._settings:
            self._settings = settings
            try:
                self._layout = load_settings(WorkTree(self._root)).layout()
            except (EngramlintError, OSError):  # The turn will say what is wrong.
                self._layout = Layout()
        started = time.process_time()
        stamps = [*settings, *archive_stamps(self._root, self._layout)]
        self._pause = max(_SECONDS_BETWEEN_LOOKS, _IDLE_PER_SECOND_LOOKED * (time.process_time() - started))
        return stamps

    def wait_for_change(self, seen: list[object], seconds: float) -> None:
        deadline, next_look = time.monotonic() + seconds, 0.0
        while (now := time.monotonic()) < deadline:
            # In a large archive the notes are looked at less often, but the settings never are.
            if now >= next_look or settings_stamps(self._root) != self._settings:
                if self.look() != seen:
                    return
                next_look = now + self._pause
            time.sleep(_SECONDS_BETWEEN_LOOKS)
