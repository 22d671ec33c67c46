"""An archive as it would be if the editor saved all its buffers."""

import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

from engramlint.archive.limits import Unreadable
from engramlint.archive.sources import Overlay, WorkTree
from engramlint.archive.text import Decoded, decode
from engramlint.engine.settings import load_settings
from engramlint.engine.workspace import Workspace


def open_with(root: Path, texts: Mapping[str, str]) -> Workspace:
    source = _Buffers(WorkTree(root), texts)
    return Workspace(source, load_settings(source))


class _Buffers(Overlay):
    """Opening a file that git ignores does not make it a part of the archive."""

    def __init__(self, disk: WorkTree, texts: Mapping[str, str]) -> None:
        super().__init__(disk, {path: _as_saved(disk, path, text) for path, text in texts.items()})
        self._disk = disk
        self._new = [path for path in texts if not os.path.lexists(disk.root / path)]

    def list_files(self, enters: Callable[[str], bool]) -> list[str]:
        return sorted({*self._disk.list_files(enters), *self._new})

    @property
    def remarks(self) -> dict[str, str]:
        return self._disk.remarks


def _as_saved(disk: WorkTree, path: str, text: str) -> bytes:
    """Editors send neither the encoding nor the byte order mark, which they keep and some rules ask about."""
    text = text.removeprefix("\ufeff")
    with suppress(Unreadable, UnicodeError):
        _, encoding, bom = decode(disk.read(path))
        content = bom + text.encode(encoding)
        if decode(content) == Decoded(text, encoding, bom):
            return content
    return text.encode(errors="replace")
