"""The folders under `.engramlint/`. A repository is untrusted, so no link among them is followed."""

import os
from pathlib import Path

from engramlint.errors import EngramlintError


def plain_folder(root: Path, folder: str) -> Path:
    path = root
    for part in folder.split("/"):
        path /= part
        if path.is_symlink():
            raise EngramlintError(f"{path.relative_to(root).as_posix()} is a symbolic link; make it a folder")
    return path


def names_in(root: Path, folder: str) -> list[str]:
    """Sorted, without hidden ones, which are an editor's or not yet committed."""
    try:
        return sorted(name for name in os.listdir(plain_folder(root, folder)) if not name.startswith("."))
    except (FileNotFoundError, NotADirectoryError):
        return []
