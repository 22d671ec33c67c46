import pytest

from engramlint.archive.engram import Domain
from engramlint.archive.parse import parse
from engramlint.archive.profiles import PROFILES
from engramlint.engine.workspace import open_workspaces


@pytest.fixture(scope="session")
def note():
    """Parses one file."""

    def read(content, profile="notes", path="note.md"):
        domain = Domain("default", "", PROFILES[profile], "")
        return parse(path, content if isinstance(content, bytes) else content.encode(), domain)

    return read


@pytest.fixture
def load(vault):
    """Writes files, and reads the archive around a path."""

    def read(files=(), path=".", *, use_cache=False):
        vault.write(dict(files))
        return open_workspaces([path])[0].load(use_cache=use_cache)

    return read
