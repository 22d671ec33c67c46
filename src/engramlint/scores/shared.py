"""A team's store: PostgreSQL behind the local store, which keeps a copy and serves alone if need be."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from engramlint.errors import how_to_install
from engramlint.scores import address
from engramlint.scores.local import LocalStore
from engramlint.scores.locks import deadline_after, keep_trying

if TYPE_CHECKING:
    from engramlint.scores.postgres import Server

T = TypeVar("T")

_RETRY_SECONDS = 5
# Each rule opens the store anew. By URL, until when to repeat what was said instead of waiting again.
_outages: dict[str, tuple[float, str]] = {}


class SharedStore:
    def __init__(self, local: LocalStore, root: Path, url: str, note: Callable[[str], None]) -> None:
        self._local = local
        self._root = root
        self._url = url
        self._note = note
        self._server: Server | None = None
        self._outage = ""
        self._has_written = False
        until, cause = _outages.get(url, (0, ""))
        if time.monotonic() < until:
            self._say(cause)
        else:
            self._connect()

    def get(self, keys: Sequence[bytes]) -> dict[bytes, bytes]:
        held = self._local.get(keys)

        def exchange(server: "Server") -> dict[bytes, bytes]:
            # What was scored before the server was set up, or while it was down, is shared now.
            server.put({key: held[key] for key in server.lacking(list(held))})
            server.mark_used(keys)
            return server.get([key for key in keys if key not in held])

        fetched = self._try(exchange) or {}
        self._local.put(fetched)
        return held | fetched

    def put(self, values: Mapping[bytes, bytes]) -> None:
        self._local.put(values)
        self._try(lambda server: server.put(values))
        self._has_written = True

    @contextmanager
    def claim(self, domain: str, wait: float | None) -> Iterator[bool]:
        """The local lock too, which still keeps this machine's processes apart when the server is gone."""
        deadline, name = deadline_after(wait), f"{self._archive}:{domain}"

        def lock() -> bool:
            return self._try(lambda server: server.try_lock(name)) is not False

        with self._local.claim(domain, wait) as claimed_here:
            claimed = claimed_here and keep_trying(lock, deadline)
            try:
                yield claimed
            finally:
                if claimed:
                    self._try(lambda server: server.unlock(name))

    def close(self) -> None:
        if self._has_written and self._server and self._server.is_read_only:
            shown = address.shown_url(self._url)
            self._note(f"the shared store {shown} is read-only for this user, so new scores stay local")
        elif self._has_written:
            self._try(lambda server: server.prune())
        if self._server:
            self._server.close()
        if self._outage:
            _outages[self._url] = (time.monotonic() + _RETRY_SECONDS, self._outage)

    @cached_property
    def _archive(self) -> str:
        return address.shared_name(self._root)

    def _connect(self) -> None:
        if not self._url.startswith(address.SCHEMES):
            return self._give_up("`store` must start with postgresql://")
        try:
            import psycopg

            from engramlint.scores.postgres import Server
        except ImportError:
            return self._give_up(f"it needs psycopg; {how_to_install('postgres')}")
        try:
            self._server = Server(self._url)
        except (psycopg.Error, OSError, ValueError) as error:
            self._give_up(self._cause(error))

    def _try(self, action: "Callable[[Server], T]") -> T | None:
        if self._server is None:
            return None
        import psycopg

        try:
            return action(self._server)
        except psycopg.Error as error:
            self._server.close()
            self._server = None
            self._give_up(self._cause(error))
            return None

    def _cause(self, error: Exception) -> str:
        if not address.is_unambiguous(self._url):
            return "check the URL, in which a password must be percent-encoded"
        first_line = str(error).strip().partition("\n")[0] or type(error).__name__
        return " ".join(first_line.rpartition("failed: ")[2].removeprefix("FATAL:").split())[:160]

    def _give_up(self, cause: str) -> None:
        self._outage = cause
        self._say(cause)

    def _say(self, cause: str) -> None:
        shown = address.shown_url(self._url)
        self._note(f"the shared store {shown} is unavailable ({cause}), so the local store serves")
