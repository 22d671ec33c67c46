"""The outcome for each domain as it last stood, so that an unchanged archive costs almost nothing.

Unlike the score store this holds the text of clashing lines, so it stays in the local cache.
"""

import contextlib
import hashlib
import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from engramlint.archive.engram import Engram
from engramlint.files import cache_dir, write_atomically


def _file(root: Path) -> Path:
    return cache_dir() / "outcomes" / f"{hashlib.sha256(os.fsencode(root)).hexdigest()[:24]}.json"


def forget(root: Path) -> None:
    _file(root).unlink(missing_ok=True)


class Memo:
    def __init__(self, root: Path, setup: object, *, enabled: bool) -> None:
        """`setup` is everything besides the engrams that the outcomes depend on."""
        self._file = _file(root) if enabled else None
        package = Path(__file__).parent.parent
        sources = [*package.glob("meaning/*.py"), *package.glob("archive/*.py"), package / "units.py"]
        self._setup = hashlib.sha256(ascii(setup).encode() + b"".join(map(Path.read_bytes, sorted(sources))))
        self._entries: dict[str, Any] = {}
        if self._file:
            with contextlib.suppress(OSError, ValueError):
                checksum, _, content = self._file.read_bytes().partition(b"\n")
                if checksum.decode() == hashlib.sha256(content).hexdigest():
                    self._entries = json.loads(content)

    def fingerprint(self, engrams: Sequence[Engram]) -> str:
        digest = self._setup.copy()
        for engram in engrams:
            digest.update(b"%d:%b\0%b" % (len(engram.content), os.fsencode(engram.path), engram.content))
        return digest.hexdigest()

    def get(self, name: str, fingerprint: str) -> Any:
        entry = self._entries.get(name)
        return entry[1] if entry and entry[0] == fingerprint else None

    def put(self, name: str, fingerprint: str, outcome: Any) -> None:
        self._entries[name] = [fingerprint, outcome]
        if self._file:
            content = json.dumps(self._entries).encode()
            with contextlib.suppress(OSError):
                write_atomically(
                    self._file, hashlib.sha256(content).hexdigest().encode() + b"\n" + content, durable=False
                )
