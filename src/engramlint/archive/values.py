"""YAML as a tree of raw scalars, each with its place in the file.

Scalars stay as written (`1.10`, `off`, `2024-02-30`), so no YAML version's typing can misread them.
"""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from engramlint.archive.limits import (
    MAX_EXPANDED_CHARACTERS,
    MAX_EXPANDED_VALUES,
    MAX_NESTING,
    Unreadable,
    too_deep,
)

_NULLS = frozenset({"", "~", "null", "Null", "NULL"})

Position = tuple[int, int]


class Value(NamedTuple):
    """A scalar, list or mapping. `line` and `column` are those of its key, where it has one."""

    data: "str | tuple[Value, ...] | dict[str, Value] | None"
    line: int
    column: int
    start: Position
    end: Position
    style: str = ""
    """A scalar's quote or block indicator, `[` or `{` for a flow collection, `*` for an alias."""

    @property
    def text(self) -> str:
        """The trimmed scalar; empty for null, a list or a mapping."""
        return self.data.strip() if isinstance(self.data, str) else ""

    @property
    def items(self) -> "tuple[Value, ...]":
        """The list's items. A lone scalar or mapping counts as a list of one."""
        if isinstance(self.data, tuple):
            return self.data
        return () if self.data is None else (self,)

    @property
    def mapping(self) -> "dict[str, Value]":
        return self.data if isinstance(self.data, dict) else {}

    def text_of(self, key: str) -> str:
        value = self.mapping.get(key)
        return value.text if value else ""

    def plain(self) -> Any:
        """Lists, dicts and strings, without positions."""
        if isinstance(self.data, tuple):
            return [item.plain() for item in self.data]
        if isinstance(self.data, dict):
            return {key: value.plain() for key, value in self.data.items()}
        return self.data


EMPTY = Value(None, 1, 1, (1, 1), (1, 1))


class Repeat(NamedTuple):
    """A key that one mapping holds twice. The later value is the one kept."""

    key: str
    first: Value
    again: Value
    depth: int


class TreeBuilder:
    """Builds values from the parser events of PyYAML or ruamel.yaml, within the limits.

    Their own composers recurse without bound and let aliases multiply.
    """

    def __init__(self, events: Iterable[Any], first_line: int) -> None:
        self._events: Iterator[Any] = iter(events)
        self._first_line = first_line
        self._anchors: dict[str, tuple[Value, int, int, int]] = {}
        self._values = 0
        self._characters = 0
        self._deepest = 0
        self.repeats: list[Repeat] = []

    def build(self) -> Value:
        root = EMPTY
        for event in self._events:
            if type(event).__name__ == "DocumentStartEvent":
                if root.data is not None:
                    raise Unreadable("a second YAML document starts here", *self._place(event.start_mark))
                root = self._value(next(self._events), 0)
        return root

    def _place(self, mark: Any) -> Position:
        return mark.line + self._first_line, mark.column + 1

    def _value(self, event: Any, depth: int, key: Position | None = None) -> Value:
        kind, start = type(event).__name__, self._place(event.start_mark)
        line, column = key or start
        if kind == "AliasEvent":
            if event.anchor not in self._anchors:
                raise Unreadable(f"`*{event.anchor}` names no finished anchor; quote the value", *start)
            value, values, characters, height = self._anchors[event.anchor]
            self._spend(values, characters, depth + height, start)
            return Value(value.data, line, column, start, self._place(event.end_mark), "*")
        values, characters, deepest = self._values, self._characters, self._deepest
        self._deepest = depth
        if kind == "ScalarEvent":
            self._spend(1, len(event.value), depth, start)
            data = None if not event.style and event.value in _NULLS else event.value
            value = Value(data, line, column, start, self._place(event.end_mark), event.style or "")
        else:
            self._spend(1, 0, depth, start)
            is_list = kind == "SequenceStartEvent"
            children, end = self._list(depth) if is_list else self._mapping(depth)
            style = ("[" if is_list else "{") if event.flow_style else ""
            value = Value(children, line, column, start, end, style)
        if event.anchor:
            size = (self._values - values, self._characters - characters, self._deepest - depth)
            self._anchors[event.anchor] = (value, *size)
        self._deepest = max(deepest, self._deepest)
        return value

    def _spend(self, values: int, characters: int, depth: int, place: Position) -> None:
        self._values += values
        self._characters += characters
        self._deepest = max(self._deepest, depth)
        if depth > MAX_NESTING:
            raise too_deep("values", *place)
        if self._values > MAX_EXPANDED_VALUES:
            raise Unreadable(
                f"values, with aliases expanded, pass the limit of {MAX_EXPANDED_VALUES:,}", *place
            )
        if self._characters > MAX_EXPANDED_CHARACTERS:
            raise Unreadable(
                f"aliases expand past the limit of {MAX_EXPANDED_CHARACTERS:,} characters", *place
            )

    def _list(self, depth: int) -> tuple[tuple[Value, ...], Position]:
        items = []
        while type(event := next(self._events)).__name__ != "SequenceEndEvent":
            items.append(self._value(event, depth + 1))
        return tuple(items), self._end(event, items[-1] if items else None)

    def _mapping(self, depth: int) -> tuple[dict[str, Value], Position]:
        entries: dict[str, Value] = {}
        merged: dict[str, Value] = {}
        value = None
        while type(event := next(self._events)).__name__ != "MappingEndEvent":
            key = self._value(event, depth + 1)
            value = self._value(next(self._events), depth + 1, key.start)
            name = key.data if isinstance(key.data, str) else f"(the key at {key.line}:{key.column})"
            if name == "<<" and not key.style:
                for other in value.items:
                    merged.update({name: item for name, item in other.mapping.items() if name not in merged})
                continue
            if name in entries:
                self.repeats.append(Repeat(name, entries[name], value, depth))
            entries[name] = value
        return merged | entries, self._end(event, value)

    def _end(self, event: Any, last: Value | None) -> Position:
        # A block collection's end event lies after any comments that follow it.
        is_block = event.start_mark.index == event.end_mark.index
        return last.end if is_block and last else self._place(event.end_mark)


def syntax_error(error: Any, first_line: int) -> Unreadable:
    """A YAML library's error as a place and a cause."""
    mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", None)
    if mark is None or problem is None:
        return Unreadable(f"invalid YAML: {str(error).splitlines()[0]}", first_line)
    if "maximum nesting depth" in problem:
        return too_deep("values", mark.line + first_line)
    context = getattr(error, "context", None) or ""
    if error.context_mark and any(word in context for word in ("quoted", "flow", "simple key")):
        # These are noticed only lines later; the place to look is where the value began.
        mark, problem = error.context_mark, f"{problem} {context}"
    if "mapping values are not allowed" in problem:
        problem += " (quote a value that contains `: `)"
    return Unreadable(f"invalid YAML: {problem}", mark.line + first_line, mark.column + 1)
