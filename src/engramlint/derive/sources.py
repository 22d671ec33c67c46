"""Choosing what one run is given, within each source's budget."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from engramlint.derive.definitions import LAST_RUN, Derivation, Filter, SourceSpec
from engramlint.derive.history import Log
from engramlint.derive.items import Item
from engramlint.derive.pool import Pool
from engramlint.derive.services import Services
from engramlint.llm.json_values import digest
from engramlint.llm.prompts import estimate_tokens

MAX_CONFLICTS = 20


def _tokens(item: Item) -> int:
    return estimate_tokens(item.shown("S100"))


@dataclass
class Selection:
    """One source's share of a run."""

    spec: SourceSpec
    offered: list[Item]
    """What it could give, with the unseen first."""
    unseen: set[str] = field(default_factory=set)
    gone: list[str] = field(default_factory=list)
    """What an earlier run saw and is no longer there. If it comes back, it is new."""
    disputed: int = 0
    items: list[Item] = field(default_factory=list)
    left_out: int = 0
    too_long: int = 0

    @property
    def pending(self) -> int:
        return len(self.unseen.difference(item.id for item in self.items))

    def fill(self, offered: Sequence[Item]) -> None:
        """In order. One that would not fit even alone is passed over, or it would block the rest."""
        self.items, self.too_long, room = [], 0, self.spec.max_tokens
        for item in offered:
            size = _tokens(item)
            if size > self.spec.max_tokens:
                self.too_long += 1
            elif size <= room and len(self.items) < self.spec.max_records:
                self.items.append(item)
                room -= size
            else:
                break
        self.left_out = len(offered) - len(self.items)

    def log(self) -> dict[str, Any]:
        return {**self.counts(), "items": [item.id for item in self.items], "gone": self.gone}

    def counts(self) -> dict[str, Any]:
        return {
            "kind": self.spec.kind,
            "taken": len(self.items),
            "tokens": sum(map(_tokens, self.items)),
            "pending": self.pending,
            "left_out": self.left_out,
            "too_long": self.too_long,
            "disputed": self.disputed,
        }


class Batch:
    """Making one calls no model; `find_related` then runs the embedder."""

    def __init__(self, derivation: Derivation, pool: Pool, runs: Sequence[Log]) -> None:
        """`runs` are the earlier ones with this definition."""
        self._derivation, self._pool = derivation, pool
        self.sources = {name: self._select(name, spec, runs) for name, spec in derivation.sources.items()}
        self.links: list[tuple[Item, Item]] | None = None

    @cached_property
    def trigger(self) -> str:
        """Changes with anything that the trigger covers."""
        specs, trigger = self._derivation.sources.values(), self._derivation.trigger
        items = [item for s in specs if s.records for item in self._pool.record_items(s.records, trigger)]
        items += self._pool.statements(trigger) if not all(spec.records for spec in specs) else ()
        return digest(sorted(item.id for item in items if not self._pool.is_disputed(item)))[:16]

    def _filters(self, spec: SourceSpec) -> tuple[Filter, ...]:
        if spec.kind != "changes":
            return (spec.filter,)
        # Where only one of the two names statuses, the other must not insist on its default.
        trigger, own = self._derivation.trigger, spec.filter
        return (
            Filter(trigger.domains, trigger.types, trigger.tags, trigger.statuses or own.statuses),
            Filter(own.domains, own.types, own.tags, own.statuses or trigger.statuses),
        )

    def _select(self, name: str, spec: SourceSpec, runs: Sequence[Log]) -> Selection:
        pool, filters = self._pool, self._filters(spec)
        matching = pool.record_items(spec.records, *filters) if spec.records else pool.statements(*filters)
        facts = [item for item in matching if not pool.is_disputed(item)]
        selection = Selection(spec, facts, disputed=len(matching) - len(facts))
        if spec.kind == "related":
            return selection
        seen: set[str] = set()
        for source in (log["sources"][name] for log in runs if name in log["sources"]):
            seen.difference_update(source["gone"])
            seen.update(source["items"])
        selection.gone = sorted(seen.difference(item.id for item in facts))
        if spec.since and spec.since != LAST_RUN:
            seen |= pool.ids_at(spec.since)
        unseen = [item for item in facts if item.id not in seen]
        selection.unseen = {item.id for item in unseen}
        selection.offered = unseen + [item for item in facts if spec.kind == "current" and item.id in seen]
        selection.fill(selection.offered)
        return selection

    def find_related(self, services: Services) -> None:
        """A changed statement whose neighbours do not fit waits for the next run, with all after it."""
        related = [source for source in self.sources.values() if source.spec.kind == "related"]
        found = []
        for source in related:
            changes = self.sources[source.spec.to or ""]
            nearest = dict(_nearest(changes.items, source, services))
            found.append((source, changes, nearest))
            kept = max(1, _how_many_fit([nearest[item] for item in changes.items], source.spec))
            changes.left_out += len(changes.items[kept:])
            del changes.items[kept:]
        for source, changes, nearest in found:
            source.fill(list(dict.fromkeys(other for item in changes.items for other in nearest[item])))
            taken = set(source.items)
            links = [(item, other) for item in changes.items for other in nearest[item] if other in taken]
            self.links = [*(self.links or ()), *links]

    @cached_property
    def labels(self) -> dict[str, str]:
        """By id. An item has one label, in however many sources it is."""
        ids = dict.fromkeys(item.id for source in self.sources.values() for item in source.items)
        return {name: f"S{number}" for number, name in enumerate(ids, 1)}

    @cached_property
    def _by_citation(self) -> dict[str, Item]:
        by_id = {item.id: item for source in self.sources.values() for item in source.items}
        return by_id | {label: by_id[name] for name, label in self.labels.items()}

    def find(self, citation: str) -> Item | None:
        return self._by_citation.get(citation)

    @cached_property
    def conflicts(self) -> list[dict[str, Any]]:
        """First those in the engrams that the run reads."""
        filters = [self._filters(source.spec) for source in self.sources.values()]
        conflicts = self._pool.conflicts(filters)
        paths = {engram.path for item in self._by_citation.values() for engram in item.engrams}
        conflicts.sort(key=lambda conflict: paths.isdisjoint(side["path"] for side in conflict["sides"]))
        if len(conflicts) > MAX_CONFLICTS:
            self._pool.run.note(f"a prompt lists only {MAX_CONFLICTS} of the {len(conflicts):,} conflicts")
        return conflicts[:MAX_CONFLICTS]


def _how_many_fit(groups: Sequence[Sequence[Item]], spec: SourceSpec) -> int:
    sizes: dict[Item, int] = {}
    for count, group in enumerate(groups):
        sizes |= {item: size for item in group if (size := _tokens(item)) <= spec.max_tokens}
        if len(sizes) > spec.max_records or sum(sizes.values()) > spec.max_tokens:
            return count
    return len(groups)


def _nearest(
    items: Sequence[Item], source: Selection, services: Services
) -> Iterator[tuple[Item, list[Item]]]:
    """Each item's neighbours in other engrams."""
    spec, domains = source.spec, {item.engrams[0].domain for item in items}
    others = [other for other in source.offered if spec.across_domains or other.engrams[0].domain in domains]
    if not items or not others:
        yield from ((item, []) for item in items)
        return
    vectors = services.vectors([item.statement for item in (*items, *others) if item.statement])
    for item, vector in zip(items, vectors, strict=False):
        # Rounded, so that the order does not hang on how the product was summed.
        row, own = (vectors[len(items) :] @ vector).round(4), item.engrams[0]
        nearest: list[Item] = []
        for index in (-row).argsort(kind="stable"):
            if row[index] < (spec.min_similarity or -1) or len(nearest) == spec.neighbours:
                break
            engram = others[index].engrams[0]
            if engram is not own and (spec.across_domains or engram.domain is own.domain):
                nearest.append(others[index])
        yield item, nearest
