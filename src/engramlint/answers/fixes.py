"""The answers that `check --fix` gives. A contradiction never has one."""

from collections.abc import Iterable, Sequence
from datetime import date

from engramlint.answers import authorship, journal
from engramlint.answers.change import Change, engram_at
from engramlint.answers.draft import Refusal
from engramlint.answers.linking import Linker
from engramlint.answers.relations import add_relation
from engramlint.answers.relinking import relink
from engramlint.answers.renames import Renames
from engramlint.answers.standing import SUPERSEDED, last_day_before, set_standing
from engramlint.archive.archive import Archive
from engramlint.archive.engram import Engram
from engramlint.archive.links import Reference
from engramlint.archive.parts import LINKS_TO, SUPERSEDED_BY
from engramlint.engine.context import Request
from engramlint.engine.findings import Finding
from engramlint.engine.plugins import installed
from engramlint.engine.run import run_rules
from engramlint.engine.settings import load_settings
from engramlint.terminal import plural

_FOLLOWING_ON = ("V005", "V103")
_MAX_ROUNDS = 4


def plan_fixes(
    archive: Archive, report: Iterable[Finding], *, unsafe: bool, today: date | None = None
) -> Change:
    """`report` has paths from the archive's root. What a fix uncovers is fixed too, so one pass is enough."""
    change = Change(archive.root)
    fixer = Fixer(change, archive, unsafe=unsafe)
    fixer.fix(list(report))
    today = today or authorship.now().date()
    known = {finding.id for finding in _following_on(archive, today)} if fixer.touched_relations else set()
    asked_for, left_out = list(change.fixed), fixer.left_out
    for _ in range(_MAX_ROUNDS):
        if not fixer.touched_relations:
            break
        later = change.applied_to(archive)
        fixer = Fixer(change, later, unsafe=unsafe)
        fixer.fix([finding for finding in _following_on(later, today) if finding.id not in known])
    change.fixed = asked_for
    if left_out:
        change.notes.append(f"{plural(left_out, 'more finding')} can be fixed with --unsafe-fixes")
    return change


def _following_on(archive: Archive, today: date) -> Sequence[Finding]:
    others = tuple(code for code in installed().rules if code not in _FOLLOWING_ON)
    return run_rules(archive, load_settings(archive.source), Request(ignore=others, today=today))


class Fixer:
    """Adds fixes to a change. One that is refused is noted, and the others go on."""

    def __init__(self, change: Change, archive: Archive, *, unsafe: bool) -> None:
        self._change = change
        self._archive = archive
        self._unsafe = unsafe
        self._linker = Linker(archive)
        self._renames = Renames(archive)
        self.left_out = 0
        self.touched_relations = False

    def fix(self, findings: Sequence[Finding]) -> None:
        broken: dict[str, list[Finding]] = {}
        for finding in findings:
            if finding.code == "V102":
                broken.setdefault(finding.path, []).append(finding)
        # Links first: they are found by their lines, which the other fixes move.
        for path, in_file in broken.items():
            self._mend_links(engram_at(self._archive, path), in_file)
        for finding in findings:
            if finding.code == "V005" and not self._unsafe:
                self.left_out += 1
            elif finding.code in _FOLLOWING_ON:
                try:
                    self._complete(engram_at(self._archive, finding.path), finding)
                except Refusal as refusal:
                    self._change.notes.append(f"{finding.code} was not fixed: {refusal}")

    def _complete(self, engram: Engram, finding: Finding) -> None:
        journal.writable_file(self._archive.root, engram.path)
        draft = self._change.draft(engram)
        with self._change.attempt(engram):
            if finding.code == "V005":
                successor = engram_at(self._archive, finding.data["successor"])
                set_standing(draft, self._linker, SUPERSEDED, last_day_before(engram, successor), successor)
                add_relation(draft, self._linker, SUPERSEDED_BY, successor)
                self.touched_relations = True
            for path in finding.data.get("sources", ()):
                add_relation(draft, self._linker, finding.data["missing"], engram_at(self._archive, path))
        self._change.fixed.append(finding)

    def _mend_links(self, engram: Engram, findings: list[Finding]) -> None:
        references = {
            (reference.link.line, reference.link.column, reference.name): reference
            for reference in self._archive.references(engram)
            if reference.state == "missing-note"
        }
        mends = []
        for finding in findings:
            reference = references.get((finding.line, finding.column, finding.data["target"]))
            if reference and (target := self._meant(reference, finding)):
                mends.append((finding, reference, target))
        if mends and not self._relink(engram, mends) and len(mends) > 1:
            self._change.notes.pop()
            for mend in mends:
                self._relink(engram, [mend])

    def _relink(self, engram: Engram, mends: list[tuple[Finding, Reference, Engram]]) -> bool:
        try:
            journal.writable_file(self._archive.root, engram.path)
            with self._change.attempt(engram):
                targets = {reference.link: target for _, reference, target in mends}
                relink(self._change.draft(engram), self._linker, targets)
        except Refusal as refusal:
            self._change.notes.append(f"V102 was not fixed: {refusal}")
            return False
        self._change.fixed += [finding for finding, _, _ in mends]
        self.touched_relations |= any(link.relation != LINKS_TO for link in targets)
        return True

    def _meant(self, reference: Reference, finding: Finding) -> Engram | None:
        if renamed := self._renames.meant_by(reference):
            return renamed
        suggested = self._archive.engram(finding.data.get("suggestion") or "")
        if suggested and finding.data.get("match") != "moved" and not self._unsafe:
            self.left_out += 1
            return None
        return suggested
