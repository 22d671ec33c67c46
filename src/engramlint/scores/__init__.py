"""Embeddings and scores, keyed by a hash of their content and model. A store holds no note text."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Protocol


class Store(Protocol):
    """No method raises: a store that fails says so once, and then only costs time."""

    def get(self, keys: Sequence[bytes]) -> dict[bytes, bytes]:
        """The values of those keys that are stored."""

    def put(self, values: Mapping[bytes, bytes]) -> None:
        """Stored for good when this returns."""

    def claim(self, domain: str, wait: float | None) -> AbstractContextManager[bool]:
        """The sole right to score a domain, or False after `wait` seconds. None waits for it."""


@contextmanager
def open_store(root: Path, url: str, *, use_cache: bool, note: Callable[[str], None]) -> Iterator[Store]:
    """The shared store at `url`, or else the local one of the archive at `root`."""
    from engramlint.scores.local import LocalStore

    store = LocalStore(root if use_cache else None, note)
    try:
        yield store
    finally:
        store.close()
