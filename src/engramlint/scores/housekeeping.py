"""Measuring, pruning and deleting what the cache folder holds."""

import os
import time
from contextlib import closing, suppress
from pathlib import Path

from engramlint.errors import EngramlintError
from engramlint.scores import places

UNUSED_DAYS = 90
_DAY = 86400


def stamp_if_due(file: Path, days: float) -> float | None:
    """Renew a file's time if it is over `days` old, and return the old time: 0 if the file is new."""
    previous = places.last_change(file)
    if abs(time.time() - previous) < days * _DAY:
        return None
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        os.close(os.open(file, os.O_WRONLY | os.O_CREAT | getattr(os, "O_NOFOLLOW", 0), 0o666))
        os.utime(file, (now := time.time(), now))
    except OSError:
        return None
    return previous


def tidy_cache(root: Path) -> None:
    """Mark this archive as in use and, once a day, delete all that is kept for those long unused."""
    if stamp_if_due(places.place("scans", root) / "used", 1) is None:
        return
    kept: dict[str, list[Path]] = {}
    for area in places.AREAS:
        for archive, path in places.entries(area):
            kept.setdefault(archive, []).append(path)
    for paths in kept.values():
        is_unused = max(map(places.last_change, paths)) < time.time() - UNUSED_DAYS * _DAY
        for path in paths:
            # A folder with a suffix is what a killed deletion left. An empty one may be another's new start.
            if (is_unused and _is_old(path)) or path.suffix == ".old":
                with suppress(OSError):
                    places.discard(path)


def _is_old(path: Path) -> bool:
    try:
        return path.lstat().st_mtime < time.time() - _DAY
    except OSError:
        return False


def forget_scores(root: Path) -> int:
    """Delete an archive's local scores, and the outcomes drawn from them. Returns the bytes freed."""
    folder, outcomes = places.place("scores", root), places.place("outcomes", root)
    before = places.size(folder) + places.size(outcomes)
    try:
        places.discard(outcomes)
        places.discard(folder)
    except OSError as error:
        # Windows cannot move a folder in which a running scan has a file open.
        from engramlint.scores.database import ERRORS, Database

        try:
            with closing(Database(folder / places.DATABASE, 5, "existing")) as database:
                database.delete_unused_since(2**31)
        except ERRORS:
            if before:
                raise EngramlintError(f"cannot delete {folder} ({error.strerror}); do it by hand") from None
    stamp_if_due(folder / places.NO_BORROWING, 0)
    return max(0, before - places.size(folder))


def forgotten_at(root: Path) -> float:
    """When `forget_scores` last ran for an archive, or 0."""
    return places.last_change(places.place("scores", root) / places.NO_BORROWING)


def disk_used(root: Path | None = None) -> int:
    """Bytes in the cache folder for one archive, or for all. Models are not counted."""
    if root:
        return sum(places.size(places.place(area, root)) for area in places.AREAS)
    return sum(places.size(path) for area in places.AREAS for _, path in places.entries(area))
