"""What a task is, built in or a plugin's, and what it is given."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from engramlint.derive.items import Item
from engramlint.engine.schema import Node
from engramlint.llm.json_values import Schema

if TYPE_CHECKING:
    from engramlint.derive.services import Services
    from engramlint.derive.sources import Batch


class Scope(NamedTuple):
    """What a task's definition may refer to."""

    node: Node
    """The task itself, for errors."""
    sources: tuple[str, ...]
    earlier_tasks: tuple[str, ...]
    record_schema: Schema
    field_names: frozenset[str]
    """Of every collection, and of the earlier tasks' outputs."""


class Task:
    """Subclass it, write `run`, and return the class from `engramlint_tasks`."""

    keys: ClassVar[tuple[str, ...]] = ()
    """What a definition may set, besides `id` and `use`."""
    needs_model: ClassVar[bool] = False
    """Whether it calls `context.ask`, so that the derivation must name a `model`."""

    def __init__(self, options: Mapping[str, Node], scope: Scope) -> None:
        """Read the options here: `raise node.error(...)` names file and line before any model is called."""
        self.options: dict[str, Any] = {name: node.value.plain() for name, node in options.items()}
        """As JSON, for `derive --explain`. When they change, everything is derived again."""

    def run(self, context: "TaskContext") -> Mapping[str, Any]:
        """A JSON object. Each of its `records` has `citations` (ids) and the collection's fields."""
        raise NotImplementedError


@dataclass
class TaskContext:
    """A task's view of the run. Whatever it hands out counts as shown."""

    _batch: "Batch"
    services: "Services"
    model: str
    outputs: Mapping[str, Any]
    """Of the earlier tasks, by id."""
    shown: dict[str, Item] = field(default_factory=dict)

    @property
    def source_names(self) -> list[str]:
        return list(self._batch.sources)

    @property
    def conflicts(self) -> Sequence[Mapping[str, Any]]:
        """The claims in dispute. They are no facts, and cannot be cited."""
        return self._batch.conflicts

    def read(self, source: str) -> Sequence[Item]:
        return [self.show(item) for item in self.peek(source)]

    def neighbours(self) -> list[tuple[Item, Item]] | None:
        """Each changed statement with each of its neighbours; None without a `related` source."""
        links = self._batch.links
        return None if links is None else [(self.show(first), self.show(second)) for first, second in links]

    def peek(self, source: str) -> Sequence[Item]:
        """For a task that passes only some on, and calls `show` for those."""
        return self._batch.sources[source].items

    def show(self, item: Item) -> Item:
        if known := self._batch.find(item.id):
            self.shown[item.id] = known
        return item

    def label(self, item: Item) -> str:
        """A short id for a prompt, such as `S1`. A citation may give either."""
        return self._batch.labels[item.id]

    def find(self, citation: str) -> Item | None:
        return self._batch.find(citation)

    def ask(self, prompt: str, schema: Schema, max_tokens: int, accepts: Schema | None = None) -> Any:
        """The answer of the derivation's model."""
        return self.services.ask(self.model, prompt, schema, max_tokens, accepts)
