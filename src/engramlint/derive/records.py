"""The records that runs have made, and whether each still stands. That is worked out, never stored."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from typing import Any

from engramlint.archive.archive import Archive
from engramlint.archive.limits import Unreadable
from engramlint.derive.history import RECORDS_FILE, History, check_shape
from engramlint.derive.items import Item, items_of
from engramlint.derive.plugin import DERIVED
from engramlint.llm.json_values import parse_json

RECORD = "record:"
REDEFINED = "its derivation has since run with another definition"
_MAX_DEPTH = 50
_SHAPE = {"id": str, "run": str, "collection": str, "type": str, "fields": dict, "evidence": list}


@dataclass(eq=False)
class Record:
    entry: dict[str, Any]
    """As its line has it."""
    derivation: str
    place: str
    lapsed: str = ""
    """Why it no longer stands."""
    lines: tuple[Item, ...] | None = None
    """The statements that it rests on, itself or through other records."""

    def __getitem__(self, key: str) -> Any:
        return self.entry[key]

    @property
    def text(self) -> str:
        text = self["fields"].get("text")
        return text if isinstance(text, str) else json.dumps(self["fields"], ensure_ascii=False)

    @property
    def cited(self) -> frozenset[str]:
        return frozenset(evidence["id"] for evidence in self["evidence"])

    def as_item(self) -> Item:
        engrams = tuple(dict.fromkeys(engram for line in self.lines or () for engram in line.engrams))
        return Item(RECORD + self["id"], self.text, None, self["type"], self["fields"], engrams)


class Records:
    """A line that cannot be read is named in `problems`, and the others still count."""

    def __init__(self, archive: Archive, today: date) -> None:
        self._archive, self._today = archive, today
        self._history = History(archive)
        self._statements: dict[str, dict[str, Item]] = {}
        self._by_id: dict[str, Record] = {}
        self.problems: list[str] = []
        for derivation in self._history.derivations():
            standing = set(self._history.standing_ids(derivation))
            for run_id in self._history.run_ids(derivation):
                for record in self._read(derivation, run_id):
                    record.lapsed = "" if run_id in standing else REDEFINED
                    # Two branches may have made the same one.
                    self._by_id[record["id"]] = record
        self.all = list(self._by_id.values())
        for record in self.all:
            self._settle(record, 0)
        self.standing = [record for record in self.all if not record.lapsed]

    def _read(self, derivation: str, run_id: str) -> Iterator[Record]:
        path = f"{DERIVED}/{derivation}/{run_id}/{RECORDS_FILE}"
        try:
            lines = self._history.text(path).split("\n") if self._archive.exists(path) else []
        except Unreadable as error:
            self.problems.append(f"{path} is skipped: {error.message}")
            return
        for number, line in enumerate(lines, 1):
            try:
                if line.strip():
                    yield Record(_checked(parse_json(line)), derivation, f"{path}:{number}")
            except ValueError as error:
                why = "it is not JSON" if isinstance(error, json.JSONDecodeError) else error
                self.problems.append(f"{path}:{number}: this record is skipped: {why}")

    def _settle(self, record: Record, depth: int) -> None:
        if record.lines is not None:
            return
        record.lines = ()
        lines: list[Item] = []
        for evidence in record["evidence"]:
            found, reason = self._resolve(evidence, depth)
            lines += found
            record.lapsed = record.lapsed or reason
        record.lines = tuple(dict.fromkeys(lines))

    def _resolve(self, evidence: dict[str, Any], depth: int) -> tuple[tuple[Item, ...], str]:
        name: str = evidence["id"]
        if name.startswith(RECORD) and "#" not in name:
            cited = self._by_id.get(name.removeprefix(RECORD))
            if cited and depth < _MAX_DEPTH:
                self._settle(cited, depth + 1)
            # One that cites itself in the end has no lines yet.
            stands = cited and cited.lines and not cited.lapsed
            return (cited and cited.lines) or (), "" if stands else f"{name} has lapsed or is gone"
        path = name.rpartition("#")[0]
        if not (engram := self._archive.engram(path)):
            return (), f"{path} is gone"
        if path not in self._statements:
            self._statements[path] = items_of(engram, "all")
        if not (item := self._statements[path].get(name)):
            return (), f"its line in {path} changed or went away"
        ended = evidence.get("in_force", True) and not engram.is_in_force(self._today)
        return (item,), f"{path} is no longer in force" if ended else ""


def _checked(value: object) -> dict[str, Any]:
    entry = check_shape(value, _SHAPE)
    if not entry["evidence"] or not all(
        isinstance(evidence, dict) and isinstance(evidence.get("id"), str) for evidence in entry["evidence"]
    ):
        raise ValueError("its `evidence` is not a list of objects with an `id`")
    return entry
