"""Running git, through GitPython. Its index class ignores `GIT_INDEX_FILE`, so only commands are used."""

from datetime import UTC, date, datetime
from pathlib import Path
from typing import Any

from engramlint.errors import EngramlintError

_LAST_SECOND = 2**34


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
    # In a hook, git's environment may make it take any folder that it runs in for the top.
    top = git_root(folder) or folder
    prefix = "".join(f"{part}/" for part in folder.relative_to(top).parts)
    below = ("--name-only", "--no-renames", "-z", "--", prefix or ".")
    # Not by `:(literal)`, which is itself taken literally in the hooks of a client that sets this.
    literal = {"GIT_LITERAL_PATHSPECS": "1"}
    log = ("log", "--root", "--no-follow", "--no-show-signature", "--format=/%ct")
    days: dict[str, date] = {}
    day = date.min
    # No path starts with a slash, so that marks a commit's time.
    for word in _words(run_git(top, *log, *below, env=literal)):
        if word.startswith("/"):
            day = datetime.fromtimestamp(min(int(word[1:] or 0), _LAST_SECOND), UTC).date()
        elif word:
            days.setdefault(word.removeprefix(prefix), day)
    for word in _words(run_git(top, "diff", "HEAD", *below, env=literal)):
        days.pop(word.removeprefix(prefix), None)
    return days


def _words(output: bytes) -> list[str]:
    return [word.lstrip("\n") for word in output.decode(errors="surrogateescape").split("\0")]
