"""What the cache folder holds for each archive."""

import hashlib
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal, get_args

from engramlint.files import cache_dir

Area = Literal["scores", "parsed", "results", "outcomes", "scans", "replies"]
AREAS: tuple[Area, ...] = get_args(Area)
DATABASE = "scores.sqlite"
NO_BORROWING = "no-borrowing"
"""A file beside the database, which keeps deleted scores from coming back out of another checkout's store."""

# The folder may be shared with other things, so only names of this form are counted or deleted.
_OURS = re.compile(r"([0-9a-f]{24})(?:\.[0-9a-f]{8}\.old|\.[0-9a-f]{32})?")


def archive_id(root: Path) -> str:
    return hashlib.sha256(os.fsencode(root)).hexdigest()[:24]


def place(area: Area, root: Path) -> Path:
    """A file in `parsed`; a folder in `outcomes`, `scores` and `scans`, which has locks and the log."""
    return cache_dir() / area / archive_id(root)


def entries(area: Area) -> Iterator[tuple[str, Path]]:
    """Every archive's place in an area, with the archive's id."""
    folder = cache_dir() / area
    with suppress(OSError):
        if not folder.is_symlink():
            yield from (
                (match[1], path) for path in folder.iterdir() if (match := _OURS.fullmatch(path.name))
            )


def file_stats(path: Path) -> Iterator[os.stat_result]:
    """Of a file, or of the files in a folder. Other processes may delete any of them meanwhile."""
    with suppress(OSError):
        for file in path.iterdir() if path.is_dir() else [path]:
            with suppress(OSError):
                yield file.lstat()


def size(path: Path) -> int:
    return sum(stat.st_size for stat in file_stats(path))


def last_change(path: Path) -> float:
    return max((stat.st_mtime for stat in file_stats(path)), default=0)


def discard(path: Path) -> None:
    """A folder goes in one step, so that no database ever meets another's journal. Raises `OSError`."""
    with suppress(FileNotFoundError):
        if path.is_dir() and not path.is_symlink():
            aside = path.with_name(f"{path.name.partition('.')[0]}.{os.urandom(4).hex()}.old")
            shutil.rmtree(path.rename(aside), ignore_errors=True)
        else:
            path.unlink()
