"""Where an archive's files come from. Paths are relative to its root, with `/`."""

import os
import stat
from collections.abc import Callable, Iterable, Mapping
from datetime import UTC, date, datetime
from functools import cached_property
from pathlib import Path
from typing import Protocol

from engramlint.archive.git import GitError, commit_days, git_root
from engramlint.archive.limits import MAX_FILE_BYTES, MAX_IGNORE_FILE_BYTES, Unreadable, too_large
from engramlint.archive.patterns import Patterns

_OPEN_FLAGS = os.O_RDONLY | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0)
# Rules that apply below a folder: what to put before a path, how much to cut from it, and the patterns.
_Ignores = tuple[tuple[str, int, Patterns], ...]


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


class WorkTree:
    """The files on disk. A path in `wanted` is listed even where `.gitignore` covers it."""

    def __init__(self, root: Path, wanted: Iterable[str] = ()) -> None:
        self.root = root
        self.remarks: dict[str, str] = {}
        """What the last listing passed over, with the reason."""
        self._prefix = os.path.join(os.path.realpath(root), "")
        self._wanted = frozenset(wanted)
        self._towards_wanted = self._wanted | {
            path[:end] for path in self._wanted for end, character in enumerate(path) if character == "/"
        }
        self._plain_files: set[str] = set()
        self._plain_folders = {""}

    def list_files(self, enters: Callable[[str], bool]) -> list[str]:
        self.remarks, self._plain_files, self._plain_folders = {}, set(), {""}
        others: list[str] = []
        pending = [("", self._inherited_ignores(), False)]
        while pending:
            folder, ignores, in_ignored = pending.pop()
            try:
                with os.scandir(self._prefix + folder) as listing:
                    entries = list(listing)
            except OSError:
                # Listed as if it were a note, so that it is reported and not passed over.
                others.append(folder)
                continue
            if any(entry.name == ".gitignore" for entry in entries):
                ignores += self._read_ignores(f"{folder}.gitignore", "", len(folder))
            for entry in entries:
                path, is_folder = folder + entry.name, entry.is_dir(follow_symlinks=False)
                ignored = in_ignored or (bool(ignores) and _is_ignored(path + "/" * is_folder, ignores))
                if ignored and path not in self._towards_wanted:
                    continue
                if entry.is_file(follow_symlinks=False):
                    self._plain_files.add(path)
                elif not is_folder:
                    others.append(path)
                elif entry.name != ".git" and enters(path):
                    self._plain_folders.add(f"{path}/")
                    is_named = ignored and path in self._wanted
                    pending.append((f"{path}/", () if is_named else ignores, ignored and not is_named))
        return sorted([*self._plain_files, *(path for path in others if self._is_listed(path, enters))])

    def _is_listed(self, path: str, enters: Callable[[str], bool]) -> bool:
        """For anything but a plain file. A link to a file that is listed anyway would be read twice."""
        real = self._real(path)
        if os.path.islink(self._prefix + path) and os.path.isdir(self._prefix + path):
            if enters(path) and (real is None or f"{real}/".lstrip("/") not in self._plain_folders):
                self.remarks[path] = "it is a symbolic link to a folder, and is not followed"
            return False
        return real not in self._plain_files

    def _real(self, path: str) -> str | None:
        """The path with its symbolic links resolved; None if that is outside the archive."""
        real = os.path.join(os.path.realpath(self._prefix + path), "")
        return real[len(self._prefix) : -1].replace(os.sep, "/") if real.startswith(self._prefix) else None

    def _inherited_ignores(self) -> _Ignores:
        top = git_root(self.root)
        if top is None:
            return ()
        steps = self.root.relative_to(top).parts
        inner = ["".join(f"{step}/" for step in steps[depth:]) for depth in range(len(steps) + 1)]
        ignores = self._read_ignores("../" * len(steps) + ".git/info/exclude", inner[0], 0)
        for depth in range(len(steps)):
            ignores += self._read_ignores("../" * (len(steps) - depth) + ".gitignore", inner[depth], 0)
        # An archive inside an ignored folder was asked for by name.
        return () if steps and _is_ignored("", ignores) else ignores

    def _read_ignores(self, path: str, prefix: str, cut: int) -> _Ignores:
        file = self._prefix + path
        try:
            content = b"" if os.path.islink(file) else read_regular_file(file, MAX_IGNORE_FILE_BYTES)
        except OSError:
            return ()
        except Unreadable as error:
            self.remarks[path] = error.message
            return ()
        lines = content.decode("utf-8-sig", "surrogateescape").replace("\r\n", "\n").split("\n")
        return ((prefix, cut, Patterns(lines)),) if any(line[:1] not in "#" for line in lines) else ()

    def read(self, path: str, limit: int = MAX_FILE_BYTES) -> bytes:
        try:
            if path not in self._plain_files:
                self._refuse_stray_link(path)
            return read_regular_file(self._prefix + path, limit)
        except (OSError, ValueError) as error:
            raise Unreadable(f"it cannot be read: {getattr(error, 'strerror', error)}") from None

    def _refuse_stray_link(self, path: str) -> None:
        real = self._real(path)
        if real is None:
            raise Unreadable("it is a symbolic link that leaves the archive, and is not followed")
        # What git keeps or ignores, such as `.env`, may be secret, and findings quote what they read.
        is_other_kind = (
            os.path.splitext(real)[1] != os.path.splitext(path)[1] and real not in self._plain_files
        )
        if real != path.rstrip("/") and (is_other_kind or ".git" in real.split("/")):
            raise Unreadable("it is a symbolic link to another kind of file, and is not followed")

    def exists(self, path: str) -> bool:
        if path in self._plain_files:
            return True
        folder = path[: path.rfind("/") + 1]
        if folder in self._plain_folders and "\\" not in path:
            return os.path.lexists(self._prefix + path)
        # Nothing is looked up outside the archive: what lies behind a link to there is taken on trust.
        return "\0" not in path and (
            self._real(os.path.dirname(path)) is None or os.path.lexists(self._prefix + path)
        )

    def modified(self, path: str) -> date | None:
        if path in self._commit_days:
            return self._commit_days[path]
        try:
            return datetime.fromtimestamp(os.lstat(self._prefix + path).st_mtime, UTC).date()
        except (OSError, ValueError, OverflowError):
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


def read_regular_file(path: str | Path, limit: int) -> bytes:
    # Opened without blocking, or a FIFO would hang the run.
    descriptor = os.open(path, _OPEN_FLAGS)
    try:
        info = os.fstat(descriptor)
        if not stat.S_ISREG(info.st_mode):
            raise Unreadable("it is not a regular file")
        if info.st_size > limit:
            raise too_large(limit)
        content = os.read(descriptor, info.st_size + 1)
        if len(content) == info.st_size:
            return content
        # It changed meanwhile, or the file system gives less than is asked for.
        with open(descriptor, "rb", buffering=0, closefd=False) as file:
            return content + file.readall()
    finally:
        os.close(descriptor)


def _is_ignored(path: str, ignores: _Ignores) -> bool:
    for prefix, cut, patterns in reversed(ignores):
        verdict = patterns.verdict(prefix + path[cut:])
        if verdict is not None:
            return verdict
    return False
