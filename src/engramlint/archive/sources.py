"""Where an archive's files come from. Paths are relative to its root, with `/`."""

import os
import stat
from collections.abc import Callable, Iterable, Mapping
from datetime import UTC, date, datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from engramlint.archive.git import GitError, commit_days, git_root
from engramlint.archive.limits import MAX_FILE_BYTES, Unreadable

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

_OPEN_FLAGS = os.O_RDONLY | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0)
# Rules that apply below a folder: what to put before a path, how much to cut from it, and the patterns.
_Ignores = tuple[tuple[str, int, "GitIgnoreSpec"], ...]


class Source(Protocol):
    root: Path

    def list_files(self, enters: Callable[[str], bool]) -> list[str]:
        """Every file that is not ignored, sorted, in the folders for which `enters` holds."""

    def read(self, path: str, limit: int = MAX_FILE_BYTES) -> bytes:
        """Raises `Unreadable`, also for a file over the limit."""

    def exists(self, path: str) -> bool:
        """Whether a file or folder is there, be it ignored or hidden."""

    def modified(self, path: str) -> date | None:
        """The day of the last change."""


def too_large(limit: int) -> Unreadable:
    return Unreadable(f"the file is over the limit of {limit // 1024 // 1024} MiB")


def ignore_patterns(lines: Iterable[str]) -> "GitIgnoreSpec":
    """Like git, skips a pattern that is invalid."""
    from pathspec import GitIgnoreSpec

    def is_valid(line: str) -> bool:
        try:
            GitIgnoreSpec.from_lines([line])
        except Exception:
            return False
        return True

    lines = list(lines)
    try:
        return GitIgnoreSpec.from_lines(lines)
    except Exception:
        return GitIgnoreSpec.from_lines(filter(is_valid, lines))


class WorkTree:
    """The files on disk. A path in `wanted` is listed even where `.gitignore` covers it."""

    def __init__(self, root: Path, wanted: Iterable[str] = ()) -> None:
        self.root = root
        self._prefix = os.path.join(root, "")
        self._wanted = tuple(wanted)
        self._plain_files: set[str] = set()

    def list_files(self, enters: Callable[[str], bool]) -> list[str]:
        found: list[str] = []
        pending = [("", self._inherited_ignores())]
        while pending:
            folder, ignores = pending.pop()
            try:
                with os.scandir(self._prefix + folder) as listing:
                    entries = list(listing)
            except OSError:
                # Listed as if it were a note, so that it is reported and not passed over.
                found.append(folder)
                continue
            if any(entry.name == ".gitignore" for entry in entries):
                ignores += _read_ignores(self.root / folder / ".gitignore", "", len(folder))
            for entry in entries:
                is_folder = entry.is_dir(follow_symlinks=False)
                path = folder + entry.name + "/" * is_folder
                ignored = bool(ignores) and _is_ignored(path, ignores)
                if ignored and not any(
                    (wanted + "/").startswith(path.rstrip("/") + "/") for wanted in self._wanted
                ):
                    continue
                if not is_folder:
                    found.append(path)
                    if entry.is_file(follow_symlinks=False):
                        self._plain_files.add(path)
                elif entry.name != ".git" and enters(path[:-1]):
                    pending.append((path, () if ignored and path[:-1] in self._wanted else ignores))
        return sorted(path for path in found if path in self._plain_files or not self._is_twin(path))

    def _is_twin(self, path: str) -> bool:
        """A symbolic link to a file that is listed under its own name would be read twice."""
        real = os.path.realpath(self._prefix + path)
        return (
            real.startswith(self._prefix)
            and real[len(self._prefix) :].replace(os.sep, "/") in self._plain_files
        )

    def _inherited_ignores(self) -> _Ignores:
        top = git_root(self.root)
        if top is None:
            return ()
        above = [folder for folder in reversed(self.root.parents) if folder.is_relative_to(top)]
        files = [(top / ".git/info/exclude", top), *((folder / ".gitignore", folder) for folder in above)]
        ignores: _Ignores = ()
        for file, folder in files:
            ignores += _read_ignores(
                file, "".join(f"{part}/" for part in self.root.relative_to(folder).parts), 0
            )
        # An archive inside an ignored folder was asked for by name.
        return () if top != self.root and _is_ignored("", ignores) else ignores

    def read(self, path: str, limit: int = MAX_FILE_BYTES) -> bytes:
        if path not in self._plain_files and not self._stays_inside(path):
            raise Unreadable("it is a symbolic link that leaves the archive, and is not followed")
        try:
            return _read_regular_file(self._prefix + path, limit)
        except OSError as error:
            raise Unreadable(f"it cannot be read: {error.strerror}") from None

    def _stays_inside(self, path: str) -> bool:
        return os.path.join(os.path.realpath(self._prefix + path), "").startswith(self._prefix)

    def exists(self, path: str) -> bool:
        return path in self._plain_files or os.path.lexists(self._prefix + path)

    def modified(self, path: str) -> date | None:
        if path in self._commit_days:
            return self._commit_days[path]
        try:
            return datetime.fromtimestamp(os.lstat(self._prefix + path).st_mtime, UTC).date()
        except OSError:
            return None

    @cached_property
    def _commit_days(self) -> dict[str, date]:
        """A checkout resets file times, so git's dates come first."""
        try:
            return commit_days(self.root) if git_root(self.root) else {}
        except GitError:
            return {}


class Overlay:
    """Another source, with some files replaced or added: an editor's unsaved buffers."""

    def __init__(self, base: Source, buffers: Mapping[str, bytes]) -> None:
        self.root = base.root
        self._base = base
        self._buffers = buffers

    def list_files(self, enters: Callable[[str], bool]) -> list[str]:
        return sorted({*self._base.list_files(enters), *self._buffers})

    def read(self, path: str, limit: int = MAX_FILE_BYTES) -> bytes:
        if path not in self._buffers:
            return self._base.read(path, limit)
        if len(self._buffers[path]) > limit:
            raise too_large(limit)
        return self._buffers[path]

    def exists(self, path: str) -> bool:
        return path in self._buffers or self._base.exists(path)

    def modified(self, path: str) -> date | None:
        return datetime.now(UTC).date() if path in self._buffers else self._base.modified(path)


def _read_regular_file(path: str | Path, limit: int) -> bytes:
    # Opened without blocking, or a FIFO would hang the run.
    descriptor = os.open(path, _OPEN_FLAGS)
    try:
        info = os.fstat(descriptor)
        if not stat.S_ISREG(info.st_mode):
            raise Unreadable("it is not a regular file")
        if info.st_size > limit:
            raise too_large(limit)
        with open(descriptor, "rb", buffering=0, closefd=False) as file:
            return file.readall()
    finally:
        os.close(descriptor)


def _read_ignores(file: Path, prefix: str, cut: int) -> _Ignores:
    try:
        content = b"" if file.is_symlink() else _read_regular_file(file, MAX_FILE_BYTES)
    except (OSError, Unreadable):
        return ()
    lines = content.decode("utf-8-sig", "surrogateescape").replace("\r\n", "\n").split("\n")
    patterns = [line for line in lines if line.strip() and not line.startswith("#")]
    return ((prefix, cut, ignore_patterns(patterns)),) if patterns else ()


def _is_ignored(path: str, ignores: _Ignores) -> bool:
    for prefix, cut, patterns in reversed(ignores):
        verdict = patterns.check_file(prefix + path[cut:]).include
        if verdict is not None:
            return verdict
    return False
