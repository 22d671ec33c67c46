"""V302's stages for one domain, from engrams to judged pairs of lines."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from engramlint.archive.engram import Domain, Engram
from engramlint.engine.context import Run
from engramlint.meaning import gates, prior, quantities
from engramlint.meaning.carryover import Carryover
from engramlint.meaning.scorer import Scorer
from engramlint.meaning.statements import Statement, statements_of
from engramlint.meaning.urgency import Urgency
from engramlint.meaning.verdicts import Question
from engramlint.scores import open_store

if TYPE_CHECKING:
    from engramlint.meaning.candidates import Candidate

# Prose that this many engrams repeat comes from a template.
_BOILERPLATE_ENGRAMS = 8
_EMBEDDING_SHARE = 0.4


class Judged(NamedTuple):
    first: Statement
    second: Statement
    similarity: float
    probability: float


@dataclass
class Comparison:
    """What is known about one domain."""

    statements: list[Statement] = field(default_factory=list)
    lines_compared: int = 0
    judged: list[Judged] = field(default_factory=list)
    gated: list[tuple["Candidate", str]] = field(default_factory=list)
    unembedded: list[Statement] = field(default_factory=list)
    unscored: list["Candidate"] = field(default_factory=list)
    held_elsewhere: bool = False
    """Whether another process was scoring the domain for as long as we could wait."""


def comparable_engrams(run: Run) -> dict[Domain, list[Engram]]:
    """The engrams in force, in each domain that has one under the paths asked for."""
    domains: dict[Domain, list[Engram]] = {}
    for engram in run.archive.engrams:
        if engram.is_in_force(run.request.today):
            domains.setdefault(engram.domain, []).append(engram)
    return {
        domain: engrams for domain, engrams in domains.items() if any(run.covers(e.path) for e in engrams)
    }


def in_focus(run: Run, statement: Statement) -> bool:
    """Whether pairs with this line were asked for."""
    known = run.request.known_lines
    return run.covers(statement.engram.path) and not (known and statement.hash in known)


@contextmanager
def open_scorer(run: Run, judge: str = "") -> Iterator[Scorer]:
    with open_store(
        run.archive.root, run.settings["store"], use_cache=run.request.use_cache, note=run.note
    ) as store:
        yield Scorer(store, judge or run.settings["evolve.judge"], run.request, run.started, run.note)


def judge_input(first: Statement, second: Statement) -> Question:
    """In an order that depends on the texts alone, so that a score survives a rename."""
    first, second = sorted((first, second), key=lambda statement: statement.in_context)
    one, other = quantities.harmonise(first.reading, second.reading)
    return Question(f"{first.context}: {one}", f"{second.context}: {other}", prior.doubt(first, second))


def compare(
    run: Run, scorer: Scorer, engrams: Sequence[Engram], earlier: Carryover | None = None
) -> Comparison:
    """Use what is stored, and do the rest if there is time and no other process is doing it."""
    advance, domain = _Work(run, scorer, engrams, earlier).advance, engrams[0].domain
    if not scorer.seconds_left:
        return advance(False)
    with scorer.store.claim(domain.name, 0) as claimed:
        if claimed:
            return advance(True)
    stored = advance(False)
    if not (stored.unembedded or stored.unscored):
        return stored
    wait = None if scorer.seconds_left == float("inf") else scorer.seconds_left
    with scorer.store.claim(domain.name, wait) as claimed:
        comparison = advance(claimed)
    comparison.held_elsewhere = not claimed
    return comparison


class _Work:
    def __init__(
        self, run: Run, scorer: Scorer, engrams: Sequence[Engram], earlier: Carryover | None = None
    ) -> None:
        self._earlier = earlier
        self._scorer = scorer
        self._threshold: float = run.settings["evolve.threshold"]
        self._is_lite = run.settings["evolve.contradictions"] == "lite"
        self._gate = gates.EngramGate(run.archive, engrams)
        self._urgency = Urgency(run.archive.root) if run.request.budget is not None else None
        mode = run.settings["evolve.statements"]
        self._statements = _without_boilerplate(
            [s for engram in engrams for s in statements_of(engram, mode)]
        )
        self._focus = [s for s in self._statements if in_focus(run, s)]

    def advance(self, may_run_models: bool) -> Comparison:
        comparison = Comparison(self._statements)
        if not self._focus or len({statement.engram for statement in self._statements}) < 2:
            return comparison
        vectors = self._vectors(may_run_models, _EMBEDDING_SHARE)
        self._judge(comparison, vectors, may_run_models)
        # Under a budget the time is shared out, and what scoring did not need goes back to embedding.
        while may_run_models and comparison.unembedded and self._scorer.seconds_left:
            comparison = Comparison(self._statements)
            self._judge(comparison, self._vectors(True, _EMBEDDING_SHARE), True)
        return comparison

    def _vectors(self, may_run_models: bool, share: float) -> dict[str, bytes]:
        vectors = self._scorer.stored_vectors([statement.in_context for statement in self._statements])
        missing = [statement for statement in self._statements if statement.in_context not in vectors]
        if missing and may_run_models:
            if self._urgency:
                missing = self._urgency.embedding_order(missing, self._focus)
            vectors |= self._scorer.embed(list(dict.fromkeys(s.in_context for s in missing)), share)
        return vectors

    def _judge(self, comparison: Comparison, vectors: dict[str, bytes], may_run_models: bool) -> None:
        embedded = [statement for statement in self._statements if statement.in_context in vectors]
        comparison.unembedded = [
            statement for statement in self._statements if statement.in_context not in vectors
        ]
        comparison.lines_compared = len(embedded)
        passed: list[Candidate] = []
        for candidate in self._candidates(embedded, vectors):
            if reason := gates.cannot_conflict(candidate.first, candidate.second):
                comparison.gated.append((candidate, reason))
            else:
                passed.append(candidate)
        scores = self._lite_scores(passed) if self._is_lite else self._nli_scores(passed, may_run_models)
        for candidate, score in zip(passed, scores, strict=True):
            if score is None:
                comparison.unscored.append(candidate)
            else:
                comparison.judged.append(
                    Judged(candidate.first, candidate.second, candidate.similarity, score)
                )

    def _nli_scores(self, candidates: list["Candidate"], may_run_models: bool) -> Sequence[float | None]:
        pairs = {candidate: judge_input(candidate.first, candidate.second) for candidate in candidates}
        scores = self._scorer.stored_scores(list(pairs.values()), self._threshold)
        if may_run_models:
            missing = sorted((one for one in candidates if pairs[one] not in scores), key=self._turn)
            scores |= self._scorer.score(list(dict.fromkeys(pairs[one] for one in missing)), self._threshold)
        return [scores.get(pairs[candidate]) for candidate in candidates]

    def _lite_scores(self, candidates: list["Candidate"]) -> Sequence[float]:
        """Quicker to compute than to store."""
        from engramlint.meaning import lite

        self._scorer.pairs_scored += len(candidates)
        scores = lite.probabilities(
            [
                lite.Pair((first.context, first.reading), (second.context, second.reading), cosine)
                for first, second, cosine, _ in candidates
            ]
        )
        return [prior.weighed(p, one.first, one.second) for p, one in zip(scores, candidates, strict=True)]

    def _candidates(self, embedded: list[Statement], vectors: dict[str, bytes]) -> list["Candidate"]:
        if len(embedded) < 2:
            return []
        from engramlint.meaning.candidates import find_candidates
        from engramlint.meaning.similarity import as_matrix

        in_focus = set(self._focus)
        focus = [index for index, statement in enumerate(embedded) if statement in in_focus]
        matrix = as_matrix([vectors[statement.in_context] for statement in embedded])
        find = self._earlier.open_candidates if self._earlier else find_candidates
        return find(embedded, matrix, self._gate, focus)

    def _turn(self, candidate: "Candidate") -> tuple[float, ...]:
        if self._urgency:
            return (
                self._urgency.age(candidate.first.engram, candidate.second.engram),
                candidate.rank,
                -candidate.similarity,
            )
        return candidate.rank, -candidate.similarity


def _without_boilerplate(statements: list[Statement]) -> list[Statement]:
    repeats = Counter(statement.reading for statement in statements if not statement.engram.observations)
    return [s for s in statements if s.engram.observations or repeats[s.reading] < _BOILERPLATE_ENGRAMS]
