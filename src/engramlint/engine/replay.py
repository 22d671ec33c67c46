"""What the structural rules gave for the last few states of an archive, so that none is checked twice.

A state is its notes, files and domains, the day, and the answers to all else that was asked of its source.
The hook gains too: the commit that it compares with is the state that it checked the time before.
"""

import hashlib
from collections.abc import Iterable
from typing import Any, NamedTuple

from engramlint.archive.cache_file import CacheFile, code_version, pack, unpack
from engramlint.engine.context import Run
from engramlint.engine.findings import SEVERITIES, Finding, Location
from engramlint.engine.selection import Choice

# Another's rule may depend on anything.
_OUR_RULES = "engramlint.checks."
_STATES_KEPT = 3


class Outcome(NamedTuple):
    """A rule's own results, before acknowledgments and settings are applied."""

    findings: list[Finding]
    notes: list[str]
    is_complete: bool
    well_linked: frozenset[str]
    """Which of the findings' files enough others link to for a higher priority."""


class Replay:
    def __init__(self, run: Run) -> None:
        self._archive = archive = run.archive
        self._outcomes: dict[str, bytes] = {}
        self._has_news = False
        self._file = CacheFile("results", archive.root) if archive.keys else None
        if self._file:
            self._state = _state(run)
            self._states = self._file.load()
            try:
                answers, outcomes = self._states.pop(self._state)
                self._outcomes = dict(outcomes) if archive.inquiries.still_gives(unpack(answers)) else {}
            except Exception:
                pass

    def get(self, choice: Choice) -> Outcome | None:
        if not (_is_replayable(choice) and (packed := self._outcomes.get(_key(choice)))):
            return None
        try:
            rows, notes, is_complete, well_linked = unpack(packed)
            findings = [_finding(row) for row in rows]
            is_sound = self._is_sound(choice, findings)
            return Outcome(findings, notes, is_complete, frozenset(well_linked)) if is_sound else None
        except Exception:
            return None

    def put(self, choice: Choice, outcome: Outcome) -> None:
        if self._file and _is_replayable(choice):
            self._outcomes[_key(choice)] = pack((list(map(_row, outcome.findings)), *outcome[1:]))
            self._has_news = True

    def save(self) -> None:
        inquiries = self._archive.inquiries
        if self._file and self._has_news and inquiries.is_consistent:
            others = list(self._states.items())[1 - _STATES_KEPT :]
            self._file.save(dict([*others, (self._state, (pack(inquiries.answers), self._outcomes))]))

    def _is_sound(self, choice: Choice, findings: Iterable[Finding]) -> bool:
        """A planted file may not point a report or a fix outside the archive, or offer a command."""
        files = frozenset(self._archive.files) if findings else frozenset()
        return all(
            finding.code == choice.rule.code
            and finding.severity in SEVERITIES
            and all(location.path in files for location in finding.locations)
            for finding in findings
        )


def _is_replayable(choice: Choice) -> bool:
    return choice.rule.__module__.startswith(_OUR_RULES) and not choice.rule.runs_last


def _key(choice: Choice) -> str:
    return ascii((choice.rule.code, choice.enabled, choice.selected, choice.options))


def _state(run: Run) -> bytes:
    archive = run.archive
    domains = [{**vars(domain), "profile": domain.profile.signature()} for domain in archive.domains]
    rules = [(code, rule.name, rule.acknowledgeable) for code, rule in run.rules.items()]
    digest = hashlib.sha256(code_version("archive") + code_version("checks", "engine"))
    digest.update(ascii((run.request.today, domains, rules, archive.files)).encode())
    digest.update(b"".join([archive.keys[engram.path] for engram in archive.engrams]))
    return digest.digest()


def _row(finding: Finding) -> dict[str, Any]:
    return {**vars(finding), "location": vars(finding.location), "related": list(map(vars, finding.related))}


def _finding(row: dict[str, Any]) -> Finding:
    row |= {"location": _made(Location, row["location"]), "answers": ()}
    row["related"] = tuple([_made(Location, fields) for fields in row["related"]])
    finding: Finding = _made(Finding, row)
    return finding


def _made(kind: Any, fields: dict[str, Any]) -> Any:
    if fields.keys() != kind.__dataclass_fields__.keys():
        raise ValueError(f"these are not the fields of a {kind.__name__}")
    made = object.__new__(kind)
    vars(made).update(fields)
    return made
