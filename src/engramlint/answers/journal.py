"""Writing several notes so that all change or none, even if the process is killed.

The journal lies in the user's state folder, where a repository cannot put one.
"""

import hashlib
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from engramlint.answers.draft import Refusal
from engramlint.archive.text import without_suffix
from engramlint.files import write_atomically
from engramlint.terminal import say

VERSION = 1
_LOCK_SECONDS = 30


class Write(NamedTuple):
    path: str
    old: bytes
    new: bytes


def state_dir() -> Path:
    if chosen := os.environ.get("ENGRAMLINT_STATE_DIR"):
        return Path(chosen).expanduser()
    import platformdirs

    return platformdirs.user_state_path("engramlint", appauthor=False)


def journal_of(root: Path) -> Path:
    name = hashlib.sha256(os.fsencode(root)).hexdigest()[:32]
    return state_dir() / "edits" / f"{name}.json"


def recover(root: Path) -> None:
    """Finish or undo an edit that was interrupted, and say so."""
    if os.path.exists(journal_of(root)):
        with _locked():
            _recover(root)


def write_all(root: Path, writes: Sequence[Write]) -> None:
    with _locked():
        _recover(root)
        files = [writable_file(root, write.path) for write in writes]
        if len(set(files)) < len(files):
            raise Refusal("two of the notes to edit are links to one file; nothing was written")
        for file, write in zip(files, writes, strict=True):
            if _content(file) != write.old:
                raise Refusal(f"{write.path} changed after it was read, so nothing was written; try again")
        journal = journal_of(root)
        _remove_leftovers(journal.parent)
        write_atomically(journal, _encode(writes))
        try:
            for file, write in zip(files, writes, strict=True):
                write_atomically(file, write.new)
        except BaseException as error:
            for file, write in zip(files, writes, strict=True):
                if _content(file) == write.new:
                    write_atomically(file, write.old)
            journal.unlink()
            if isinstance(error, OSError):
                raise Refusal(f"{error.filename}: {error.strerror}; no note was changed") from None
            raise
        journal.unlink()


def writable_file(root: Path, path: str) -> Path:
    """The file behind a note's path. Raises `Refusal` if it is not ours to replace."""
    file, top = Path(os.path.realpath(root / path)), root.resolve()
    if not file.is_relative_to(top) or ".git" in file.relative_to(top).parts:
        raise Refusal(f"{path} is a link that leaves the archive, so it is not edited")
    if without_suffix(file.name) == file.name:
        raise Refusal(f"{path} is a link to a file that is no note, so it is not edited")
    if not file.is_file():
        raise Refusal(f"{path} is gone, so nothing was written")
    # The mode is tested as well, since `access` allows root everything.
    if not (file.stat().st_mode & 0o222 and os.access(file, os.W_OK) and os.access(file.parent, os.W_OK)):
        raise Refusal(f"{path} is read-only, so it is not edited; make it and its folder writable")
    return file


@contextmanager
def _locked() -> Iterator[None]:
    """One lock serves all archives, since they can lie inside each other and an edit is brief."""
    import filelock

    folder = state_dir() / "edits"
    lock = filelock.FileLock(folder / "lock", timeout=_LOCK_SECONDS)
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock.acquire()
    except filelock.Timeout:
        raise Refusal("another engramlint is still editing notes; try again when it has finished") from None
    except OSError as error:
        advice = "set ENGRAMLINT_STATE_DIR to a writable folder"
        raise Refusal(
            f"the journal of edits cannot be kept in {folder}: {error.strerror}; {advice}"
        ) from None
    try:
        yield
    finally:
        lock.release()


def _recover(root: Path) -> None:
    journal = journal_of(root)
    if not journal.exists():
        return
    if _came_with_the_repository(root, journal):
        say(f"{journal} was ignored: a journal of edits that is committed to git is not trusted")
        return
    writes = _decode(journal)
    files: dict[Write, Path] = {}
    for write in writes:
        with suppress(Refusal):
            files[write] = writable_file(root, write.path)
    for folder in {file.parent for file in files.values()}:
        _remove_leftovers(folder)
    done = [write for write, file in files.items() if _content(file) == write.new]
    waiting = [write for write, file in files.items() if _content(file) == write.old]
    accounted = {*done, *waiting}
    changed = ", ".join(write.path for write in writes if write not in accounted)
    if done and changed:
        for write in done:
            write_atomically(files[write], write.old)
        undone = ", ".join(write.path for write in done)
        say(f"an interrupted edit was undone in {undone}; look at {changed}, which changed since")
    elif done and waiting:
        for write in waiting:
            write_atomically(files[write], write.new)
        say(f"an interrupted edit was finished in {', '.join(write.path for write in waiting)}")
    journal.unlink()


def _remove_leftovers(folder: Path) -> None:
    """The temporary files of a `write_atomically` that was killed."""
    for leftover in folder.glob(".engramlint-????????????.tmp"):
        leftover.unlink(missing_ok=True)


def _came_with_the_repository(root: Path, journal: Path) -> bool:
    """Possible only where the state folder was put inside the checkout."""
    from engramlint.archive.git import git_root, run_git

    top = git_root(root)
    if top is None or not Path(os.path.abspath(journal)).is_relative_to(top):
        return False
    inside = Path(os.path.abspath(journal)).relative_to(top)
    is_linked = journal.resolve() != top / inside
    return is_linked or bool(run_git(top, "--literal-pathspecs", "ls-files", "--", inside.as_posix()))


def _content(file: Path) -> bytes | None:
    try:
        return file.read_bytes()
    except OSError:
        return None


def _encode(writes: Sequence[Write]) -> bytes:
    import json

    files = [(path, old.decode("latin-1"), new.decode("latin-1")) for path, old, new in writes]
    return json.dumps({"version": VERSION, "files": files}).encode()


def _decode(journal: Path) -> list[Write]:
    import json

    with suppress(ValueError, TypeError, KeyError, AttributeError):
        stored = json.loads(journal.read_bytes())
        if stored["version"] == VERSION:
            return [
                Write(str(path), old.encode("latin-1"), new.encode("latin-1"))
                for path, old, new in stored["files"]
            ]
    advice = "look over the notes, then delete it"
    raise Refusal(f"{journal} records an interrupted edit that this version cannot read; {advice}")
