import pytest
from stores import dead_url, postgres, store_url  # noqa: F401

from engramlint.scores import open_store


class Machines:
    """Opens the store as another process would. With a server, each has a cache folder of its own."""

    def __init__(self, folder, monkeypatch):
        self.root = folder / "notes"
        self.notes = []
        self._folder = folder
        self._monkeypatch = monkeypatch
        self._count = 0

    def open(self, url="", root=None):
        if url:
            self._count += 1
            self._monkeypatch.setenv("ENGRAMLINT_CACHE_DIR", str(self._folder / f"cache-{self._count}"))
        return self.reopen(url, root)

    def reopen(self, url="", root=None):
        """On the machine that was used last."""
        return open_store(root or self.root, url, use_cache=True, note=self.notes.append)


@pytest.fixture
def machines(tmp_path, monkeypatch):
    return Machines(tmp_path, monkeypatch)
