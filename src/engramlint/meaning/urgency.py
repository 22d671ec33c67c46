"""What to do first when a budget may not cover everything."""

import math
import os
from collections import Counter
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from engramlint.archive.engram import Engram
from engramlint.meaning.statements import Statement

_NEWEST_LINES = 50


class Urgency:
    """Orders work by how recently its files were changed."""

    def __init__(self, root: Path) -> None:
        @cache
        def changed_at(path: str) -> float:
            try:
                return os.lstat(root / path).st_mtime
            except OSError:  # Only in the index, or in an editor's buffer.
                return math.inf

        self._changed_at = changed_at

    def age(self, *engrams: Engram) -> float:
        return -max(self._changed_at(engram.path) for engram in engrams)

    def embedding_order(self, missing: Sequence[Statement], focus: Sequence[Statement]) -> list[Statement]:
        """The lines in focus, newest first, and after the very newest those that share rare words with them.

        So a commit to an archive that was never scanned still meets its likely rivals within the budget.
        """
        newest = sorted(focus, key=lambda statement: self.age(statement.engram))[:_NEWEST_LINES]
        wanted = frozenset().union(*(statement.words for statement in newest))
        counts = Counter(word for statement in missing for word in statement.words & wanted)

        def kinship(statement: Statement) -> float:
            shared = sum(math.log(1 + len(missing) / counts[word]) for word in statement.words & wanted)
            return shared / math.sqrt(len(statement.words) + 5)

        first = set(newest)
        return sorted(missing, key=lambda statement: (statement not in first, -kinship(statement)))
