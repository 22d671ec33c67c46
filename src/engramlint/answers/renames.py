"""Where git says that notes went."""

import posixpath
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from engramlint.archive.archive import Archive
from engramlint.archive.engram import Engram
from engramlint.archive.git import GitError, git_root, run_git
from engramlint.archive.links import Reference
from engramlint.archive.names import tails
from engramlint.archive.text import fold, slug, without_suffix

_RENAMES = ("-M", "--diff-filter=R", "--name-status", "--relative", "--no-ext-diff", "-z")


def uncommitted_renames(folder: Path) -> list[tuple[str, str]]:
    with suppress(GitError):
        return _pairs(run_git(folder, "diff", *_RENAMES, "HEAD", "--", "."))
    return []


class Renames:
    """Reads git's history when it is first asked."""

    def __init__(self, archive: Archive) -> None:
        self._archive = archive

    def meant_by(self, reference: Reference) -> Engram | None:
        """The one note that a broken link reached, before that note or the link's own was renamed."""
        source = reference.source
        if reference.link.kind == "markdown":
            homes = [source.path, *self._earlier_paths.get(source.path, ())]
            paths = [posixpath.join(posixpath.dirname(home), reference.link.target) for home in homes]
            places = [reference.name, *map(posixpath.normpath, paths)]
            found = {self._archive.engram(path) or self._now_at.get(path) for path in places}
        else:
            domain = self._archive.domain(reference.prefix) or source.domain
            named = self._by_old_name.get(fold(without_suffix(reference.name)), set())
            found = {e for e in named if e.domain is domain or not source.profile.strict}
        found.discard(None)
        return found.pop() if len(found) == 1 else None

    @cached_property
    def _now_at(self) -> dict[str, Engram]:
        root = self._archive.root
        if git_root(root) is None:
            return {}
        renames = uncommitted_renames(root)
        with suppress(GitError):
            renames += _pairs(run_git(root, "log", "--format=", "--no-show-signature", *_RENAMES, "--", "."))
        latest: dict[str, str] = {}
        for old, new in renames:  # Newest first.
            latest.setdefault(old, new if self._archive.engram(new) else latest.get(new, new))
        return {old: engram for old, new in latest.items() if (engram := self._archive.engram(new))}

    @cached_property
    def _earlier_paths(self) -> dict[str, list[str]]:
        earlier: dict[str, list[str]] = {}
        for old, engram in self._now_at.items():
            earlier.setdefault(engram.path, []).append(old)
        return earlier

    @cached_property
    def _by_old_name(self) -> dict[str, set[Engram]]:
        named: dict[str, set[Engram]] = {}
        for old, engram in self._now_at.items():
            for name in (*tails(fold(without_suffix(old))), *tails(slug(old))):
                named.setdefault(name, set()).add(engram)
        return named


def _pairs(output: bytes) -> list[tuple[str, str]]:
    fields = [field for field in output.decode(errors="surrogateescape").split("\0") if field.strip("\n")]
    return list(zip(fields[1::3], fields[2::3], strict=False))
