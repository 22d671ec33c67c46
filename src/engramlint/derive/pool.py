"""Everything that sources can draw on. Claims in dispute are kept apart from it."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from engramlint.archive.engram import Engram
from engramlint.archive.load import load_archive
from engramlint.claims.plugin import declares_claims
from engramlint.derive.definitions import Filter, RecordFilter
from engramlint.derive.items import Item, items_of
from engramlint.derive.records import Records
from engramlint.engine.context import Run

if TYPE_CHECKING:
    from engramlint.claims.beliefs import Beliefs
    from engramlint.claims.model import Claim

_SIDES_SHOWN = 10


class Pool:
    def __init__(self, run: Run) -> None:
        self.run = run
        self._mode: str = run.settings["evolve.statements"]
        self._items: dict[Engram, list[Item]] = {}
        self._revisions: dict[str, set[str]] = {}

    @cached_property
    def records(self) -> Records:
        records = Records(self.run.archive, self.run.request.today)
        for problem in records.problems:
            self.run.note(problem)
        return records

    def reread_records(self) -> None:
        vars(self).pop("records", None)

    def statements(self, *filters: Filter) -> list[Item]:
        """With those in dispute, but not the retracted."""
        today = self.run.request.today
        engrams = [e for e in self.run.archive.engrams if all(each.passes(e, today) for each in filters)]
        for engram in engrams:
            if engram not in self._items:
                items = items_of(engram, self._mode).values()
                self._items[engram] = [item for item in items if self._retracted.isdisjoint(_places(item))]
        return [item for engram in engrams for item in self._items[engram]]

    def record_items(self, wanted: RecordFilter, *filters: Filter) -> list[Item]:
        """Those whose evidence lies wholly in engrams that pass the filters."""
        today = self.run.request.today
        items = (r.as_item() for r in self.records.standing if wanted.passes(r["collection"], r["type"]))
        return [i for i in items if all(each.passes(e, today) for each in filters for e in i.engrams)]

    def is_disputed(self, item: Item) -> bool:
        return bool(self._disputed) and not self._disputed.isdisjoint(_places(item))

    def conflicts(self, sources: Sequence[Sequence[Filter]]) -> list[dict[str, Any]]:
        """A side in an engram that no source reads is left out, like all else in that engram."""
        today, conflicts = self.run.request.today, []
        for claims in self._conflicts:
            sides = [
                claim
                for claim in claims
                if any(all(each.passes(claim.engram, today) for each in filters) for filters in sources)
            ]
            if sides:
                shown = [{"value": side.value, "path": side.engram.path} for side in sides[:_SIDES_SHOWN]]
                conflicts.append({"claim": sides[0].name, "sides": shown})
        return conflicts

    def ids_at(self, revision: str) -> set[str]:
        """The statements that stood in a git revision."""
        from engramlint.changes.repository import Repository
        from engramlint.changes.spans import Span

        if revision not in self._revisions:
            archive = self.run.archive
            repository = Repository(archive.root)
            commit = repository.commit(revision)
            source, renames = Span(repository, (commit,), revision).earlier(commit, archive.root)
            earlier = load_archive(source, self.run.settings.layout(), like=archive)
            self._revisions[revision] = {
                renames.get(engram.path, engram.path) + name.removeprefix(engram.path)
                for engram in earlier.engrams
                # What was a draft then is new now.
                if not engram.is_speculative or self._is_still_speculative(engram.path)
                for name in items_of(engram, self._mode)
            }
        return self._revisions[revision]

    def _is_still_speculative(self, path: str) -> bool:
        engram = self.run.archive.engram(path)
        return engram is not None and engram.is_speculative

    @cached_property
    def _beliefs(self) -> "Beliefs | None":
        if not declares_claims(self.run.settings):
            return None
        from engramlint.claims.beliefs import Beliefs
        from engramlint.claims.config import read_config

        return Beliefs(self.run.archive, read_config(self.run.settings), self.run.request.today)

    @cached_property
    def _conflicts(self) -> "list[list[Claim]]":
        beliefs = self._beliefs
        return [beliefs.conflicts[key].claims for key in sorted(beliefs.disputed)] if beliefs else []

    @cached_property
    def _disputed(self) -> set[tuple[str, int]]:
        return _lines_of(claim for claims in self._conflicts for claim in claims)

    @cached_property
    def _retracted(self) -> set[tuple[str, int]]:
        return _lines_of(
            claim for claim in (self._beliefs.claims if self._beliefs else ()) if claim.retraction
        )


def _lines_of(claims: "Iterable[Claim]") -> set[tuple[str, int]]:
    return {(claim.engram.path, claim.place.line) for claim in claims}


def _places(item: Item) -> list[tuple[str, int]]:
    line = item.statement
    return [(line.engram.path, number) for number in range(line.line, line.end_line + 1)] if line else []
