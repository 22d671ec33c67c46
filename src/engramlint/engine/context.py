"""What a run is asked to do, and what a rule is given."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from functools import cached_property
from typing import Any

from engramlint.archive.archive import Archive
from engramlint.archive.engram import Domain, Engram
from engramlint.engine.acknowledgments import Acknowledgments
from engramlint.engine.findings import Finding, Report
from engramlint.engine.selection import Choice, Rules
from engramlint.engine.settings import Settings

Progress = Callable[[str, int, int], None]
"""Told what is being done, how much of it is done, and how much there is."""


@dataclass(frozen=True)
class Request:
    select: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    today: date = field(default_factory=lambda: datetime.now(UTC).date())
    budget: float | None = None
    """Seconds for model work, from the start of the run."""
    use_cache: bool = True
    download: bool = True
    """Whether a missing model may be downloaded and built."""
    download_despite_budget: bool = False
    """Whether that also goes for a run with a budget, which otherwise leaves the model's work pending."""
    models_optional: bool = False
    """Whether a model that cannot run is only a note, as in the hook."""
    known_lines: frozenset[str] | None = None
    """Hashes of statements that are not new: a pair of two such lines is neither scored nor reported."""
    progress: Progress | None = None


@dataclass
class Run:
    """The state that the rules of one run share."""

    archive: Archive
    settings: Settings
    request: Request
    paths: tuple[str, ...]
    """What was asked for, relative to the root; empty for everything."""
    report: Report
    acknowledgments: Acknowledgments
    rules: Rules = field(default_factory=dict)
    started: float = field(default_factory=time.monotonic)
    finished: dict[str, Choice] = field(default_factory=dict)
    """The rules that have seen all that they apply to, by code."""
    found: list[Finding] = field(default_factory=list)
    """All findings so far, acknowledged ones included."""
    shared: dict[object, Any] = field(default_factory=dict)

    @cached_property
    def _asked(self) -> frozenset[str]:
        return frozenset(self.paths)

    def note(self, message: str) -> None:
        if message not in self.report.notes:
            self.report.notes.append(message)

    def covers(self, path: str) -> bool:
        """Whether a file lies under a path that was asked for."""
        if not self.paths:
            return True
        while path and path not in self._asked:
            path = path.rpartition("/")[0]
        return bool(path)

    def asks_for(self, finding: Finding) -> bool:
        return not self.paths or any(self.covers(location.path) for location in finding.locations)


class Context:
    """A rule's view of the run."""

    def __init__(self, run: Run, choice: Choice) -> None:
        self.run = run
        self.choice = choice
        self.archive: Archive = run.archive
        self.settings: Settings = run.settings
        self.today: date = run.request.today
        self.options: Mapping[str, Any] = choice.options
        self.rules: Rules = run.rules
        """Every installed rule, by code."""
        self.notes: list[str] = []
        """What this rule has said through `note`."""
        self.is_complete = True
        """A rule clears this if it did not look at everything, so that no acknowledgment seems unused."""

    @cached_property
    def engrams(self) -> Sequence[Engram]:
        """The readable engrams that the rule is on for. Templates are left out."""
        domains = frozenset(domain for domain in self.archive.domains if self.choice.applies(domain.profile))
        unreadable_too = self.choice.rule.reads_unreadable
        if (domains, unreadable_too) not in self.run.shared:
            self.run.shared[domains, unreadable_too] = [
                e
                for e in self.archive.engrams
                if e.domain in domains and not e.is_template and (e.readable or unreadable_too)
            ]
        return list(self.run.shared[domains, unreadable_too])

    @cached_property
    def domains(self) -> Mapping[Domain, Sequence[Engram]]:
        """`engrams`, by domain."""
        grouped: dict[Domain, list[Engram]] = {}
        for engram in self.engrams:
            grouped.setdefault(engram.domain, []).append(engram)
        return grouped

    def note(self, message: str) -> None:
        """Say what was skipped, capped or not yet done."""
        self.notes.append(message)
        self.run.note(message)

    def shared(self, compute: "Callable[[Context], Any]") -> Any:
        """The result of a function that several rules need, computed once per run."""
        if compute not in self.run.shared:
            said = len(self.notes)
            self.run.shared[compute] = compute(self)
            self.run.shared[compute, "notes"] = self.notes[said:]
        else:
            # A rule's notes must be whole, as its outcome may be replayed without the rule that came first.
            self.notes += self.run.shared.get((compute, "notes"), ())
        return self.run.shared[compute]

    def unused_acknowledgments(self) -> Iterator[tuple[Engram, Any]]:
        """Entries that answered nothing, of the rules that have finished. For a rule that `runs_last`."""
        for engram in self.engrams:
            for entry in engram.acknowledgments:
                choice = self.run.finished.get(entry.rule)
                if (
                    choice
                    and choice.applies(engram.profile)
                    and not self.run.acknowledgments.is_used(engram, entry)
                ):
                    yield engram, entry
