"""Writing and removing `evolve_ack` entries."""

from collections.abc import Iterable

from engramlint.answers import authorship, frontmatter
from engramlint.answers.change import Change
from engramlint.answers.draft import Draft, Refusal
from engramlint.answers.notation import Data
from engramlint.archive.archive import Archive
from engramlint.archive.fields import Fields
from engramlint.archive.parts import Acknowledgment
from engramlint.engine.findings import Finding

_KEY = "evolve_ack"
NEEDS_A_NOTE = frozenset({"V302"})


def plan_acknowledgment(archive: Archive, finding: Finding, note: str, by: str) -> Change:
    change = Change(archive.root)
    acknowledge(change, archive, finding, note, by)
    return change


def acknowledge(change: Change, archive: Archive, finding: Finding, note: str, by: str) -> None:
    """Adds an entry to the finding's engram. It takes the place of a stale one."""
    engram = archive.engram(finding.path)
    if engram is None or finding.scope is None:
        advice = f"mend it, or switch it off with `rules: {{{finding.code}: off}}` in .engramlint.yaml"
        raise Refusal(f"{finding.code} {finding.name} cannot be acknowledged; {advice}")
    if finding.code in NEEDS_A_NOTE and not note.strip():
        raise Refusal(f"{finding.code} needs a reason why both lines hold: give it with --note TEXT")
    draft, scope = change.draft(engram), finding.scope.strip()
    entries = [entry for entry in draft.engram.acknowledgments if entry.rule == finding.code]
    if not any(entry.scope == scope for entry in entries):
        written: dict[str, Data] = {"rule": finding.code, "scope": scope, "note": note.strip(), "by": by}
        written = {key: value for key, value in written.items() if value} | {"at": authorship.now()}
        was_read = {entry[:5] for entry in engram.acknowledgments if "stale_acknowledgment" in finding.data}
        _write(draft, written, next((entry for entry in entries if entry[:5] in was_read), None))
    change.fixed.append(finding)


def withdraw(draft: Draft, entries: Iterable[Acknowledgment]) -> None:
    """Entries are told by what they say, since an earlier edit may have moved them."""
    for entry in entries:
        current = next((e for e in draft.engram.acknowledgments if e[:5] == entry[:5]), None)
        if current:
            frontmatter.remove(draft, _keys_of(draft, current))


def _write(draft: Draft, written: dict[str, Data], stale: Acknowledgment | None) -> None:
    found = Fields(draft.engram.frontmatter.values, draft.engram.profile).find(_KEY)
    if found is None:
        frontmatter.set_value(draft, _KEY, written)
    elif stale:
        frontmatter.set_value(draft, _keys_of(draft, stale), written)
    else:
        frontmatter.append_item(draft, found[0], written)


def _keys_of(draft: Draft, entry: Acknowledgment) -> tuple[str | int, ...]:
    found = Fields(draft.engram.frontmatter.values, draft.engram.profile).find(_KEY)
    assert found is not None
    key, value = found
    if not isinstance(value.data, tuple):
        return (key,)
    says = [
        (item.text_of("rule").upper(), *map(item.text_of, ("scope", "note", "by", "at")))
        for item in value.items
    ]
    return (key, says.index(entry[:5]))
