"""The published method, on our statements: similar engrams, similar bare lines, then the stock model."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from engramlint.archive.engram import Engram
from engramlint.engine.context import Run
from engramlint.meaning.gates import EngramGate
from engramlint.meaning.pipeline import comparable_engrams, open_scorer
from engramlint.meaning.similarity import Vectors, as_matrix
from engramlint.meaning.statements import Statement, statements_of
from engramlint.meaning.twins import lead_text
from engramlint.meaning.verdicts import Question

from .product import CURVE_FROM, Scores

LEAD_SIMILARITY = 0.80
ENGRAM_PAIRS = 2000
LINE_SIMILARITY = 0.86
LINE_PAIRS = 32

Embed = Callable[[Sequence[str]], Vectors]


def candidates(run: Run, engrams: Sequence[Engram], embed: Embed) -> Iterator[tuple[Statement, Statement]]:
    lines = {engram: found for engram in engrams if (found := statements_of(engram, "auto"))}
    having, gate = list(lines), EngramGate(run.archive, engrams)
    if len(having) < 2:
        return
    leads = embed([lead_text(engram) for engram in having])
    similarities = np.triu(leads @ leads.T, 1)
    near = sorted(
        zip(*np.nonzero(similarities >= LEAD_SIMILARITY), strict=True), key=lambda at: -similarities[at]
    )
    pairs = [(having[a], having[b]) for a, b in near if gate.passes(having[a], having[b])]
    # The cap is applied to the pairs asked about, which favours this method where notes are planted.
    pairs = [pair for pair in pairs if any(run.covers(engram.path) for engram in pair)][:ENGRAM_PAIRS]
    texts = list({line.text: None for pair in pairs for engram in pair for line in lines[engram]})
    vectors = dict(zip(texts, embed(texts), strict=True)) if texts else {}
    for first, second in pairs:
        scored = [
            (vectors[a.text] @ vectors[b.text], a, b)
            for a in lines[first]
            for b in lines[second]
            if a.text != b.text
        ]
        for similarity, a, b in sorted(scored, key=lambda entry: -entry[0])[:LINE_PAIRS]:
            if similarity >= LINE_SIMILARITY:
                yield a, b


def scores(run: Run) -> Scores:
    """With our int8 build of the stock model, and without the published limit of ten findings."""
    best: Scores = {}
    with open_scorer(run, judge="stock") as scorer:

        def embed(texts: Sequence[str]) -> Vectors:
            vectors = scorer.stored_vectors(texts)
            vectors |= scorer.embed([text for text in dict.fromkeys(texts) if text not in vectors])
            return as_matrix([vectors[text] for text in texts])

        pairs = [
            pair for engrams in comparable_engrams(run).values() for pair in candidates(run, engrams, embed)
        ]
        judged = scorer.score([Question(a.text, b.text) for a, b in pairs], CURVE_FROM)
    for a, b in pairs:
        paths = frozenset((a.engram.path, b.engram.path))
        best[paths] = max(best.get(paths, 0), judged[Question(a.text, b.text)])
    return best
