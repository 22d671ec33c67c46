"""An index for domains too large to compare every statement with every other."""

import zlib
from collections.abc import Iterator, Sequence

import numpy as np

from engramlint.meaning.neighbours import TILE_SIDE, Cell, grouped, places
from engramlint.meaning.similarity import Indices, Similarities
from engramlint.meaning.statements import Statement

_LINES_PER_PIVOT = 64
_HOMES = 2
_VISITS = 16
_YARDSTICKS = 32
_RAREST_STEMS = 5
_MET_BY_STEMS = 4096


def cells(statements: Sequence[Statement], similarities: Similarities, in_reach: Indices) -> Iterator[Cell]:
    """Small groups in which statements are likely to meet their neighbours among those in reach.

    Nothing is trained. An index that shifted with each edit would bring new pairs from all over the domain,
    and the judge would have to read them.
    """
    yield from _around_pivots(statements, similarities, in_reach)
    yield from _by_rare_stems(similarities, in_reach)


def _around_pivots(
    statements: Sequence[Statement], similarities: Similarities, in_reach: Indices
) -> Iterator[Cell]:
    """A statement is at home with its few nearest pivots, and visits some more. Its hash makes it a pivot."""
    hashes = np.array([zlib.crc32(statements[i].in_context.encode(errors="replace")) for i in in_reach])
    order = np.argsort(hashes, kind="stable")
    pivots = in_reach[order[: np.count_nonzero(hashes < 2**32 // _LINES_PER_PIVOT)]]
    every = np.arange(len(statements))
    if len(pivots) <= _VISITS:
        yield every, in_reach
        return
    # A bland pivot is near to everything, and would gather a huge cell.
    blandness = similarities.block(pivots[:_YARDSTICKS], pivots).mean(0)
    nearest = np.empty((len(statements), _VISITS), np.intp)
    for rows in np.array_split(every, 1 + len(nearest) * len(pivots) // TILE_SIDE**2):
        distances = blandness - similarities.block(rows, pivots)
        best = np.argpartition(distances, _VISITS)[:, :_VISITS]
        nearest[rows] = np.take_along_axis(best, np.take_along_axis(distances, best, 1).argsort(), 1)
    homes = dict(grouped(nearest[in_reach, :_HOMES].ravel(), np.repeat(in_reach, _HOMES)))
    for pivot, visitors in grouped(nearest.ravel(), np.repeat(every, _VISITS)):
        if pivot in homes:
            yield visitors, homes[pivot]


def _by_rare_stems(similarities: Similarities, in_reach: Indices) -> Iterator[Cell]:
    """A statement meets all that have one of its rarest stems, for as many stems as it can afford."""
    stems, owners = similarities.stems, similarities.owners
    # Rounded up to a power of two, so that a new line seldom changes another's choice.
    counts = 2 ** np.ceil(np.log2(np.bincount(stems)[stems])).astype(np.intp)
    rare = np.flatnonzero((counts > 1) & (counts <= _MET_BY_STEMS))
    listed = rare[np.isin(owners[rare], in_reach)]
    having = dict(grouped(stems[listed], owners[listed]))
    rare = rare[np.lexsort((counts[rare], owners[rare]))]
    place, before = places(owners[rare]), np.cumsum(counts[rare]) - counts[rare]
    met = counts[rare] + before - before[np.arange(len(rare)) - place]
    rarest = rare[(place < _RAREST_STEMS) & (met <= _MET_BY_STEMS)]
    for stem, rows in grouped(stems[rarest], owners[rarest]):
        if stem in having:
            yield rows, having[stem]
