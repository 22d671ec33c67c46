"""An engram's audit trail."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from engramlint.answers.commits import Commit, blobs, commits_of
from engramlint.answers.renames import uncommitted_renames
from engramlint.answers.trail import Difference, differences
from engramlint.archive.engram import Engram
from engramlint.archive.git import git_root, is_shallow
from engramlint.archive.parse import parse
from engramlint.errors import EngramlintError


class Event(NamedTuple):
    commit: str | None
    """None, like `who` and `when`, for what is not committed yet."""
    who: str | None
    when: str | None
    path: str
    field: str
    old: str | None
    new: str | None
    why: str
    by: str
    """Who decided, where the note itself says so."""


def trail_of(root: Path, engram: Engram, notes: list[str]) -> list[Event]:
    """Oldest first, with paths from the top of the repository. `notes` receives what could not be seen."""
    top = git_root(root)
    if top is None:
        raise EngramlintError(f"{root} is not in a git repository, so its notes have no history")
    if is_shallow(top):
        notes.append("this clone is shallow, so older changes are missing; run `git fetch --unshallow`")
    path = (root / engram.path).relative_to(top).as_posix()
    committed_as = next((old for old, new in uncommitted_renames(top) if new == path), path)
    commits, head = commits_of(top, committed_as), f"HEAD:{committed_as}"
    names = [head, *(blob for commit in commits for blob in (*commit.old_blobs, commit.new_blob))]
    versions = {name: parse(engram.path, blob, engram.domain) for name, blob in blobs(top, names)}
    versions["now"] = engram
    parents = [head] if head in versions else []
    commits.append(Commit("", "", "", "", "", parents, "now", committed_as if parents else "", path))

    events: list[Event] = []
    last_readable: Engram | None = None
    for commit in commits:
        new = versions.get(commit.new_blob)
        olds = [versions.get(blob) for blob in commit.old_blobs] or [None]
        olds = [last_readable if old and not old.readable else old for old in olds]
        made = (commit.id or None, commit.author or None, commit.when or None, commit.path)
        for field, before, after, why, by in _changes(commit, olds, new):
            events.append(Event(*made, field, before, after, why or commit.subject, by))
        if new and new.readable:
            last_readable = new
        elif new:
            where = commit.id[:8] or "the work tree"
            notes.append(f"the note could not be read in {where}; its changes show with the next version")
    return events


def _changes(commit: Commit, olds: list[Engram | None], new: Engram | None) -> Iterator[Difference]:
    if new is None or commit.old_path != commit.path:
        yield Difference("file", commit.old_path or None, commit.path if new else None)
    if new and new.readable:
        # Of a merge, only what came from none of its parents.
        first, *others = (differences(old, new) for old in olds)
        in_others = [{(found.field, found.new) for found in other} for other in others]
        yield from (found for found in first if all((found.field, found.new) in keys for keys in in_others))
