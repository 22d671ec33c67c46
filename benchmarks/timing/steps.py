"""The work that judging.py times: `python -m timing.steps FUNCTION JSON_ARGUMENTS` prints the result."""

import json
import random
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from published_judge import BATCH, PublishedJudge, exported_folder
from v302 import product, published
from v302.trials import Trial

from engramlint import models
from engramlint.engine.context import Run
from engramlint.meaning.candidates import Search
from engramlint.meaning.gates import EngramGate
from engramlint.meaning.pipeline import comparable_engrams, compare, judge_input, open_scorer
from engramlint.meaning.similarity import Vectors, as_matrix
from engramlint.meaning.statements import Statement
from engramlint.meaning.verdicts import Question

SAMPLED_ROWS = 2000


def _run(root: str) -> Run:
    return product.run_of(Trial(Path(root).name, Path(root)))


def _seconds(work: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def prepare_peer() -> dict:
    return {"folder": str(exported_folder())}


def sample_candidates(root: str, count: int) -> dict:
    """A random sample of the pairs that reach the judge."""
    run = _run(root)
    with open_scorer(run) as scorer:
        domains = comparable_engrams(run).values()
        judged = [pair for engrams in domains for pair in compare(run, scorer, engrams).judged]
    sample = random.Random(0).sample(judged, min(count, len(judged)))
    return {
        "pairs": [
            {"texts": judge_input(a, b), "bare": (a.reading, b.reading), "context": a.context}
            for a, b, *_ in sample
        ]
    }


def _pairs(file: str, form: str) -> list[Question]:
    return [Question(*pair[form]) for pair in json.loads(Path(file).read_bytes())]


def our_judge(file: str, root: str) -> dict:
    """As a scan does it, but with nothing stored. Loading is left out, here and for the peer."""
    run = _run(root)
    run.request, threshold = replace(run.request, use_cache=False), run.settings["evolve.threshold"]
    with open_scorer(run) as scorer:
        scorer.score([Question("The door is open.", "The door is shut.")], threshold)  # Loads both readers.
        seconds = _seconds(scorer.score, _pairs(file, "texts"), threshold)
    if scorer.failure:
        raise scorer.failure
    return {"seconds": seconds}


def published_judge(file: str) -> dict:
    judge = PublishedJudge()
    judge.decide([("Loading.", "Warming up.")])
    return {form: _seconds(judge.decide, [q.pair for q in _pairs(file, form)]) for form in ("texts", "bare")}


def published_scan(root: str, sample: int | None) -> dict:
    """In its favour, the method gets our int8 embedder and reads no pair of texts twice."""
    run, embedder = _run(root), models.load_embedder(download=False)
    domains = comparable_engrams(run).values()
    found = (pair for engrams in domains for pair in published.candidates(run, engrams, embedder.embed))
    pairs = list(dict.fromkeys((a.text, b.text) for a, b in found))
    # Whole batches, since a pair costs as much as the longest one beside it.
    starts = list(range(0, len(pairs), BATCH))
    if sample is not None and sample < len(pairs):
        starts = sorted(random.Random(0).sample(starts, sample // BATCH))
    chosen = [pair for start in starts for pair in pairs[start : start + BATCH]]
    start, judge = time.perf_counter(), PublishedJudge()
    loading, judging = time.perf_counter() - start, _seconds(judge.decide, chosen)
    return {
        "pairs": len(pairs),
        "judged": len(chosen),
        "loading_seconds": loading,
        "judging_seconds": judging,
    }


def spliced(lines: Sequence[Statement], vectors: Vectors, size: int) -> tuple[list[Statement], Vectors]:
    """The real statements, and as many more as it takes, each made of two that are drawn at random.

    A new one has the engram and first half of one and the second half of the other, and a vector between
    theirs, as far from the centre as a real one. So no word is new and none stays as rare, there are no
    clusters for an index to find, and each real statement gets rivals that are half like it.
    """
    firsts, seconds = np.random.default_rng(0).integers(len(lines), size=(2, size - len(lines)))
    centre, every = vectors.mean(0), np.resize(vectors, (size, vectors.shape[1]))
    made = list(lines)
    for row, first, second in zip(every[len(lines) :], firsts, seconds, strict=True):
        start, end = lines[first].reading.split(), lines[second].reading.split()
        made.append(
            replace(lines[first], reading=" ".join(start[: (len(start) + 1) // 2] + end[len(end) // 2 :]))
        )
        row[:] = centre + (vectors[first] + vectors[second] - 2 * centre) / 2**0.5
        row[:] = (row / np.linalg.norm(row)).astype(np.float16)
    return made, every


def search(root: str, size: int | None) -> dict:
    """The index against the exact search, on the largest domain: as it is, or spliced up to `size`."""
    run = _run(root)
    engrams = max(comparable_engrams(run).values(), key=len)
    with open_scorer(run) as scorer:
        lines = compare(run, scorer, engrams).statements
        stored = scorer.stored_vectors([line.in_context for line in lines])
    vectors = as_matrix([stored[line.in_context] for line in lines])
    rows = np.arange(len(lines))
    if size:
        lines, vectors = spliced(lines, vectors, size)
        rows = np.sort(np.random.default_rng(1).choice(size, min(size, SAMPLED_ROWS), replace=False))
    start = time.perf_counter()
    searcher = Search(lines, vectors, EngramGate(run.archive, engrams))
    searcher.is_exact = False
    found = searcher.pairs(searcher.links(searcher.rows_near(None)))
    middle, searcher.is_exact = time.perf_counter(), True
    exact = searcher.pairs(searcher.links(rows))
    return {
        "statements": len(lines),
        "seconds": middle - start,
        "rows": len(rows),
        "exact_seconds": (time.perf_counter() - middle) * len(lines) / len(rows),
        "recall": len(exact.keys() & found.keys()) / len(exact),
    }


if __name__ == "__main__":
    print(json.dumps(globals()[sys.argv[1]](*json.loads(sys.argv[2]))))
