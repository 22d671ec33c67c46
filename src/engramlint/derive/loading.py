"""Reading collections and derivations. A mistake names its file, its line and the nearest valid word."""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from functools import cache
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

from engramlint.archive.archive import Archive
from engramlint.archive.limits import Unreadable
from engramlint.archive.text import fold
from engramlint.archive.yaml_file import read_yaml
from engramlint.derive.definitions import (
    LAST_RUN,
    VERSION,
    Derivation,
    Emit,
    Filter,
    RecordFilter,
    SourceSpec,
    TaskSpec,
)
from engramlint.derive.folders import names_in
from engramlint.derive.llm_task import VARIABLES
from engramlint.derive.plugin import FOLDER
from engramlint.derive.schemas import property_names, read_schema
from engramlint.derive.task import Scope, Task
from engramlint.engine.plugins import installed
from engramlint.engine.schema import ConfigError, Node
from engramlint.errors import did_you_mean
from engramlint.files import shown_path
from engramlint.llm.json_values import Schema, digest
from engramlint.units import UNITS

MAX_PARTS = 20
_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_-]{0,63}")
_DURATION = re.compile(r"([0-9]{1,9}(?:\.[0-9]+)?) ?([a-z]*)")
_FILTERS = ("domains", "types", "tags", "statuses")
_ANY_SOURCE = ("kind", *_FILTERS, "max_records", "max_tokens", "allow_empty")
_KINDS = {
    "changes": ("since", "records"),
    "current": ("records",),
    "related": ("to", "neighbours", "min_similarity", "across_domains"),
}
Entries = Mapping[str, Node]


class Definitions:
    """A file with a mistake is named in `errors`, and the others are still read."""

    def __init__(self, archive: Archive) -> None:
        self._archive = archive
        self.errors: dict[str, str] = {}
        """By the file's path."""
        self.derivations: dict[str, Derivation] = {}
        """Each after those whose records it reads."""
        self.collections: dict[str, Schema] = {"relations": _relations()}
        self._read_folder("collections")
        self._read_folder("derivations")
        self._put_in_order()

    def _read_folder(self, kind: str) -> None:
        taken = self.collections if kind == "collections" else self.derivations
        for file in names_in(self._archive.root, f"{FOLDER}/{kind}"):
            name, _, suffix = file.rpartition(".")
            if suffix.lower() not in ("yaml", "yml"):
                continue
            path = f"{FOLDER}/{kind}/{file}"
            origin = shown_path(self._archive.root / path, Path.cwd())
            try:
                node = Node(self._archive.read_yaml(path), origin)
                if not _NAME.fullmatch(name) or name in taken:
                    raise node.error("rename the file: its name must be new, and of letters, digits, - and _")
                if kind == "collections":
                    self.collections[name] = _collection(node)
                else:
                    self.derivations[name] = self._derivation(name, node)
            except Unreadable as error:
                self.errors[path] = f"{origin}:{error.line}:{error.column}: {error.message}"
            except ConfigError as error:
                self.errors[path] = str(error)

    def _put_in_order(self) -> None:
        while True:
            feeders = {name: list(self._feeders(each)) for name, each in self.derivations.items()}
            try:
                order = list(TopologicalSorter(feeders).static_order())
            except CycleError as error:
                circle = error.args[1]
                for name in circle[1:]:
                    path = f"{FOLDER}/derivations/{name}.yaml"
                    self.errors[path] = (
                        f"{path}: its records feed itself ({' -> '.join(circle)}); narrow `types`"
                    )
                    del self.derivations[name]
            else:
                self.derivations = {name: self.derivations[name] for name in order}
                return

    def _feeders(self, reader: Derivation) -> Iterator[str]:
        wanted = [source.records for source in reader.sources.values() if source.records]
        for name, other in self.derivations.items():
            if any(records.passes(other.emit.collection, other.emit.type) for records in wanted):
                yield name

    def _derivation(self, name: str, node: Node) -> Derivation:
        keys = ("version", "description", "trigger", "sources", "model", "tasks", "emit")
        entries = _entries(node, keys, required=("sources", "tasks", "emit"))
        trigger = (
            entries["trigger"].mapping((*_FILTERS, "min_interval", "manual")) if "trigger" in entries else {}
        )
        sources = self._sources(entries["sources"])
        emit = _entries(
            entries["emit"], ("from", "collection", "type", "one_per_evidence"), ("collection", "type")
        )
        collection = _one_of(emit["collection"], self.collections, "collection")
        tasks = self._tasks(entries["tasks"], tuple(sources), self.collections[collection])
        derivation = Derivation(
            name,
            node.value.text_of("description"),
            self._filter(trigger),
            _seconds(trigger["min_interval"]) if "min_interval" in trigger else 0,
            "manual" in trigger and trigger["manual"].boolean(),
            sources,
            _alias(entries["model"]) if "model" in entries else "",
            tasks,
            Emit(
                _one_of(emit["from"], tasks, "task") if "from" in emit else list(tasks)[-1],
                collection,
                _name(emit["type"]),
                "one_per_evidence" not in emit or emit["one_per_evidence"].boolean(),
            ),
            self.collections[collection],
        )
        if derivation.needs_model and not derivation.model:
            raise entries["tasks"].error("a task asks an LLM, so the derivation needs `model: ALIAS`")
        return derivation

    def _filter(self, entries: Entries) -> Filter:
        domains = [fold(name) for each in self._archive.domains for name in (each.name, *each.other_names)]
        for node in entries["domains"].items() if "domains" in entries else ():
            if fold(node.text()) not in domains:
                _one_of(node, domains, "domain")
        words = {key: entries[key].texts() for key in _FILTERS if key in entries}
        return Filter(**{key: tuple(fold(word).lstrip("#") for word in words[key]) for key in words})

    def _sources(self, node: Node) -> dict[str, SourceSpec]:
        nodes = node.mapping()
        if not 0 < len(nodes) <= MAX_PARTS:
            raise node.error(f"`sources` must name from 1 to {MAX_PARTS}, such as `new: {{kind: changes}}`")
        sources = {_variable(name, child): self._source(child) for name, child in nodes.items()}
        changes = [
            name for name, source in sources.items() if source.kind == "changes" and not source.records
        ]
        for name, source in sources.items():
            if source.kind == "related":
                if not changes:
                    raise nodes[name].error("a `related` source needs statements from one of kind `changes`")
                to = nodes[name].mapping().get("to")
                sources[name] = replace(
                    source, to=_one_of(to, changes, "`changes` source") if to else changes[0]
                )
        return sources

    def _source(self, node: Node) -> SourceSpec:
        every_key = (*_ANY_SOURCE, *(key for keys in _KINDS.values() for key in keys))
        kind = _one_of(_entries(node, every_key, ("kind",))["kind"], _KINDS, "kind of source")
        entries = node.mapping((*_ANY_SOURCE, *_KINDS[kind]))
        share = 3 if kind == "related" else 1
        source = SourceSpec(
            kind,
            self._filter(entries),
            entries["max_records"].integer(1, 100_000) if "max_records" in entries else 40 * share,
            entries["max_tokens"].integer(1, 10_000_000) if "max_tokens" in entries else 4000 * share,
            "allow_empty" in entries and entries["allow_empty"].boolean(),
        )
        if "records" in entries:
            records = _entries(entries["records"], ("collection", "types"), ("collection",))
            collection = _one_of(records["collection"], self.collections, "collection")
            types = records["types"].texts() if "types" in records else ()
            source = replace(source, records=RecordFilter(collection, types))
        if kind == "changes":
            source = replace(source, since=entries["since"].text() if "since" in entries else LAST_RUN)
            if source.records and source.since != LAST_RUN:
                raise entries["since"].error(f"for records, `since` can only be `{LAST_RUN}`")
        if kind == "related":
            source = replace(
                source,
                neighbours=entries["neighbours"].integer(1, 100) if "neighbours" in entries else 3,
                min_similarity=entries["min_similarity"].number(0, 1) if "min_similarity" in entries else 0.0,
                across_domains="across_domains" in entries and entries["across_domains"].boolean(),
            )
        return source

    def _tasks(self, node: Node, sources: tuple[str, ...], schema: Schema) -> dict[str, TaskSpec]:
        if not 0 < len(node.items()) <= MAX_PARTS:
            raise node.error(f"`tasks` must list from 1 to {MAX_PARTS}, such as `- use: nli`")
        classes: dict[str, type[Task]] = {}
        # The built-in ones come last, and win.
        for offered in installed().manager.hook.engramlint_tasks():
            classes |= offered
        fields = frozenset(property_names(list(self.collections.values())))
        tasks: dict[str, TaskSpec] = {}
        for item in node.items():
            if "use" not in item.mapping():
                _entries(
                    item, ("id", "use", *(key for each in classes.values() for key in each.keys)), ("use",)
                )
            use = _one_of(item.mapping()["use"], classes, "task")
            options = dict(item.mapping(("id", "use", *classes[use].keys)))
            del options["use"]
            name = _variable(options["id"].text(), options.pop("id")) if "id" in options else use
            if name in tasks:
                raise item.error(f"a task is already called `{name}`; give this one another `id`")
            scope = Scope(item, sources, tuple(tasks), schema, fields)
            tasks[name] = TaskSpec(use, _set_up(classes[use], options, scope))
            fields |= frozenset(property_names(tasks[name].task.options))
        return tasks


def _set_up(kind: type[Task], options: Entries, scope: Scope) -> Task:
    try:
        task = kind(options, scope)
        digest(task.options)  # They must be JSON.
    except ConfigError:
        raise
    except Exception as error:
        raise scope.node.error(f"{kind.__name__} cannot be set up: {type(error).__name__}: {error}") from None
    return task


@cache
def _relations() -> Schema:
    file = Path(__file__).with_name("relations.yaml")
    return _collection(Node(read_yaml(file.read_bytes()), file.name))


def _collection(node: Node) -> Schema:
    entries = _entries(node, ("version", "description", "schema"), ("schema",))
    schema = read_schema(entries["schema"])
    if "citations" in schema.get("properties", ()):
        raise entries["schema"].error("`citations` is kept for a record's evidence; rename that property")
    return schema


def _entries(node: Node, keys: Collection[str], required: Collection[str]) -> Entries:
    if "version" in keys and (version := node.mapping().get("version")) and version.integer(1) > VERSION:
        raise version.error("this file is for a newer engramlint; upgrade it")
    entries = node.mapping(keys)
    for key in required:
        if key not in entries:
            raise node.error(f"`{node.key}` needs `{key}`" if node.key else f"the file needs `{key}`")
    return entries


def _one_of(node: Node, names: Collection[str], what: str) -> str:
    if (name := node.text()) not in names:
        raise node.error(f"no {what} is called `{name[:60]}`{did_you_mean(name, names)}")
    return name


def _name(node: Node) -> str:
    if not _NAME.fullmatch(node.text()):
        raise node.error(f"`{node.key}` must be a name of letters, digits, - and _")
    return node.text()


def _alias(node: Node) -> str:
    if not _NAME.fullmatch(node.value.text):
        raise node.error(
            "`model` must be an alias, of letters, digits, - and _; "
            "only the user's own settings name an endpoint or a model"
        )
    return node.text()


def _variable(name: str, node: Node) -> str:
    if not (name.isascii() and name.isidentifier()) or name in (*VARIABLES, "loop", "self"):
        raise node.error(f"a prompt could not refer to `{name[:60]}`; choose another name, of letters and _")
    return name


def _seconds(node: Node) -> float:
    if match := _DURATION.fullmatch(node.text().lower()):
        dimension, factor = UNITS.get({"": "s", "m": "min"}.get(match[2], match[2]), ("", 0))
        if dimension == "time":
            return float(match[1]) * float(factor)
    raise node.error(f"`{node.key}` must be a time such as 90s, 15m, 2h or 1d")
