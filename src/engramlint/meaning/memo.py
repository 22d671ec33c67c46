"""The outcome for each domain as it last stood, so that an unchanged archive costs almost nothing.

Unlike the score store this holds the text of the notes, so it stays in the local cache.
"""

import contextlib
import copy
import dataclasses
import hashlib
import json
import os
from collections.abc import Sequence
from operator import attrgetter
from pathlib import Path
from typing import Any

from engramlint.archive.engram import Engram
from engramlint.files import write_atomically
from engramlint.meaning.statements import Statement, known_statements, statements_of
from engramlint.scores import places

_FIELDS = attrgetter(*(field.name for field in dataclasses.fields(Statement)[1:]))


def stored_statements(engram: Engram, mode: str) -> list[Any]:
    return list(map(_FIELDS, statements_of(engram, mode)))


def restore_statements(engram: Engram, mode: str, stored: list[Any]) -> list[Statement]:
    """From now on `statements_of` gives these too, without reading the engram's prose."""
    return known_statements(engram).setdefault(mode, [Statement(engram, *fields) for fields in stored])


class Memo:
    def __init__(self, root: Path, setup: object, *, enabled: bool) -> None:
        """`setup` is everything besides the engrams that the outcomes depend on."""
        self._file = places.place("outcomes", root) / "outcomes.json" if enabled else None
        package = Path(__file__).parent.parent
        sources = [*package.glob("meaning/*.*"), *package.glob("archive/*.py"), package / "units.py"]
        self._setup = hashlib.sha256(ascii(setup).encode() + b"".join(map(Path.read_bytes, sorted(sources))))
        self._read()

    def annex(self, name: str) -> "Memo":
        """A memo in a file of its own, for what is too large to read on every run."""
        annex = copy.copy(self)
        annex._file = self._file and self._file.with_stem(hashlib.sha256(os.fsencode(name)).hexdigest()[:24])
        annex._read()
        return annex

    def _read(self) -> None:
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
            content = json.dumps(self._entries, separators=(",", ":")).encode()
            with contextlib.suppress(OSError):
                write_atomically(
                    self._file, hashlib.sha256(content).hexdigest().encode() + b"\n" + content, durable=False
                )
