"""An archive as the index or a commit has it."""

import os
import posixpath
from collections.abc import Callable, Iterator
from datetime import date
from functools import cache, cached_property

from engramlint.archive.limits import MAX_FILE_BYTES, Unreadable, too_large
from engramlint.archive.sources import Source
from engramlint.changes.repository import Repository, Tree, blob_of, mode_of

_PLAIN_FILE, _SYMBOLIC_LINK, _SUBMODULE = "100", "120000", "160000"
_READ_AHEAD = (".md", ".markdown", ".yaml", ".yml")
_MAX_LINK_HOPS = 8


class Snapshot:
    """A `Source` for the part of a tree below `prefix`.

    What git never holds comes from the disk: submodules, ignored files, and untracked settings at the root.
    Any other untracked file does not exist, since it is not in the commit.
    """

    def __init__(self, repository: Repository, tree: Tree, prefix: str, disk: Source) -> None:
        self.root = disk.root
        self._repository = repository
        self._disk = disk
        self._disk_prefix = repository.prefix_of(disk.root)
        self._entries = _below(tree, prefix)
        odd = {path: e for path, e in self._entries.items() if not e.startswith(_PLAIN_FILE)}
        self._links = {path for path, entry in odd.items() if mode_of(entry) == _SYMBOLIC_LINK}
        self._submodules = {path for path, entry in odd.items() if mode_of(entry) == _SUBMODULE}
        self._sizes: dict[str, int] = {}
        self._contents: dict[str, bytes] = {}

    def list_files(self, enters: Callable[[str], bool]) -> list[str]:
        @cache
        def is_open(folder: str) -> bool:
            return not folder or (is_open(folder.rpartition("/")[0]) and enters(folder))

        left_out = self._submodules | {link for link in self._links if self._follow(link) in self._entries}
        files = [path for path in self._entries if is_open(path.rpartition("/")[0]) and path not in left_out]
        # Listing also tells the disk which files are plain, so it need not look for links on each read.
        on_disk = self._disk.list_files(
            lambda folder: (folder in self._folders or self._is_in_submodule(folder)) and enters(folder)
        )
        files += filter(self._is_in_submodule, on_disk) if self._submodules else ()
        return sorted(files)

    def read(self, path: str, limit: int = MAX_FILE_BYTES) -> bytes:
        if path in self._on_disk:
            try:
                return self._disk.read(path, limit)
            except Unreadable:
                pass  # It may have gone since git looked, and git still has it.
        target = self._follow(path)
        if target is None:
            raise Unreadable("it is a symbolic link that leaves the archive, and is not followed")
        if target not in self._entries:
            if not self._is_outside_git(target):
                raise Unreadable("it cannot be read: git does not track it")
            # By its own name, since the disk knows which links may be followed to such a file.
            return self._disk.read(path, limit)
        return self.read(target, limit) if target != path else self._blob(path, limit)

    def is_as_in(self, path: str, tree: Tree | None) -> bool:
        """Whether a plain file is the same in another tree, or for None in the work tree."""
        if path not in self._entries or path in self._links:
            return False
        if tree is None:
            return path in self._on_disk
        return tree.get(self._disk_prefix + path) == self._entries[path]

    def edited_in(self, tree: Tree) -> frozenset[str] | None:
        """The plain files that differ in another tree; None if it differs in anything else."""
        theirs = _below(tree, self._disk_prefix)
        if self._links or theirs.keys() != self._entries.keys():
            return None
        paths = frozenset(path for path, entry in theirs.items() if entry != self._entries[path])
        entries = (side[path] for path in paths for side in (theirs, self._entries))
        return paths if all(entry.startswith(_PLAIN_FILE) for entry in entries) else None

    def exists(self, path: str) -> bool:
        return path in self._entries or path in self._folders or self._is_outside_git(path)

    def modified(self, path: str) -> date | None:
        return self._disk.modified(path)

    @cached_property
    def _folders(self) -> set[str]:
        parents = {path.rpartition("/")[0] for path in self._entries}
        parents |= self._submodules
        return {"", ".", *(folder for parent in parents for folder in _upwards(parent))}

    def _is_in_submodule(self, path: str) -> bool:
        return not self._submodules.isdisjoint(_upwards(path))

    def _is_outside_git(self, path: str) -> bool:
        if not self._disk.exists(path):
            return False
        is_setting = path.startswith(".") and "/" not in path
        return (
            (is_setting and self._disk_prefix + path not in self._repository.index.entries)
            or self._is_in_submodule(path)
            or not self._links.isdisjoint(_upwards(path))
            or not self._repository.ignored.isdisjoint(_upwards(self._disk_prefix + path))
        )

    @cached_property
    def _on_disk(self) -> set[str]:
        """For these the disk is quicker, and has the bytes that the parse cache knows, line ends and all."""
        (staged, unlike_disk), prefix = self._repository.index, self._disk_prefix
        return {
            path
            for path, entry in self._entries.items()
            if staged.get(name := prefix + path) == entry and name not in unlike_disk
        } - self._links

    def _follow(self, path: str) -> str | None:
        """Where symbolic links lead; None if out of the archive, or in a circle."""
        for _ in range(_MAX_LINK_HOPS):
            if path not in self._links:
                return path
            try:
                target = os.fsdecode(self._blob(path, MAX_FILE_BYTES))
            except Unreadable:
                return None
            path = posixpath.normpath(posixpath.join(posixpath.dirname(path), target))
            if path.split("/")[0] in ("", "..") or "\0" in path:
                return None
        return None

    def _blob(self, path: str, limit: int) -> bytes:
        blob = blob_of(self._entries[path])
        if blob not in self._sizes:
            sizes = self._repository.sizes({blob, *(() if self._sizes else self._likely_blobs())})
            self._sizes |= sizes
            self._contents |= self._repository.contents(b for b in sizes if sizes[b] <= MAX_FILE_BYTES)
        if blob not in self._sizes:
            raise Unreadable("it cannot be read: this clone does not have its content")
        if self._sizes[blob] > limit:
            raise too_large(limit)
        return self._contents[blob] if blob in self._contents else self._repository.contents([blob])[blob]

    def _likely_blobs(self) -> Iterator[str]:
        for path, entry in self._entries.items():
            if path in self._links or (path not in self._on_disk and path.lower().endswith(_READ_AHEAD)):
                yield blob_of(entry)


def _below(tree: Tree, prefix: str) -> Tree:
    cut = len(prefix)
    return {path[cut:]: entry for path, entry in tree.items() if path.startswith(prefix)} if cut else tree


def _upwards(path: str) -> Iterator[str]:
    """A path, and the folders that hold it."""
    while path:
        yield path
        path = path.rpartition("/")[0]
