"""Reading the trust ledger: one JSON object a line, in any order, so that branches merge by union."""

import json
from dataclasses import dataclass, field

from engramlint.archive.archive import Archive
from engramlint.archive.limits import Unreadable
from engramlint.archive.text import decode, fold, unify_line_ends
from engramlint.claims.model import Malformed

LEDGER_NAME = ".engramlint-trust.jsonl"
LEDGER_VERSION = 1
OUTCOMES = ("right", "wrong")
_MAX_BYTES = 64 * 1024 * 1024
_CONFLICT_MARKERS = ("<<<<<<<", "=======", ">>>>>>>", "|||||||")


@dataclass
class Record:
    source: str
    right: int = 0
    wrong: int = 0

    @property
    def trust(self) -> float:
        """The share of right ones, counting one of each in advance: 0.5 without a record."""
        return (self.right + 1) / (self.right + self.wrong + 2)


@dataclass
class Ledger:
    records: dict[str, Record] = field(default_factory=dict)
    """By the source in lower case."""
    lines: list[str] = field(default_factory=list)
    malformed: list[Malformed] = field(default_factory=list)

    def record(self, source: str) -> Record:
        return self.records.get(fold(source)) or Record(source)


def read_ledger(archive: Archive) -> Ledger:
    ledger = Ledger()
    if not archive.exists(LEDGER_NAME):
        return ledger
    try:
        ledger.lines = unify_line_ends(decode(archive.read(LEDGER_NAME, _MAX_BYTES)).text).split("\n")
    except Unreadable as error:
        ledger.malformed.append(Malformed(f"the ledger is ignored: {error.message}", error.line))
    # A cherry-pick followed by a merge can repeat a line.
    seen = {""}
    for number, line in enumerate(map(str.strip, ledger.lines), 1):
        if line in seen:
            continue
        try:
            source, outcome = _entry(line)
        except ValueError as error:
            ledger.malformed.append(Malformed(f"this ledger line is ignored: {error}", number))
            continue
        seen.add(line)
        record = ledger.records.setdefault(fold(source), Record(source))
        record.right += outcome == "right"
        record.wrong += outcome == "wrong"
    return ledger


def _entry(line: str) -> tuple[str, str]:
    if line.startswith(_CONFLICT_MARKERS):
        raise ValueError("it is a merge marker; delete it, and keep the lines of both sides")
    try:
        entry = json.loads(line)
    except (ValueError, RecursionError):
        entry = None
    if not isinstance(entry, dict):
        raise ValueError("it is not a JSON object")
    if entry.get("version") != LEDGER_VERSION:
        raise ValueError(f"its `version` is not {LEDGER_VERSION}; a later one needs a newer engramlint")
    if not isinstance(entry.get("source"), str) or not entry["source"].strip():
        raise ValueError("it has no `source`")
    if entry.get("outcome") not in OUTCOMES:
        raise ValueError("its `outcome` is neither `right` nor `wrong`")
    return entry["source"].strip(), entry["outcome"]
