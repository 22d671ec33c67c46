"""One SQLite file of scores. Anything here may raise one of `ERRORS`."""

import os
import sqlite3
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Literal
from urllib.parse import quote

from engramlint.scores.checksums import sealed, unsealed
from engramlint.scores.locks import deadline_after, keep_trying

VERSION = 1
REFRESH_DAYS = 14
"""An entry's day of last use is rewritten no more often, so that reading seldom writes."""
_LAST_PLAUSIBLE_VERSION = 999
_KEYS_PER_QUERY = 500


class NewerVersion(Exception):
    pass


# A damaged schema can make SQLite's own message undecodable, and a damaged length can ask for any memory.
ERRORS = (sqlite3.Error, OSError, UnicodeDecodeError, MemoryError, NewerVersion)

Trouble = Literal["newer", "locked", "unwritable", "damaged"]
_TROUBLES: dict[int, Trouble] = {
    sqlite3.SQLITE_BUSY: "locked",
    sqlite3.SQLITE_LOCKED: "locked",
    sqlite3.SQLITE_PROTOCOL: "locked",
    sqlite3.SQLITE_READONLY: "unwritable",
    sqlite3.SQLITE_CANTOPEN: "unwritable",
    sqlite3.SQLITE_PERM: "unwritable",
    sqlite3.SQLITE_FULL: "unwritable",
    sqlite3.SQLITE_IOERR: "unwritable",
}


def trouble_of(error: BaseException) -> Trouble:
    if isinstance(error, NewerVersion):
        return "newer"
    if isinstance(error, OSError):
        return "unwritable"
    return _TROUBLES.get(getattr(error, "sqlite_errorcode", 0) & 0xFF, "damaged")


def day_number(seconds: float | None = None) -> int:
    return int((time.time() if seconds is None else seconds) // 86400)


class Database:
    def __init__(self, file: Path, wait: float, mode: Literal["create", "existing", "frozen"]) -> None:
        """`frozen` reads without the journal and its locks, which a read-only folder has no room for."""
        options = {"create": "mode=rwc", "existing": "mode=rw", "frozen": "mode=ro&immutable=1"}[mode]
        uri = f"file:{quote(os.fsencode(file), safe='')}?{options}"
        self._connection = sqlite3.connect(uri, timeout=wait, isolation_level=None, uri=True)
        self._connection.text_factory = bytes
        self.stale: set[bytes] = set()
        """Keys that were read, and whose day of last use is out of date."""
        self.damaged_values = 0
        try:
            if mode == "create" and not self._version():
                self._create(wait)
            if VERSION < (version := self._version()) <= _LAST_PLAUSIBLE_VERSION:
                raise NewerVersion
            if version != VERSION:
                raise sqlite3.DatabaseError(f"unknown version {version}")
            self._connection.execute("PRAGMA synchronous = NORMAL")
        except BaseException:
            self._connection.close()
            raise

    def get(self, keys: Sequence[bytes]) -> dict[bytes, bytes]:
        found, fresh = {}, day_number() - REFRESH_DAYS
        for start in range(0, len(keys), _KEYS_PER_QUERY):
            chunk = keys[start : start + _KEYS_PER_QUERY]
            query = f"SELECT key, value, used < ? FROM entries WHERE key IN ({','.join('?' * len(chunk))})"
            for key, stored, is_stale in self._connection.execute(query, (fresh, *chunk)).fetchall():
                if (value := unsealed(key, stored)) is None:
                    self.damaged_values += 1
                    continue
                found[key] = value
                if is_stale:
                    self.stale.add(key)
        return found

    def put(self, values: Mapping[bytes, bytes]) -> None:
        today = day_number()
        with self._transaction():
            rows = ((key, today, sealed(key, value)) for key, value in values.items())
            self._connection.executemany("INSERT OR REPLACE INTO entries VALUES (?, ?, ?)", rows)
            rows_read = ((today, key) for key in self.stale)
            self._connection.executemany("UPDATE entries SET used = ? WHERE key = ?", rows_read)
        self.stale.clear()

    def delete_unused_since(self, day: int) -> None:
        self._connection.execute("DELETE FROM entries WHERE used < ?", (day,))

    def wait_at_most(self, seconds: float) -> None:
        self._connection.execute(f"PRAGMA busy_timeout = {int(seconds * 1000)}")

    def close(self) -> None:
        self._connection.close()

    def _version(self) -> int:
        return int(self._connection.execute("PRAGMA user_version").fetchall()[0][0])

    def _create(self, wait: float) -> None:
        def switch_to_wal() -> bool:
            # When several processes start at once, this fails at once instead of waiting its turn.
            try:
                self._connection.execute("PRAGMA auto_vacuum = FULL")
                self._connection.execute("PRAGMA journal_mode = WAL").fetchall()
            except sqlite3.OperationalError as error:
                if trouble_of(error) != "locked" or time.monotonic() >= deadline:
                    raise
                return False
            return True

        deadline = deadline_after(wait)
        self._connection.execute("PRAGMA synchronous = NORMAL")
        keep_trying(switch_to_wal, deadline_after(None))
        with self._transaction():
            self._connection.execute(
                "CREATE TABLE IF NOT EXISTS entries (key BLOB PRIMARY KEY, used INTEGER, value BLOB)"
            )
            self._connection.execute(f"PRAGMA user_version = {VERSION}")

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        self._connection.execute("BEGIN IMMEDIATE")
        with self._connection:
            yield
