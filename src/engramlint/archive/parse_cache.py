"""Parsed engrams, kept between runs. Any trouble with the cache only costs time."""

import contextlib
import hashlib
import io
import os
import pickle
import zlib
from pathlib import Path
from typing import Any

from engramlint.archive.engram import Domain, Engram
from engramlint.archive.sources import read_regular_file
from engramlint.files import cache_dir, write_atomically

_MAX_BYTES = 1 << 30
_STORED = Engram.__dataclass_fields__.keys() - {"domain", "content"}
_DATA_MODULES = ("engramlint.archive.parts", "engramlint.archive.values")


class _DataUnpickler(pickle.Unpickler):
    """CI keeps caches inside the checkout, so a cache file must not be able to run code."""

    def find_class(self, module: str, name: str) -> Any:
        if (module, name) == ("datetime", "date") or (module in _DATA_MODULES and name.isidentifier()):
            found = super().find_class(module, name)
            if module == "datetime" or (isinstance(found, type) and issubclass(found, tuple)):
                return found
        raise pickle.UnpicklingError(f"{module}.{name} is not data")


def stored_fields(engram: Engram) -> dict[str, Any]:
    return {name: value for name, value in vars(engram).items() if name in _STORED}


def restore(fields: dict[str, Any], content: bytes, domain: Domain) -> Engram:
    engram = object.__new__(Engram)
    vars(engram).update(fields, content=content, domain=domain)
    return engram


class ParseCache:
    """One file per archive. A key covers the reader's code, the profile, the path and the content."""

    def __init__(self, root: Path) -> None:
        name = hashlib.sha256(os.fsencode(root)).hexdigest()[:24]
        self._file = cache_dir() / "parsed" / name
        self._reader = _reader_version()
        self._salts: dict[Domain, bytes] = {}
        self._stored = self._load()
        self._used: dict[bytes, dict[str, Any]] = {}
        self._added = 0

    def key(self, path: str, content: bytes, domain: Domain) -> bytes:
        if domain not in self._salts:
            reading = ascii((domain.folder, domain.profile.signature()))
            self._salts[domain] = hashlib.sha256(self._reader + reading.encode()).digest()
        return hashlib.sha256(self._salts[domain] + os.fsencode(path) + b"\0" + content).digest()

    def get(self, key: bytes) -> dict[str, Any] | None:
        fields = self._stored.get(key)
        if type(fields) is not dict or fields.keys() != _STORED:
            return None
        self._used[key] = fields
        return fields

    def put(self, key: bytes, fields: dict[str, Any]) -> None:
        self._used[key] = fields
        self._added += 1

    def save(self) -> None:
        # Parsing a few changed notes again is quicker than rewriting a large cache.
        if self._added * 50 > len(self._used):
            data = pickle.dumps(self._used, pickle.HIGHEST_PROTOCOL)
            with contextlib.suppress(OSError):
                write_atomically(self._file, zlib.crc32(data).to_bytes(4) + data, durable=False)

    def _load(self) -> dict[bytes, dict[str, Any]]:
        try:
            content = read_regular_file(self._file, _MAX_BYTES)
            if zlib.crc32(memoryview(content)[4:]).to_bytes(4) != content[:4]:
                return {}
            stream = io.BytesIO(content)
            stream.seek(4)
            return dict(_DataUnpickler(stream).load())
        except Exception:
            return {}


def _reader_version() -> bytes:
    sources = sorted(Path(__file__).parent.rglob("*.py"))
    return hashlib.sha256(b"".join(file.read_bytes() for file in sources)).digest()
