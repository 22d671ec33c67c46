"""Telling from times and sizes that there may be something new to scan."""

import os
from datetime import UTC, datetime
from pathlib import Path

from engramlint.archive.layout import CONFIG_NAME, Layout, Survey
from engramlint.archive.sources import WorkTree
from engramlint.files import user_config_file


def settings_stamps(root: Path) -> list[object]:
    return [stamp(root / CONFIG_NAME), stamp(user_config_file())]


def archive_stamps(root: Path, layout: Layout) -> list[object]:
    """Notes, definitions and the day. Not other files, among which may be our own cache or log."""
    notes = [root / path for path, _ in Survey(WorkTree(root), layout).notes]
    definitions = sorted((root / ".engramlint").glob("*/*.y*ml")) + sorted(root.glob(".engramlint/*.y*ml"))
    return [datetime.now(UTC).date(), *map(stamp, notes + definitions)]


def stamp(file: Path) -> object:
    try:
        info = os.stat(file)
    except OSError:
        return None
    return str(file), info.st_ino, info.st_mtime_ns, info.st_ctime_ns, info.st_size
