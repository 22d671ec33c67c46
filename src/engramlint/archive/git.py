"""Running git, through GitPython. Its index class ignores `GIT_INDEX_FILE`, so only commands are used."""

from datetime import UTC, date, datetime
from pathlib import Path
from typing import Any

from engramlint.errors import EngramlintError


class GitError(EngramlintError):
    pass


def git_root(folder: Path) -> Path | None:
    """Needs no git: `.git` is a folder, or a file in a worktree or submodule."""
    return next((above for above in (folder, *folder.parents) if (above / ".git").exists()), None)


def run_git(folder: Path, *arguments: str, **options: Any) -> bytes:
    """Standard output, byte for byte. `options` go to GitPython's `Git.execute`."""
    try:
        import git
    except ImportError:
        raise GitError("git is not installed; install it, or add it to PATH") from None
    command = [git.Git.GIT_PYTHON_GIT_EXECUTABLE or "git", "-c", "core.fsmonitor=false", *arguments]
    status, output, complaint = git.Git(folder).execute(
        command,
        with_extended_output=True,
        with_exceptions=False,
        stdout_as_string=False,
        strip_newline_in_stdout=False,
        **options,
    )
    if status:
        cause = complaint.strip().partition("\n")[0].removeprefix("fatal: ") or f"exit status {status}"
        raise GitError(f"`git {arguments[0]}` failed: {cause}")
    return bytes(output)


def is_shallow(folder: Path) -> bool:
    return run_git(folder, "rev-parse", "--is-shallow-repository").strip() == b"true"


def commit_days(folder: Path) -> dict[str, date]:
    """The UTC day of the last commit to each file below `folder` that has not been edited since."""
    log = run_git(
        folder, "log", "--format=%x01%ct", "--name-only", "--relative", "--no-renames", "-z", "--", "."
    )
    days: dict[str, date] = {}
    for commit in log.split(b"\x01")[1:]:
        seconds, *names = commit.split(b"\0")
        day = datetime.fromtimestamp(int(seconds), UTC).date()
        for name in names:
            days.setdefault(name.lstrip(b"\n").decode(errors="surrogateescape"), day)
    for name in run_git(folder, "diff", "HEAD", "--name-only", "--relative", "-z").split(b"\0"):
        days.pop(name.decode(errors="surrogateescape"), None)
    return days
