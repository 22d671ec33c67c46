"""A derivation, as it stands once it is read."""

from dataclasses import asdict, dataclass
from datetime import date
from functools import cached_property
from typing import Any, NamedTuple

from engramlint.archive.engram import Engram
from engramlint.archive.text import fold
from engramlint.derive.task import Task
from engramlint.llm.json_values import Schema, digest

VERSION = 1
LAST_RUN = "last_run"
_BUDGETS = ("max_records", "max_tokens", "allow_empty")


@dataclass(frozen=True)
class Filter:
    """An engram must match one word of each list that is given."""

    domains: tuple[str, ...] = ()
    types: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    statuses: tuple[str, ...] = ()
    """If there are none, it must be in force."""

    def passes(self, engram: Engram, today: date) -> bool:
        status = (engram.status.word, engram.status.kind)
        own = ((engram.domain.name, *engram.domain.other_names), (engram.type,), engram.tags, status)
        for wanted, words in zip((self.domains, self.types, self.tags, self.statuses), own, strict=True):
            if wanted and not any(fold(word) in wanted for word in words):
                return False
        return not engram.is_template if self.statuses else engram.is_in_force(today)


@dataclass(frozen=True)
class RecordFilter:
    collection: str
    types: tuple[str, ...] = ()

    def passes(self, collection: str, record_type: str) -> bool:
        return collection == self.collection and (not self.types or record_type in self.types)


@dataclass(frozen=True)
class SourceSpec:
    kind: str
    filter: Filter
    max_records: int
    max_tokens: int
    allow_empty: bool
    records: RecordFilter | None = None
    since: str | None = None
    to: str | None = None
    neighbours: int | None = None
    min_similarity: float | None = None
    across_domains: bool | None = None

    def normalised(self) -> dict[str, Any]:
        entries = asdict(self)
        return {key: value for key, value in (entries | entries.pop("filter")).items() if value is not None}


class TaskSpec(NamedTuple):
    use: str
    task: Task


class Emit(NamedTuple):
    task: str
    collection: str
    type: str
    one_per_evidence: bool


@dataclass(frozen=True)
class Derivation:
    name: str
    description: str
    trigger: Filter
    min_interval: float
    manual: bool
    sources: dict[str, SourceSpec]
    model: str
    tasks: dict[str, TaskSpec]
    emit: Emit
    schema: Schema
    """That of the collection."""

    @property
    def needs_model(self) -> bool:
        return any(spec.task.needs_model for spec in self.tasks.values())

    def normalised(self) -> dict[str, Any]:
        """With every default filled in."""
        emit = self.emit._asdict()
        return {
            "version": VERSION,
            "description": self.description,
            "trigger": {**asdict(self.trigger), "min_interval": self.min_interval, "manual": self.manual},
            "sources": {name: source.normalised() for name, source in self.sources.items()},
            "model": self.model or None,
            "tasks": [{"id": name, "use": use, **task.options} for name, (use, task) in self.tasks.items()],
            "emit": {"from": emit.pop("task"), **emit},
        }

    @cached_property
    def fingerprint(self) -> str:
        """Of what decides the records. How often it runs, and how much at a time, does not."""
        whole = self.normalised()
        sources = {
            name: {key: value for key, value in source.items() if key not in _BUDGETS}
            for name, source in whole["sources"].items()
        }
        return digest(asdict(self.trigger), sources, self.model, whole["tasks"], self.emit, self.schema)[:8]
