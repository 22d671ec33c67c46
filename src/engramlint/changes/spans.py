"""The two ends of a change: what is checked, and the commits that it is compared with."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from engramlint.archive.git import GitError
from engramlint.archive.sources import Source, WorkTree
from engramlint.changes.repository import Repository, Tree
from engramlint.changes.snapshot import Snapshot


@dataclass(frozen=True)
class Span:
    repository: Repository
    bases: tuple[str, ...]
    """A finding is old if any of these commits has it."""
    label: str
    """The bases, for a message."""
    tree: Tree | None = None
    """What is checked; None for the work tree."""
    diff_arguments: tuple[str, ...] = ()
    """What names that side to `git diff`."""

    @classmethod
    def staged(cls, repository: Repository) -> "Span":
        if conflicts := repository.conflicts():
            raise GitError(f"{conflicts[0]} has a merge conflict; resolve it and `git add` it first")
        parents = tuple(repository.parents())
        label = "the merged commits" if len(parents) > 1 else "HEAD"
        return cls(repository, parents, label, repository.index.entries, ("--cached",))

    @classmethod
    def since(cls, repository: Repository, revision: str, tip: str | None = None) -> "Span":
        """Up to the commit `tip`, or else to the work tree."""
        base = repository.merge_base(revision, tip or "HEAD")
        label = f"the merge base with {revision}"
        if tip is None:
            return cls(repository, (base,), label)
        commit = repository.commit(tip)
        return cls(repository, (base,), label, repository.tree(commit), (commit,))

    @property
    def is_commit(self) -> bool:
        return self.diff_arguments == ("--cached",)

    def source(self, root: Path, wanted: tuple[str, ...] = ()) -> Source:
        disk = WorkTree(root, wanted)
        if self.tree is None:
            return disk
        return Snapshot(self.repository, self.tree, self.repository.prefix_of(root), disk)

    def earlier(self, base: str, root: Path) -> tuple[Snapshot, dict[str, str]]:
        """The archive in a base, and the paths in it that git finds renamed since."""
        tree, prefix = self.repository.tree(base), self.repository.prefix_of(root)
        nothing_left = self.tree is not None and tree.keys() <= self.tree.keys()
        renames = {} if nothing_left else self.repository.renames(base, *self.diff_arguments)
        renames = {old: new.removeprefix(prefix) for old, new in renames.items() if new.startswith(prefix)}
        if prefix and not any(path.startswith(prefix) for path in tree):
            # The archive's own folder was renamed.
            folders = Counter(
                old.removesuffix(new) for old, new in renames.items() if f"/{old}".endswith(f"/{new}")
            )
            prefix = folders.most_common(1)[0][0] if folders else prefix
        inner = {old.removeprefix(prefix): new for old, new in renames.items() if old.startswith(prefix)}
        return Snapshot(self.repository, tree, prefix, WorkTree(root)), inner
