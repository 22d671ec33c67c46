"""What the row modules of speed.py share: a row, and running a command under a clock."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple


class Row(NamedTuple):
    work: str
    peer: str
    target: str
    measured: str
    met: bool


class Usage(NamedTuple):
    seconds: float
    cpu_seconds: float
    """With those of its child processes."""
    megabytes: float
    """The peak resident memory of the largest process."""
    output: str
    errors: str

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s ({self.cpu_seconds:.2f} s CPU)"


def median(usages: Sequence[Usage]) -> Usage:
    """The run of median length."""
    return sorted(usages)[(len(usages) - 1) // 2]


def program(name: str) -> str:
    """Preferably the one that is installed beside this Python."""
    found = shutil.which(name, path=os.path.dirname(sys.executable)) or shutil.which(name)
    return found or sys.exit(f"{name} is not installed")


@dataclass(frozen=True)
class Bench:
    corpora: Path
    scratch: Path
    """Removed at the end. It also holds the caches and settings, so that the user's own play no part."""
    repeats: int
    reference_python: str = sys.executable
    """It has the `export` extra, and runs the published method."""
    full: bool = False
    """Whether a slow peer does all its work, rather than a sample."""

    def corpus(self, name: str) -> Path:
        folder = self.corpora / name
        return folder if folder.is_dir() else sys.exit(f"{folder} is missing; unpack that archive there")

    def environment(self) -> dict[str, str]:
        dropped = ("ENGRAMLINT_", "GIT_", "PRE_COMMIT", "PYTHONDONTWRITEBYTECODE")
        kept = {k: v for k, v in os.environ.items() if not k.startswith(dropped) or k.endswith("_MODEL_DIR")}
        folders = {f"ENGRAMLINT_{n.upper()}_DIR": str(self.scratch / n) for n in ("cache", "config", "state")}
        return kept | folders | {"GIT_CONFIG_GLOBAL": os.devnull}

    def run(self, command: Sequence[str], folder: Path, env: Mapping[str, str] | None = None) -> Usage:
        """One whole process. Exit status 1, which means findings, is no failure."""
        environment = self.environment() | dict(env or {})
        with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
            start = time.perf_counter()
            process = subprocess.Popen(command, cwd=folder, env=environment, stdout=output, stderr=errors)
            _, status, used = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - start
            process.returncode = os.waitstatus_to_exitcode(status)
            output.seek(0)
            errors.seek(0)
            if process.returncode not in (0, 1):
                sys.exit(f"{' '.join(command)} exited with {process.returncode}:\n{errors.read()[-2000:]}")
            peak = used.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
            return Usage(seconds, used.ru_utime + used.ru_stime, peak, output.read(), errors.read())
