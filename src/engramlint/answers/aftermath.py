"""What an answer would make the next check ask. What is mechanical is done; the user is told the rest."""

from collections.abc import Callable
from datetime import date

from engramlint.answers import journal
from engramlint.answers.acknowledging import acknowledge, withdraw
from engramlint.answers.change import Change, engram_at
from engramlint.answers.draft import Refusal
from engramlint.answers.fixes import Fixer
from engramlint.archive.archive import Archive
from engramlint.archive.engram import Engram
from engramlint.archive.parts import Acknowledgment
from engramlint.engine.context import Request
from engramlint.engine.findings import Finding
from engramlint.engine.plugins import installed
from engramlint.engine.run import run_rules
from engramlint.engine.settings import load_settings

_MAX_ROUNDS = 3
_MAX_TOLD = 20


def settle(change: Change, archive: Archive, subject: Engram, today: date, *, reason: str, by: str) -> None:
    """`subject` is the engram that was retired, or that lost a statement."""
    settings = load_settings(archive.source)
    # An answer only ever takes lines out of the comparison, so this needs no model.
    request = Request(ignore=tuple({"V301", "V302"} & installed().rules.keys()), today=today)
    before = run_rules(archive, settings, request)
    known = {_identity(finding) for finding in before}
    if change.draft(subject).engram.is_retired and subject.is_retired:
        known -= {_identity(f) for f in before if (f.code, f.path) == ("V010", subject.path)}
    _withdraw_for_pairs(change, archive, subject)
    for round_number in range(_MAX_ROUNDS + 1):
        later = change.applied_to(archive)
        new = [finding for finding in run_rules(later, settings, request) if _identity(finding) not in known]
        was_open = {(finding.code, finding.path) for finding in before if finding.path != subject.path}
        texts = change.texts
        if round_number < _MAX_ROUNDS:
            Fixer(change, later, unsafe=False).fix([finding for finding in new if finding.code == "V103"])
            for finding in new:
                if (finding.code, finding.path) not in was_open or finding.code == "A002":
                    _answer(change, later, subject, finding, reason, by)
        if change.texts == texts:
            break
    _tell(change, new)


def _identity(finding: Finding) -> tuple[str, str, str]:
    return finding.code, finding.path, finding.evidence


def _answer(change: Change, later: Archive, subject: Engram, finding: Finding, reason: str, by: str) -> None:
    engram = later.engram(finding.path)
    if engram is None:
        return
    if finding.code == "A002":
        _withdraw(
            change, engram, lambda e: (e.rule, e.scope) == (finding.data["rule"], finding.data["scope"])
        )
    elif finding.code == "V010":
        lines = {location.line for location in finding.locations}
        if _attempt(change, engram, lambda: acknowledge(change, later, finding, reason, by)):
            change.notes.append(
                f"these lines end with {engram.path}; copy any that still hold to a live note:"
            )
            change.notes += [f"  {found.text}" for found in engram.observations if found.line in lines]
    elif finding.code == "V101" and finding.data["targets"] == [subject.path]:
        successors = [link.new for link in later.successors(engram_at(later, subject.path))]
        if engram in successors:
            note = "it links to the engram that it supersedes"
            _attempt(change, engram, lambda: acknowledge(change, later, finding, note, by))


def _withdraw_for_pairs(change: Change, archive: Archive, subject: Engram) -> None:
    """V302's entries for a pair of lines that is no longer compared."""

    def names_subject(entry: Acknowledgment) -> bool:
        # A domain at the root has whatever name each machine gave it.
        permalinks = [address.partition("/")[2] for address in entry.scope.split(", ")[:2]]
        return entry.rule == "V302" and subject.permalink in permalinks

    carriers = [e for e in archive.engrams if e.domain is subject.domain]
    carriers = [engram for engram in carriers if any(map(names_subject, engram.acknowledgments))]
    if not carriers:
        return
    after = change.draft(subject).engram
    gone = _hashes(subject) - _hashes(after)

    def is_ended(entry: Acknowledgment) -> bool:
        return names_subject(entry) and (after.is_retired or not gone.isdisjoint(entry.scope.split(", ")))

    for engram in carriers:
        _withdraw(change, engram, is_ended)


def _hashes(engram: Engram) -> set[str]:
    from engramlint.meaning.statements import statements_of

    return {statement.hash for statement in statements_of(engram, "all")}


def _withdraw(change: Change, engram: Engram, is_unused: Callable[[Acknowledgment], bool]) -> None:
    entries = list(filter(is_unused, change.draft(engram).engram.acknowledgments))
    if entries and _attempt(change, engram, lambda: withdraw(change.draft(engram), entries)):
        for entry in entries:
            note = f' ("{entry.note}")' if entry.note else ""
            change.notes.append(f"{engram.path} no longer needs its acknowledgment of {entry.rule}{note}")


def _attempt(change: Change, engram: Engram, edit: Callable[[], None]) -> bool:
    """Tidying that cannot be done must not stop the answer itself."""
    try:
        journal.writable_file(change.root, engram.path)
        with change.attempt(engram):
            edit()
    except Refusal as refusal:
        change.notes.append(str(refusal))
        return False
    return True


def _tell(change: Change, findings: list[Finding]) -> None:
    change.raised = findings
    if findings:
        change.notes.append("this leaves new questions, which need your judgment:")
    for finding in findings[:_MAX_TOLD]:
        change.notes.append(
            f"  {finding.path}:{finding.line}: {finding.code} {finding.message} (id {finding.id})"
        )
    if len(findings) > _MAX_TOLD:
        change.notes.append(f"  and {len(findings) - _MAX_TOLD} more; `engramlint check` lists them all")
