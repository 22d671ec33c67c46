"""Parsed engrams as records, to pass between processes and to keep between runs."""

import hashlib
import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from engramlint.archive.cache_file import CacheFile, code_version, pack, unpack
from engramlint.archive.engram import Domain, Engram
from engramlint.archive.parse import parse
from engramlint.archive.parts import Heading, Link, Observation

Record = dict[str, Any]

_REQUIRED = frozenset({"title", "permalink", "status"})
_DEFAULTS: Record = {name: field.default for name, field in Engram.__dataclass_fields__.items()}
_DEFAULTS["ignores"] = {}
# Rows are packed as plain tuples, which pickle handles without calling Python.
_ROWS = {"headings": Heading, "links": Link, "observations": Observation}
_PACKED = {name: f"packed_{name}" for name in (*_ROWS, "frontmatter")}
_ALLOWED = _DEFAULTS.keys() - _PACKED.keys() - {"path", "domain", "content"} | {*_PACKED.values()}


class _Packed:
    """A large field. It is unpacked when first read, which for most engrams is never."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name
        self._row: Callable[[Any], Any] | None = None
        if name in _ROWS:
            self._row = partial(tuple.__new__, _ROWS[name])

    def __get__(self, engram: Engram, owner: type) -> Any:
        fields, name = vars(engram), self._name
        data = fields.get(_PACKED[name])
        try:
            if data is None:
                value = _DEFAULTS[name]
            else:
                value = tuple(map(self._row, unpack(data))) if self._row else unpack(data)
        except Exception:
            value = getattr(parse(engram.path, engram.content, engram.domain), name)
        fields[name] = value
        return value


class StoredEngram(Engram):
    """Made from a record by `StoredEngram.of`."""

    headings: Any = _Packed()
    links: Any = _Packed()
    observations: Any = _Packed()
    frontmatter: Any = _Packed()


def record_of(fields: dict[str, Any]) -> Record:
    record = {}
    for name, value in fields.items():
        if value == _DEFAULTS[name]:
            continue
        if name in _PACKED:
            record[_PACKED[name]] = pack(list(map(tuple, value)) if name in _ROWS else value)
        else:
            record[name] = value
    return record


class Keys:
    """A key covers all that an engram is made from: the reader's code, the profile, the path, the content."""

    def __init__(self) -> None:
        self._salts: dict[Domain, bytes] = {}

    def of(self, path: str, content: bytes, domain: Domain) -> bytes:
        if domain not in self._salts:
            reading = ascii((domain.folder, domain.profile.signature()))
            self._salts[domain] = hashlib.sha256(code_version("archive") + reading.encode()).digest()
        return hashlib.sha256(b"%b%b\0%b" % (self._salts[domain], os.fsencode(path), content)).digest()


class ParseCache:
    """One file per archive."""

    def __init__(self, root: Path) -> None:
        self._file = CacheFile("parsed", root)
        self._stored = self._file.load()
        self._used: dict[bytes, Record] = {}
        self._added = 0

    def get(self, key: bytes) -> Record | None:
        record = self._stored.get(key)
        if type(record) is not dict or not _REQUIRED <= record.keys() <= _ALLOWED:
            return None
        self._used[key] = record
        return record

    def put(self, key: bytes, record: Record) -> None:
        self._used[key] = record
        self._added += 1

    def save(self) -> None:
        # Parsing a few changed notes again is quicker than rewriting a large cache.
        if self._added * 100 > len(self._used):
            self._file.save(self._used)
