"""Embeddings and scores, keyed by a hash of their content and model. A store holds no note text."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path
from typing import Protocol, TypeVar

T = TypeVar("T")


class Store(Protocol):
    """No method raises: a store that fails says so once, and then only costs time."""

    def get(self, keys: Sequence[bytes]) -> dict[bytes, bytes]:
        """The values of those keys that are stored."""

    def put(self, values: Mapping[bytes, bytes]) -> None:
        """Stored for good when this returns."""

    def claim(self, domain: str, wait: float | None) -> AbstractContextManager[bool]:
        """The sole right to score a domain, or False after `wait` seconds. None waits for it. Claims nest."""


@contextmanager
def open_store(root: Path, url: str, *, use_cache: bool, note: Callable[[str], None]) -> Iterator[Store]:
    """The local store of the archive at `root`, backed by the shared one if there is a `url`."""
    from engramlint.scores.housekeeping import tidy_cache
    from engramlint.scores.local import LocalStore, MemoryStore

    if not use_cache:
        yield MemoryStore()
        return
    tidy_cache(root)
    with closing(LocalStore(root, note)) as local:
        if not url:
            yield local
            return
        from engramlint.scores.shared import SharedStore

        with closing(SharedStore(local, root, url, note)) as shared:
            yield shared


def free_first(store: Store, domains: Iterable[tuple[str, T]]) -> Iterator[T]:
    """The work for each named domain, under its claim. What another process holds comes last, unclaimed.

    So processes split the domains instead of queueing up for the first.
    """
    held_elsewhere = []
    for name, work in domains:
        with store.claim(name, 0) as claimed:
            if claimed:
                yield work
            else:
                held_elsewhere.append(work)
    yield from held_elsewhere
