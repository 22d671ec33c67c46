"""What a git repository holds. Paths are relative to its top, with `/`."""

import os
import re
import tempfile
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from engramlint.archive.git import GitError, git_root, is_shallow, run_git

_OBJECT_NAME = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
_FETCH_ALL = "run `git fetch --unshallow`, or in CI check out with `fetch-depth: 0` (GitLab: `GIT_DEPTH: 0`)"


Tree = dict[str, str]
"""By path: the mode's six digits, then the object's name. Tuples would slow a hook in a large repository."""


def mode_of(entry: str) -> str:
    return entry[:6]


def blob_of(entry: str) -> str:
    return entry[6:]


class Index(NamedTuple):
    entries: Tree
    unlike_disk: set[str]
    """The paths whose file in the work tree may not be what is staged."""


class Repository:
    def __init__(self, folder: Path) -> None:
        top = git_root(folder)
        if top is None:
            raise GitError(f"{folder} is not in a git repository, so there is no commit to compare with")
        self.top = top
        self._trees: dict[str, Tree] = {}

    def prefix_of(self, folder: Path) -> str:
        return "".join(f"{part}/" for part in folder.relative_to(self.top).parts)

    def _git(self, *arguments: str, **options: Any) -> bytes:
        # Always at the top: in a worktree's hook GIT_DIR is set, and git takes any folder for the top.
        return run_git(self.top, *arguments, **options)

    def _records(self, *arguments: str) -> list[str]:
        return self._git(*arguments).decode(errors="surrogateescape").split("\0")[:-1]

    @cached_property
    def _git_folders(self) -> list[Path]:
        listed = self._git("rev-parse", "--git-dir", "--git-common-dir")
        return [self.top / os.fsdecode(line) for line in listed.splitlines()]

    @property
    def clone_folder(self) -> Path:
        """The git folder that all worktrees of the clone share."""
        return self._git_folders[1]

    def _commit(self, revision: str) -> str | None:
        try:
            name = self._git("rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")
        except GitError:
            self._git("rev-parse", "--git-dir")  # Raises with the real cause if git cannot work here.
            return None
        return name.decode().strip() if _OBJECT_NAME.fullmatch(name.decode().strip()) else None

    def commit(self, revision: str) -> str:
        if found := self._commit(revision):
            return found
        if self._commit("HEAD") is None:
            raise GitError(f"`{revision}` is not a commit, as the repository has none yet; use --staged")
        branch = revision.removeprefix("origin/")
        advice = f"check the name, or fetch it: `git fetch origin {branch}:refs/remotes/origin/{branch}`"
        if not re.fullmatch(r"\w[\w./-]*", revision) or _OBJECT_NAME.fullmatch(revision):
            advice = "check the name, or fetch it"
        if is_shallow(self.top):
            raise GitError(f"`{revision}` is not a commit in this shallow clone; {_FETCH_ALL}; then {advice}")
        raise GitError(f"`{revision}` is not a commit in this clone; {advice}")

    def merge_base(self, revision: str, tip: str) -> str:
        commits = self.commit(revision), self.commit(tip)
        try:
            return self._git("merge-base", *commits).decode().strip()
        except GitError:
            if is_shallow(self.top):
                problem = f"this shallow clone lacks the commit where `{tip}` left `{revision}`; {_FETCH_ALL}"
            else:
                problem = f"`{revision}` and `{tip}` share no history; name the branch that this one left"
            raise GitError(problem) from None

    def parents(self) -> list[str]:
        """Of the commit that is being made: none for the first, several for a merge."""
        head = self._commit("HEAD")
        try:
            merged = (self._git_folders[0] / "MERGE_HEAD").read_text().split()
        except FileNotFoundError:
            # A merge without conflicts runs its hook before it writes that file.
            merged = [name.removeprefix("GITHEAD_") for name in os.environ if name.startswith("GITHEAD_")]
        others = [name.lower() for name in merged if _OBJECT_NAME.fullmatch(name.lower())]
        return list(dict.fromkeys([head, *others])) if head else []

    @cached_property
    def index(self) -> Index:
        entries, unlike_disk = {}, set()
        for record in self._records("ls-files", "--stage", "-v", "-z"):
            facts, _, path = record.partition("\t")
            tag, mode, blob, stage = facts.split(" ")
            if stage == "0":
                entries[path] = mode + blob
            # Any other tag means that git does not look at the file, or that it has a conflict.
            if tag != "H":
                unlike_disk.add(path)
        changes = self._records(
            "diff-files", "--name-status", "-z", "--ita-invisible-in-index", "--ignore-submodules"
        )
        for status, path in zip(changes[::2], changes[1::2], strict=True):
            unlike_disk.add(path)
            if status == "A":  # `git add --intent-to-add` puts nothing in the commit.
                entries.pop(path, None)
        return Index(entries, unlike_disk)

    def conflicts(self) -> list[str]:
        if self.index.unlike_disk <= self.index.entries.keys():
            return []
        return [record.partition("\t")[2] for record in self._records("ls-files", "--unmerged", "-z")]

    def tree(self, commit: str) -> Tree:
        if commit not in self._trees:
            entries = self._trees[commit] = {}
            for record in self._records("ls-tree", "-r", "-z", commit):
                facts, _, path = record.partition("\t")
                mode, _, blob = facts.split(" ")
                entries[path] = mode + blob
        return self._trees[commit]

    @cached_property
    def ignored(self) -> frozenset[str]:
        """The untracked files, and whole folders, that git is told to leave alone."""
        listed = self._records("ls-files", "--others", "--ignored", "--exclude-standard", "--directory", "-z")
        return frozenset(path.rstrip("/") for path in listed)

    def renames(self, *sides: str) -> dict[str, str]:
        """New paths by old, between the sides as `git diff` takes them."""
        records = self._records(
            *("diff", "--name-status", "-z", "--find-renames", "--diff-filter=R", "-l10000"),
            *("--no-ext-diff", "--no-textconv", "--ignore-submodules", *sides, "--"),
        )
        return dict(zip(records[1::3], records[2::3], strict=True))

    def sizes(self, blobs: Iterable[str]) -> dict[str, int]:
        """Leaves out a blob that the clone does not have."""
        rows = (line.split() for line in self._cat_file("--batch-check", blobs).decode().splitlines())
        return {row[0]: int(row[2]) for row in rows if len(row) == 3}

    def contents(self, blobs: Iterable[str]) -> dict[str, bytes]:
        output, contents, start = self._cat_file("--batch", blobs), {}, 0
        while start < len(output):
            header = output[start : output.index(b"\n", start)]
            start += len(header) + 1
            if len(fields := header.split()) == 3:
                contents[fields[0].decode()] = output[start : start + int(fields[2])]
                start += int(fields[2]) + 1
        return contents

    def _cat_file(self, mode: str, blobs: Iterable[str]) -> bytes:
        with tempfile.TemporaryFile() as names:
            names.write("".join(f"{blob}\n" for blob in blobs).encode())
            names.seek(0)
            return self._git("cat-file", mode, "--buffer", istream=names)
