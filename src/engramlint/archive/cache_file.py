"""Cache files. Others may be able to write to their folder, so none may be able to run code.

Any trouble with one only costs time.
"""

import contextlib
import hashlib
import io
import os
import pickle
import sys
import zlib
from collections.abc import Container
from functools import cache
from pathlib import Path
from typing import Any

from engramlint.archive.sources import read_regular_file
from engramlint.files import cache_dir, write_atomically

_MAX_BYTES = 1 << 30
_DATA_MODULES = ("engramlint.archive.parts", "engramlint.archive.values")


class _DataUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if (module, name) == ("datetime", "date") or (module in _DATA_MODULES and name.isidentifier()):
            found = super().find_class(module, name)
            if module == "datetime" or (isinstance(found, type) and issubclass(found, tuple)):
                return found
        raise pickle.UnpicklingError(f"{module}.{name} is not data")


def pack(value: object) -> bytes:
    return pickle.dumps(value, pickle.HIGHEST_PROTOCOL)


def unpack(data: bytes | memoryview) -> Any:
    """Built-in values, dates and the parts of an engram. Raises for anything else."""
    return _DataUnpickler(io.BytesIO(data)).load()


@cache
def code_version(*packages: str) -> bytes:
    """Changes with the source of these packages of ours, and with Python, whose Unicode tables they use."""
    top = os.path.dirname(os.path.dirname(__file__))
    folders = (listing for package in packages for listing in os.walk(os.path.join(top, package)))
    files = sorted(
        os.path.join(at, name) for at, _, names in folders for name in names if name.endswith(".py")
    )
    sources = (read_regular_file(file, _MAX_BYTES) for file in files)
    return hashlib.sha256(sys.version.encode() + b"".join(sources)).digest()


class CacheFile:
    """One archive's mapping in one area of the cache folder. With `part`, one of its further mappings."""

    def __init__(self, area: str, root: Path, part: str = "") -> None:
        name = hashlib.sha256(os.fsencode(root)).hexdigest()[:24]
        self._file = cache_dir() / area / (f"{name}.{part}" if part else name)

    def remove_parts(self, but: Container[str]) -> None:
        with contextlib.suppress(OSError):
            for file in self._file.parent.glob(f"{self._file.stem}.*"):
                if file.suffix[1:] not in but:
                    file.unlink()

    def load(self) -> dict[Any, Any]:
        try:
            content = memoryview(read_regular_file(self._file, _MAX_BYTES))
            return dict(unpack(content[4:])) if zlib.crc32(content[4:]).to_bytes(4) == content[:4] else {}
        except Exception:
            return {}

    def save(self, entries: dict[Any, Any]) -> None:
        data = pack(entries)
        with contextlib.suppress(OSError):
            write_atomically(self._file, zlib.crc32(data).to_bytes(4) + data, durable=False)
