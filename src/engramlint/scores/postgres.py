"""The table and the advisory locks on a PostgreSQL server. Anything here may raise `psycopg.Error`."""

import hashlib
import os
import socket
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, LiteralString

import psycopg
from psycopg.conninfo import conninfo_to_dict

from engramlint.scores.checksums import sealed, unsealed
from engramlint.scores.database import REFRESH_DAYS
from engramlint.scores.housekeeping import UNUSED_DAYS

CONNECT_SECONDS = 2
"""The least that libpq allows."""
ANSWER_SECONDS = 10.0
_KEYS_PER_QUERY = 2000
_VARIABLES = {"connect_timeout": "PGCONNECT_TIMEOUT", "application_name": "PGAPPNAME"}

# The format's version is in the table's name, so that a fleet can upgrade one machine at a time.
_CREATE = """
    SELECT pg_advisory_xact_lock(hashtext('engramlint_scores_v1'));
    CREATE TABLE IF NOT EXISTS engramlint_scores_v1 (
        key bytea PRIMARY KEY, value bytea NOT NULL, used date NOT NULL DEFAULT current_date);
    CREATE INDEX IF NOT EXISTS engramlint_scores_v1_used ON engramlint_scores_v1 (used)"""
# The keepalives free the locks of a machine that vanished without closing its connection.
_START = """
    SELECT to_regclass('engramlint_scores_v1') IS NOT NULL, set_config('tcp_keepalives_idle', '30', false),
        set_config('tcp_keepalives_interval', '10', false), set_config('tcp_keepalives_count', '3', false)"""
_PUT = """
    INSERT INTO engramlint_scores_v1 (key, value) SELECT * FROM unnest(%b::bytea[], %b::bytea[])
    ON CONFLICT (key) DO UPDATE SET value = excluded.value, used = current_date"""
_REFRESH = """
    UPDATE engramlint_scores_v1 SET used = current_date WHERE key IN (
        SELECT key FROM engramlint_scores_v1 WHERE key = ANY(%b) AND used < current_date - %s::int
        FOR UPDATE SKIP LOCKED)"""
_PRUNE = """
    DELETE FROM engramlint_scores_v1 WHERE key IN (
        SELECT key FROM engramlint_scores_v1 WHERE used < current_date - %s::int
        LIMIT 20000 FOR UPDATE SKIP LOCKED)"""


class Server:
    def __init__(self, url: str) -> None:
        try:
            given = conninfo_to_dict(url)
        except (psycopg.Error, ValueError):
            # libpq's message would quote the URL.
            raise psycopg.ProgrammingError("the URL is malformed") from None
        # An argument would beat libpq's own variables, which are the user's choice too.
        given |= {name: value for name, variable in _VARIABLES.items() if (value := os.environ.get(variable))}
        defaults = {"connect_timeout": CONNECT_SECONDS, "application_name": "engramlint"}
        options: dict[str, Any] = {name: value for name, value in defaults.items() if name not in given}
        self._connection = psycopg.connect(url, autocommit=True, prepare_threshold=None, **options)
        self.is_read_only = False
        try:
            if not self._ask(_START)[0][0]:
                self._ask(_CREATE)
        except BaseException:
            self._connection.close()
            raise

    def get(self, keys: Sequence[bytes]) -> dict[bytes, bytes]:
        query = "SELECT key, value FROM engramlint_scores_v1 WHERE key = ANY(%b)"
        rows = (row for chunk in _chunks(keys) for row in self._ask(query, chunk))
        return {key: value for key, stored in rows if (value := unsealed(key, stored)) is not None}

    def lacking(self, keys: Sequence[bytes]) -> list[bytes]:
        query = "SELECT unnest(%b::bytea[]) EXCEPT SELECT key FROM engramlint_scores_v1 WHERE key = ANY(%b)"
        return [key for chunk in _chunks(keys) for (key,) in self._ask(query, chunk, chunk)]

    def put(self, values: Mapping[bytes, bytes]) -> None:
        # In one order everywhere, or two machines that write the same keys could deadlock.
        for chunk in _chunks(sorted(values)):
            self._write(_PUT, chunk, [sealed(key, values[key]) for key in chunk])

    def mark_used(self, keys: Sequence[bytes]) -> None:
        for chunk in _chunks(keys):
            self._write(_REFRESH, chunk, REFRESH_DAYS)

    def prune(self) -> None:
        # Twice as long as at home: the server cannot tell how long a machine has lived on its own copy.
        with suppress(psycopg.errors.InsufficientPrivilege):
            self._ask(_PRUNE, 2 * UNUSED_DAYS)

    def try_lock(self, name: str) -> bool:
        return bool(self._ask("SELECT pg_try_advisory_lock(%s::bigint)", _lock_number(name))[0][0])

    def unlock(self, name: str) -> None:
        self._ask("SELECT pg_advisory_unlock(%s::bigint)", _lock_number(name))

    def close(self) -> None:
        self._connection.close()

    def _write(self, query: LiteralString, *parameters: object) -> None:
        try:
            if not self.is_read_only:
                self._ask(query, *parameters)
        except (psycopg.errors.InsufficientPrivilege, psycopg.errors.ReadOnlySqlTransaction):
            self.is_read_only = True

    def _ask(self, query: LiteralString, *parameters: object) -> list[Any]:
        # libpq has no timeout for an answer, and a frozen server keeps its connections alive.
        watchdog = threading.Timer(ANSWER_SECONDS, _hang_up, [self._connection.fileno()])
        watchdog.daemon = True
        started = time.monotonic()
        watchdog.start()
        try:
            cursor = self._connection.execute(query, parameters or None, binary=bool(parameters))
            return cursor.fetchall() if cursor.description else []
        except psycopg.OperationalError:
            if time.monotonic() - started >= ANSWER_SECONDS:
                raise psycopg.OperationalError(f"no answer in {ANSWER_SECONDS:g} seconds") from None
            raise
        finally:
            watchdog.cancel()


def _hang_up(descriptor: int) -> None:
    with suppress(OSError), socket.fromfd(descriptor, socket.AF_INET, socket.SOCK_STREAM) as duplicate:
        duplicate.shutdown(socket.SHUT_RDWR)


def _chunks(keys: Sequence[bytes]) -> Iterator[list[bytes]]:
    return (list(keys[start : start + _KEYS_PER_QUERY]) for start in range(0, len(keys), _KEYS_PER_QUERY))


def _lock_number(name: str) -> int:
    return int.from_bytes(hashlib.sha256(f"engramlint {name!a}".encode()).digest()[:8], signed=True)
