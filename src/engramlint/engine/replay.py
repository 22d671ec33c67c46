"""Reusing what the structural rules gave for earlier states of an archive, so that nothing is checked twice.

A note's links, and its findings from a `per_note` rule, outlast edits to other notes. Any other result holds
for one state. The hook gains too: the commit that it compares with is the state that it checked before.
"""

import hashlib
from collections import defaultdict
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple

from engramlint.engine.context import Run
from engramlint.engine.findings import Finding
from engramlint.engine.kept import Kept
from engramlint.engine.selection import Choice
from engramlint.engine.stored_findings import pack_findings, unpack_findings

# Another's rule may depend on anything.
_OUR_RULES = "engramlint.checks."
_LINKS = "links"


class Outcome(NamedTuple):
    """A rule's own results, before acknowledgments and settings are applied."""

    findings: list[Finding]
    notes: list[str]
    is_complete: bool
    well_linked: frozenset[str]
    """Which of the findings' files enough others link to for a higher priority."""


class Replay:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._archive = run.archive
        self._recalls_links = False
        self._has_news = False

    def get(self, choice: Choice) -> Outcome | None:
        """The outcome in this very state."""
        if self._keeps(choice):
            with suppress(Exception):
                packed, notes, is_complete, well_linked = self._outcomes[_key(choice)]
                findings, unchecked = self.note_by_note(choice)
                findings += unpack_findings(packed, choice.rule.code, self._files)
                if not unchecked:
                    return Outcome(findings, list(notes), is_complete, frozenset(well_linked))
        return None

    def recall_links(self, choice: Choice) -> None:
        """Before a rule runs."""
        if self._keeps(choice) and not self._recalls_links:
            self._archive.resolved.recall(self._kept.of_notes(_LINKS), self._archive.keys)
            self._recalls_links = True

    def note_by_note(self, choice: Choice) -> tuple[list[Finding], frozenset[str] | None]:
        """The findings kept for single notes, and the notes that are left to check; None for all."""
        if not (choice.rule.per_note and self._keeps(choice)):
            return [], None
        kept, findings, unchecked = self._kept.of_notes(_key(choice)), [], []
        for path, key in self._archive.keys.items():
            try:
                if packed := kept[key]:
                    findings += unpack_findings(packed, choice.rule.code, self._files)
            except Exception:
                unchecked.append(path)
        return findings, frozenset(unchecked)

    def put(self, choice: Choice, outcome: Outcome, checked: frozenset[str] | None) -> None:
        """`checked` is what `note_by_note` left."""
        if not self._keeps(choice):
            return
        if checked is not None:
            by_path, keys = defaultdict(list), self._archive.keys
            for finding in outcome.findings:
                by_path[finding.location.path].append(finding)
            rows = {keys[path]: pack_findings(by_path.get(path, ())) for path in checked}
            self._kept.add_notes(_key(choice), rows)
        whole = pack_findings(outcome.findings if checked is None else ())
        self._outcomes[_key(choice)] = (whole, *outcome[1:])
        self._has_news = True

    def save(self) -> None:
        if self._has_news and self._archive.inquiries.is_consistent:
            self._kept.add_notes(_LINKS, self._archive.resolved.news())
            self._kept.save()

    def _keeps(self, choice: Choice) -> bool:
        rule = choice.rule
        return bool(self._archive.keys) and rule.__module__.startswith(_OUR_RULES) and not rule.runs_last

    @cached_property
    def _kept(self) -> Kept:
        return Kept(self._archive, self._run.rules)

    @cached_property
    def _outcomes(self) -> dict[str, Any]:
        keys = b"".join([self._archive.keys[engram.path] for engram in self._archive.engrams])
        return self._kept.of_state(hashlib.sha256(b"%b%a" % (keys, self._run.request.today)).digest())

    @cached_property
    def _files(self) -> frozenset[str]:
        return frozenset(self._archive.files)


def _key(choice: Choice) -> str:
    return ascii((choice.rule.code, choice.enabled, choice.selected, choice.options))
