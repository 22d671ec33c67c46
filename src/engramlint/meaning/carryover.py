"""What one run over a large domain leaves to the next, so that an edit costs little.

It only saves work: the clashes are those of a run from nothing. That holds as long as an engram's statements
depend on that engram alone, and the verdict on a pair on its two engrams alone.
"""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from engramlint.archive.engram import Engram
from engramlint.meaning.gates import EngramGate
from engramlint.meaning.memo import Memo, restore_statements, stored_statements
from engramlint.meaning.statements import Statement, statements_of

if TYPE_CHECKING:
    from engramlint.meaning.candidates import Candidate, Search
    from engramlint.meaning.similarity import Vectors

_WORTH_IT_FROM = 200
"""Statements. Fewer are done again sooner than a file is written."""


class Carryover:
    def __init__(self, memo: Memo, engrams: Sequence[Engram], mode: str) -> None:
        self._memo, self._mode = memo, mode
        self._prints = {engram: memo.fingerprint([engram])[:20] for engram in engrams}
        self._stamp = memo.fingerprint([])
        self._earlier: dict[str, Any] = memo.get("run", self._stamp) or {"statements": {}}
        self._search: dict[str, Any] = {}
        self._pairs: list[tuple[int, int]] = []
        self._searched: Sequence[Statement] = ()
        for engram, fingerprint in self._prints.items():
            if (stored := self._earlier["statements"].get(fingerprint)) is not None:
                restore_statements(engram, mode, stored)

    def open_candidates(
        self, statements: Sequence[Statement], vectors: "Vectors", gate: EngramGate, focus: Sequence[int]
    ) -> list["Candidate"]:
        """As `find_candidates`, without the pairs that the last run found to be no clash."""
        import numpy as np

        from engramlint.meaning.candidates import Search, find_candidates
        from engramlint.meaning.neighbours import Links

        if len(focus) < len(statements) or len(statements) < _WORTH_IT_FROM:
            return find_candidates(statements, vectors, gate, focus)
        search, earlier = Search(statements, vectors, gate), self._earlier
        keys = {key: index for index, key in enumerate(self._keys(statements, gate, search))}
        moves = np.array([keys.get(key, -1) for key in earlier.get("keys", ())], np.intp)
        if earlier.get("links") and earlier["reach"] == list(search.reach):
            links = search.links_after(Links(*np.array(earlier["links"], np.intp)), moves)
        else:
            links = search.links(search.rows_near(None))
        ranks = search.pairs(links)
        self._searched, self._pairs = statements, list(ranks)
        exact_links = [part.tolist() for part in links] if search.is_exact else None
        self._search = {"keys": list(keys), "reach": search.reach, "links": exact_links}
        cleared = set(map(tuple, moves[np.array(earlier.get("cleared", ()), np.intp)].tolist()))
        return search.candidates({pair: rank for pair, rank in ranks.items() if pair not in cleared})

    def save(self, not_cleared: set[tuple[Statement, Statement]]) -> None:
        """`not_cleared` are the candidates that clash, or are not yet scored."""
        if lines := self._searched:
            statements = {
                fingerprint: stored_statements(engram, self._mode)
                for engram, fingerprint in self._prints.items()
            }
            cleared = [(a, b) for a, b in self._pairs if (lines[a], lines[b]) not in not_cleared]
            self._memo.put("run", self._stamp, {"statements": statements, "cleared": cleared, **self._search})

    def _keys(self, statements: Sequence[Statement], gate: EngramGate, search: "Search") -> Iterator[str]:
        """A name for each statement, which changes with all that the search knows of it."""
        surplus = set(search.surplus.tolist())
        names: dict[Statement, str] = {}
        for engram, fingerprint in self._prints.items():
            joined = sorted(other.path for other in gate.joined.get(engram, ()))
            for number, statement in enumerate(statements_of(engram, self._mode)):
                names[statement] = f"{fingerprint} {number} {joined}"
        return (names[statement] + "+" * (index in surplus) for index, statement in enumerate(statements))
