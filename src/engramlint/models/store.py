"""Built models on disk: written whole or not at all, and checked when they are opened."""

from __future__ import annotations

import errno
import hashlib
import json
import os
import re
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from engramlint import terminal

from .catalog import BUILT_IN, folder_of, model_dir
from .errors import DamagedModelError, ModelError, summary

MANIFEST = "manifest.json"
SCRATCH = ".partial"
FULL_DISK = (errno.ENOSPC, errno.EDQUOT)
UNUSED_DAYS = 90
_DAY = 86400

Facts = dict[str, Any]
Progress = Callable[[str], None]

# The folder may be shared with other things, so only names of this form are counted or deleted.
_OURS = re.compile(rf"({'|'.join(BUILT_IN)})-[0-9a-f]{{12}}|exported-.+")


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def read_manifest(folder: Path) -> dict[str, Any]:
    try:
        manifest: dict[str, Any] = json.loads((folder / MANIFEST).read_bytes())
        if manifest["checksum"] != _checksum(manifest):
            raise ValueError("wrong checksum")
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise DamagedModelError(f"{folder / MANIFEST} is damaged or unreadable") from error
    return manifest


def verify(folder: Path, *, thorough: bool = False) -> Facts:
    """Check a build and return its facts. Only files whose time changed are hashed, unless `thorough`."""
    manifest = read_manifest(folder)
    touched = False
    for name, entry in manifest["files"].items():
        path = folder / name
        try:
            stat = path.stat()
            moved = stat.st_mtime_ns != entry.get("mtime_ns")
            if stat.st_size != entry["size"] or ((moved or thorough) and sha256(path) != entry["sha256"]):
                raise DamagedModelError(f"{path} is truncated or damaged")
        except OSError as error:
            raise DamagedModelError(f"{path} is missing or unreadable") from error
        entry["mtime_ns"] = stat.st_mtime_ns
        touched |= moved
    if touched:  # Copied, or restored from a CI cache: spare the next run the hashing.
        with suppress(OSError):
            _write_manifest(folder, manifest)
    facts: Facts = manifest["facts"]
    return facts


def install(folder: Path, build: Callable[[Path], Facts], say: Progress, *, replace: bool = False) -> Facts:
    """Run `build` in a scratch folder and move the result to `folder`, unless another process did."""
    with _locked(folder.parent, say):
        if not replace:
            with suppress(DamagedModelError):
                return verify(folder, thorough=True)
        _prune(folder, say)  # First, since the build may need the room.
        scratch = folder.parent / SCRATCH
        staged = scratch / "new"
        try:
            staged.mkdir(parents=True)
            facts = build(staged)
            files = {path.relative_to(staged).as_posix(): _seal(path) for path in _files(staged)}
            _write_manifest(staged, {"facts": facts, "files": files})
            if folder.exists():
                folder.rename(scratch / "old")
            staged.rename(folder)
        finally:
            shutil.rmtree(scratch, ignore_errors=True)
    return facts


def mark_used(folder: Path) -> None:
    """A build's folder carries the day of its last use."""
    with suppress(OSError):
        if _idle_days(folder) >= 1:
            os.utime(folder)


def _idle_days(folder: Path) -> float:
    return (time.time() - folder.stat().st_mtime) / _DAY


def _prune(successor: Path, say: Progress) -> None:
    """Delete other builds of this model, but only long unused ones: another installation may need its own."""
    name = successor.name.partition("-")[0]
    others = [folder for folder in _builds() if folder != successor and folder.name.startswith(f"{name}-")]
    for folder in others if name in BUILT_IN else ():
        with suppress(OSError):
            # A link is the user's own arrangement.
            if _idle_days(folder) > UNUSED_DAYS and not folder.is_symlink():
                _delete(folder)
                say(f"deleted {folder}, which no run has used for {UNUSED_DAYS} days")


def _delete(folder: Path) -> None:
    """In one step, as far as any other process can tell. Needs the lock."""
    if folder.is_symlink():
        folder.unlink()
    else:
        shutil.rmtree(folder.rename(folder.parent / SCRATCH))


def remove(name: str | None = None, say: Progress = terminal.say) -> list[Path]:
    """Delete every build of a model, or of all models. Returns the folders that were deleted."""
    if not model_dir().is_dir():
        return []
    with _locked(model_dir(), say):
        doomed = _builds()
        if name in BUILT_IN:
            doomed = [folder for folder in doomed if folder.name.startswith(f"{name}-")]
        elif name is not None:
            doomed = [folder for folder in doomed if folder == folder_of(name)]
        for folder in doomed:
            _delete(folder)
    return doomed


def disk_used() -> int:
    """The size in bytes of all built models."""
    total = 0
    for folder in _builds():
        with suppress(OSError):
            total += sum(path.stat().st_size for path in _files(folder))
    return total


def write_failure(error: OSError, place: object, variable: str) -> ModelError:
    if error.errno in FULL_DISK:
        return ModelError(f"the disk that holds {place} is full; free 4 GB or set {variable} to another disk")
    return ModelError(
        f"cannot write to {place} ({error.strerror or summary(error)}); set {variable} to a writable folder"
    )


def _files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.is_file())


def _builds() -> list[Path]:
    return sorted(path for path in model_dir().glob("*") if _OURS.fullmatch(path.name) and path.is_dir())


@contextmanager
def _locked(root: Path, say: Progress) -> Iterator[None]:
    """One lock for all models: it also keeps two builds from adding up their memory."""
    from filelock import FileLock, Timeout

    try:
        root.mkdir(parents=True, exist_ok=True)
        lock = FileLock(root / ".lock")
        try:
            lock.acquire(timeout=0)
        except Timeout:
            say("waiting for another engramlint process that is building a model")
            lock.acquire()
        try:
            shutil.rmtree(root / SCRATCH, ignore_errors=True)  # Left by a build that was killed.
            yield
        finally:
            lock.release()
    except OSError as error:
        raise write_failure(error, root, "ENGRAMLINT_MODEL_DIR") from error


def _seal(path: Path) -> dict[str, object]:
    with path.open("r+b") as file:
        os.fsync(file.fileno())  # Or a power cut could leave the right size and time over lost content.
    stat = path.stat()
    return {"size": stat.st_size, "mtime_ns": stat.st_mtime_ns, "sha256": sha256(path)}


def _checksum(manifest: dict[str, Any]) -> str:
    files = {name: (entry["size"], entry["sha256"]) for name, entry in manifest["files"].items()}
    return hashlib.sha256(json.dumps([manifest["facts"], files], sort_keys=True).encode()).hexdigest()


def _write_manifest(folder: Path, manifest: dict[str, Any]) -> None:
    draft = folder / f"{MANIFEST}.{os.getpid()}"
    try:
        draft.write_text(json.dumps({**manifest, "checksum": _checksum(manifest)}, indent=1), "utf-8")
        draft.replace(folder / MANIFEST)
    finally:
        draft.unlink(missing_ok=True)
