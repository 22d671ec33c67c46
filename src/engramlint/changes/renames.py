"""What became of the notes of an earlier archive."""

import posixpath
from collections import Counter
from collections.abc import Callable, Hashable, Mapping, Sequence

from engramlint.archive.archive import Archive
from engramlint.archive.engram import Engram
from engramlint.changes.matching import parts

_LIKENESSES: tuple[Callable[[Engram], Hashable], ...] = (
    lambda engram: engram.content,
    lambda engram: engram.address,
    lambda engram: engram.title,
    lambda engram: posixpath.basename(engram.path),
)


class Renames:
    def __init__(self, before: Archive, after: Archive, by_git: Mapping[str, str]) -> None:
        self.paths = dict(by_git)
        # Git sees no move to an untracked file, nor one of a short note that was also edited.
        for likeness in _LIKENESSES:
            taken = set(self.paths.values())
            gone = [e for e in before.engrams if e.path not in self.paths and not after.engram(e.path)]
            come = [e for e in after.engrams if e.path not in taken and not before.engram(e.path)]
            if not (gone and come):
                break
            old, new = _unique(gone, likeness), _unique(come, likeness)
            self.paths |= {old[key]: new[key] for key in old.keys() & new.keys()}
        self._names = dict(self.paths)
        for was in before.engrams:
            if (now := after.engram(self.path(was.path))) and now is not was:
                names = zip(_names(was), _names(now), strict=True)
                self._names |= {old_name: name for old_name, name in names if old_name != name}

    def path(self, old: str) -> str:
        return self.paths.get(old, old)

    def evidence(self, old: str) -> str:
        """With today's names for the notes that it lists. Compare it by its parts."""
        return self._names.get(old) or ", ".join(self._names.get(part, part) for part in parts(old))


def _names(engram: Engram) -> tuple[str, ...]:
    return engram.title, engram.permalink, engram.address


def _unique(engrams: Sequence[Engram], likeness: Callable[[Engram], Hashable]) -> dict[Hashable, str]:
    counts = Counter(map(likeness, engrams))
    return {key: engram.path for engram in engrams if counts[key := likeness(engram)] == 1}
