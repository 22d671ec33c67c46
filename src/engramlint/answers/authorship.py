"""Who gave an answer, and when."""

import getpass
import os
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from engramlint.archive.git import GitError, run_git


def author(root: Path, given: str | None = None) -> str:
    """`human:name`, `process:name` or `tool/version`. A bare name is a person's."""
    name = (given or os.environ.get("ENGRAMLINT_BY") or "").strip()
    if name:
        return name if ":" in name or "/" in name else f"human:{name}"
    with suppress(GitError):
        name = run_git(root, "config", "user.name").decode(errors="replace").strip()
    # Before Python 3.13, Windows with no USERNAME gives an ImportError.
    with suppress(OSError, KeyError, ImportError):
        name = name or getpass.getuser()
    return f"human:{name or 'unknown'}"


def now() -> datetime:
    return datetime.now(UTC).replace(microsecond=0)
