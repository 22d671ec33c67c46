"""The editor's open files, and its names for files."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from pygls.uris import to_fs_path

from engramlint.archive.layout import CONFIG_NAME, find_root


class Document(NamedTuple):
    uri: str
    text: str
    version: int


class Documents:
    """Files are known by their real paths, and named to the editor as it named them."""

    def __init__(self) -> None:
        self.open: dict[Path, Document] = {}
        self.folders: set[Path] = set()
        """The editor's workspace folders."""
        self._spellings: dict[Path, Path] = {}

    def path_of(self, uri: str) -> Path | None:
        """None for what is no file, such as an untitled buffer."""
        name = to_fs_path(uri)
        return Path(os.path.realpath(name)) if name and "\0" not in name else None

    def learn(self, uri: str) -> Path | None:
        """As `path_of`, and remembers the symbolic links by which the editor reaches the folders above."""
        if path := self.path_of(uri):
            spelled = Path(to_fs_path(uri) or path)
            for folder in filter(os.path.isdir, (spelled, *spelled.parents)):
                self._spellings.setdefault(Path(os.path.realpath(folder)), folder)
        return path

    def uri_of(self, path: Path) -> str:
        if path in self.open:
            return self.open[path].uri
        known = next((folder for folder in path.parents if folder in self._spellings), None)
        return (self._spellings[known] / path.relative_to(known) if known else path).as_uri()

    def under(self, root: Path) -> dict[str, Document]:
        return {
            path.relative_to(root).as_posix(): document
            for path, document in self.open.items()
            if path.is_relative_to(root)
        }


def root_of(path: Path, folders: Iterable[Path]) -> Path:
    """A file's archive. Outside git and without settings, that of the workspace folder that holds it."""
    root = find_root(path)
    if os.path.exists(root / CONFIG_NAME) or os.path.exists(root / ".git"):
        return root
    around = [folder for folder in folders if root.is_relative_to(folder)]
    return find_root(max(around)) if around else root
