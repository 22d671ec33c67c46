"""The SQLite store in the cache folder."""

import sqlite3
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from engramlint.files import cache_dir


class LocalStore:
    def __init__(self, root: Path | None, note: Callable[[str], None]) -> None:
        cache_dir().mkdir(parents=True, exist_ok=True)
        self._database = sqlite3.connect(cache_dir() / "scores.sqlite" if root else ":memory:", timeout=30)
        self._database.execute("CREATE TABLE IF NOT EXISTS entries (key BLOB PRIMARY KEY, value BLOB)")

    def get(self, keys: Sequence[bytes]) -> dict[bytes, bytes]:
        found: dict[bytes, bytes] = {}
        for start in range(0, len(keys), 500):
            chunk = keys[start : start + 500]
            marks = ",".join("?" * len(chunk))
            found.update(
                self._database.execute(f"SELECT key, value FROM entries WHERE key IN ({marks})", chunk)
            )
        return found

    def put(self, values: Mapping[bytes, bytes]) -> None:
        with self._database:
            self._database.executemany("INSERT OR REPLACE INTO entries VALUES (?, ?)", values.items())

    @contextmanager
    def claim(self, domain: str, wait: float | None) -> Iterator[bool]:
        yield True

    def close(self) -> None:
        self._database.close()
