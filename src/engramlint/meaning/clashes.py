"""The pairs of lines that reach the threshold, for every domain of a run."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from engramlint.archive.engram import Engram
from engramlint.engine.context import Run
from engramlint.meaning.carryover import Carryover
from engramlint.meaning.memo import Memo, restore_statements, stored_statements
from engramlint.meaning.pipeline import Comparison, Judged, comparable_engrams, compare, in_focus
from engramlint.meaning.scorer import Scorer
from engramlint.meaning.statements import Statement, statements_of
from engramlint.meaning.urgency import Urgency
from engramlint.scores import free_first
from engramlint.terminal import plural


class Clashes:
    """Also fills in the report's counts, and says what is pending."""

    def __init__(self, run: Run, scorer: Scorer) -> None:
        self._run = run
        self._scorer = scorer
        self._threshold: float = run.settings["evolve.threshold"]
        self._mode: str = run.settings["evolve.statements"]
        self._unembedded = self._unscored = 0
        self._held_elsewhere = False
        self.sees_everything = not run.paths and run.request.known_lines is None
        setup = (
            scorer.model_ids,
            scorer.verdicts.setup,
            self._threshold,
            self._mode,
            run.settings["evolve.contradictions"],
            run.settings.layout(),
            run.settings["store"],  # Or a new shared store would never be given what is scored already.
        )
        self._memo = Memo(run.archive.root, setup, enabled=run.request.use_cache)

    def find(self) -> list[Judged]:
        domains = list(comparable_engrams(self._run).values())
        if self._run.request.budget and len(domains) > 1:
            urgency = Urgency(self._run.archive.root)
            domains.sort(key=lambda engrams: urgency.age(*engrams))
        turns: Iterable[tuple[list[Engram], str]] = [(each, self._memo.fingerprint(each)) for each in domains]
        # With nothing to score there is nothing to share out, and the locks are slow to import.
        has_work = not all(self._memo.get(engrams[0].domain.folder, mark) for engrams, mark in turns)
        if has_work and len(domains) > 1 and self._scorer.seconds_left:
            turns = free_first(self._scorer.store, [(turn[0][0].domain.name, turn) for turn in turns])
        found = [clash for turn in turns for clash in self._of_domain(*turn)]
        summary = self._run.report.summary
        summary.pairs_scored += self._scorer.pairs_scored
        summary.pending += self._unembedded + self._unscored
        return found

    @property
    def pending_note(self) -> str:
        parts = [f"{plural(self._unscored, 'pair')} to score"] * bool(self._unscored)
        parts += [f"{plural(self._unembedded, 'line')} to embed"] * bool(self._unembedded)
        remedy = "another process is at it" if self._held_elsewhere else "`engramlint scan` does the rest"
        return f"V302 is pending, with {' and '.join(parts)}; {remedy}" if parts else ""

    def _of_domain(self, engrams: Sequence[Engram], fingerprint: str) -> Iterator[Judged]:
        run, name = self._run, engrams[0].domain.folder
        if remembered := self._memo.get(name, fingerprint):
            run.report.summary.lines_compared += remembered["lines"]
            clashes = self._restored(remembered)
        else:
            earlier = Carryover(self._memo.annex(name), engrams, self._mode)
            comparison = compare(run, self._scorer, engrams, earlier)
            clashes = [pair for pair in comparison.judged if pair.probability >= self._threshold]
            self._count(comparison)
            if self.sees_everything and run.request.use_cache:
                earlier.save({pair[:2] for pair in clashes} | {pair[:2] for pair in comparison.unscored})
            if self.sees_everything and not (comparison.unembedded or comparison.unscored):
                self._memo.put(
                    name, fingerprint, {"lines": comparison.lines_compared, **self._stored(clashes)}
                )
        return (clash for clash in clashes if in_focus(run, clash.first) or in_focus(run, clash.second))

    def _count(self, comparison: Comparison) -> None:
        report = self._run.report
        report.summary.lines_compared += comparison.lines_compared
        self._unembedded += len(comparison.unembedded)
        self._unscored += len(comparison.unscored)
        self._held_elsewhere |= comparison.held_elsewhere
        # While any line lacks its vector, no other line's neighbours are certain.
        unscored = [line for pair in comparison.unscored for line in (pair.first, pair.second)]
        waiting = comparison.statements if comparison.unembedded else unscored
        report.pending_lines.update(s.hash for s in waiting if in_focus(self._run, s))

    def _stored(self, clashes: list[Judged]) -> dict[str, Any]:
        """With all statements of their engrams, which a finding counts."""
        engrams = dict.fromkeys(line.engram for clash in clashes for line in (clash.first, clash.second))
        lines = (line for engram in engrams for line in statements_of(engram, self._mode))
        numbers = {line: number for number, line in enumerate(lines)}
        return {
            "statements": {engram.path: stored_statements(engram, self._mode) for engram in engrams},
            "clashes": [(numbers[clash.first], numbers[clash.second], *clash[2:]) for clash in clashes],
        }

    def _restored(self, outcome: dict[str, Any]) -> list[Judged]:
        lines: list[Statement] = []
        for path, stored in outcome["statements"].items():
            if engram := self._run.archive.engram(path):
                lines += restore_statements(engram, self._mode, stored)
        return [Judged(lines[first], lines[second], *rest) for first, second, *rest in outcome["clashes"]]
