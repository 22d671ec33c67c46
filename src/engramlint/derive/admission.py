"""Which of a task's proposals become records. Nothing here looks at what they mean."""

import re
from collections.abc import Iterable, Mapping
from datetime import date
from typing import Any

from engramlint.derive.definitions import Derivation
from engramlint.derive.history import VERSION
from engramlint.derive.items import Item
from engramlint.derive.records import Record
from engramlint.derive.sources import Batch
from engramlint.llm.json_values import digest
from engramlint.llm.validation import schema_fault

_LABEL = re.compile(r"S[1-9][0-9]*")


class Rejected(Exception):
    pass


class Admission:
    def __init__(
        self, derivation: Derivation, batch: Batch, shown: Mapping[str, Item], standing: Iterable[Record]
    ) -> None:
        self._derivation, self._batch, self._shown = derivation, batch, shown
        self._known = {self._key(record.cited, record["fields"]): record["id"] for record in standing}

    def _key(self, cited: Iterable[str], fields: Mapping[str, Any]) -> str:
        return digest(sorted(cited), None if self._derivation.emit.one_per_evidence else fields)

    def admit(self, proposal: object, run_id: str, today: date) -> dict[str, Any]:
        """Raises `Rejected`. The collection and the type come from the definition alone."""
        if not isinstance(proposal, dict):
            raise Rejected("it is not an object")
        fields = dict(proposal)
        citations = fields.pop("citations", None)
        if not citations or not isinstance(citations, list):
            raise Rejected("it has no list of `citations`")
        cited = {item.id: item for item in map(self._cited, citations)}
        if fault := schema_fault(self._derivation.schema, fields):
            raise Rejected(f"it does not fit the collection: {fault}")
        # A label means nothing after the run, so a field that is one gets the lasting id, as evidence.
        for name, value in fields.items():
            if isinstance(value, str) and _LABEL.fullmatch(value) and self._takes_id(fields, name):
                item = self._cited(value)
                fields[name], cited[item.id] = item.id, item
        key, emit = self._key(cited, fields), self._derivation.emit
        if key in self._known:
            raise Rejected(f"it repeats the record {self._known[key]}")
        self._known[key] = digest(self._derivation.name, emit.collection, emit.type, sorted(cited), fields)[
            :12
        ]
        return {
            "version": VERSION,
            "id": self._known[key],
            "collection": emit.collection,
            "type": emit.type,
            "fields": fields,
            "evidence": [self._evidence(item, today) for item in cited.values()],
            "run": run_id,
        }

    def _takes_id(self, fields: Mapping[str, Any], name: str) -> bool:
        """Not where the schema wants just such a word, as for a severity of S1."""
        item = self._batch.find(fields[name])
        return not schema_fault(self._derivation.schema, {**fields, name: item.id if item else "a.md#0"})

    def _cited(self, citation: object) -> Item:
        item = self._batch.find(citation) if isinstance(citation, str) else None
        if not item or item.id not in self._shown:
            raise Rejected(f"it cites `{str(citation)[:80]}`, which the task was not shown")
        return item

    def _evidence(self, item: Item, today: date) -> dict[str, Any]:
        evidence: dict[str, Any] = {"id": item.id, "label": self._batch.labels[item.id], "quote": item.text}
        if item.statement and not item.statement.engram.is_in_force(today):
            evidence["in_force"] = False
        return evidence
