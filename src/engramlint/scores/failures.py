"""Why the models last failed to run for an archive. Kept for `status`, since a scan may have no terminal."""

import json
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from engramlint.files import write_atomically
from engramlint.scores import places

_VERSION = 1


class Failure(NamedTuple):
    message: str
    time: float


def _file(root: Path) -> Path:
    return places.place("scans", root) / "model-failure.json"


def remember_failure(root: Path, message: str) -> None:
    with suppress(OSError):
        write_atomically(
            _file(root), json.dumps({"version": _VERSION, "message": message}).encode(), durable=False
        )


def forget_failure(root: Path) -> None:
    with suppress(OSError):
        _file(root).unlink()


def last_failure(root: Path) -> Failure | None:
    with suppress(OSError, ValueError, LookupError, TypeError):
        stored = json.loads(_file(root).read_bytes())
        if stored["version"] == _VERSION:
            return Failure(str(stored["message"]), _file(root).stat().st_mtime)
    return None
