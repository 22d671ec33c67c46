"""Retiring an engram, with or without a successor."""

from datetime import date

from engramlint.answers import authorship, frontmatter
from engramlint.answers.aftermath import settle
from engramlint.answers.change import Change
from engramlint.answers.draft import Refusal
from engramlint.answers.linking import Linker
from engramlint.answers.relations import add_relation
from engramlint.answers.relinking import relink
from engramlint.answers.standing import DEPRECATED, SUPERSEDED, last_day_before, set_standing
from engramlint.archive.archive import Archive
from engramlint.archive.engram import Engram
from engramlint.archive.parts import SUPERSEDED_BY, SUPERSEDES


def plan_supersession(
    archive: Archive,
    old: Engram,
    new: Engram,
    until: date | None,
    *,
    by: str,
    note: str = "",
    today: date | None = None,
    move_links: bool = False,
) -> Change:
    """`until` is the old engram's last valid day; None takes it from the two engrams' own dates."""
    today = today or authorship.now().date()
    _refuse_a_circle(archive, old, new)
    until = until or known_last_day(old, new, today)
    if until is None:
        raise Refusal(f"nothing says when {old.path} stopped being true; give its last day with --until DATE")
    change, linker = Change(archive.root), Linker(archive)
    set_standing(change.draft(old), linker, SUPERSEDED, until, new)
    add_relation(change.draft(old), linker, SUPERSEDED_BY, new)
    add_relation(change.draft(new), linker, SUPERSEDES, old)
    if new.is_retired or new.is_speculative:
        change.notes.append(f"{new.path} is not in force itself: its status is `{new.status.text}`")
    if move_links:
        _move_links(change, linker, old, new)
    ending = f"superseded by {new.title}, valid until {until}"
    return _concluded(change, archive, old, until, ending, note, by, today)


def plan_retirement(
    archive: Archive,
    engram: Engram,
    until: date | None,
    *,
    by: str,
    note: str = "",
    today: date | None = None,
    status: str | None = None,
) -> Change:
    """Without `until`, the engram's dates stay as they are."""
    choices = engram.profile.statuses["retired"]
    if status and status.lower() not in choices:
        raise Refusal(f"`{status}` does not retire {engram.path}; choose from {', '.join(choices[:6])}")
    has_successor = any(link.old is link.reference.source for link in archive.successors(engram))
    stays = engram.is_retired and (engram.status.word != SUPERSEDED or has_successor)
    word = status.lower() if status else engram.status.word if stays else DEPRECATED
    change = Change(archive.root)
    set_standing(change.draft(engram), Linker(archive), word, until, None)
    ending = f"{word}, valid until {until}" if until else word
    return _concluded(change, archive, engram, until, ending, note, by, today or authorship.now().date())


def known_last_day(old: Engram, new: Engram, today: date) -> date | None:
    passed = old.valid_to.date if old.valid_to and old.is_expired(today) else None
    return last_day_before(old, new) or passed


def _concluded(
    change: Change,
    archive: Archive,
    engram: Engram,
    until: date | None,
    ending: str,
    note: str,
    by: str,
    today: date,
) -> Change:
    if not change:
        return change
    if until and until > today:
        change.notes.append(f"{until} is still to come, but {engram.path} counts as retired from now on")
    settle(change, archive, engram, today, reason=note or ending, by=by)
    draft = change.draft(engram)
    if note.strip() and not any(entry.note == note.strip() for entry in draft.engram.acknowledgments):
        entry = {"change": ending, "reason": note.strip(), "by": by}
        frontmatter.append_item(draft, "evolve_log", {**entry, "at": authorship.now()})
    if engram.status.text and not engram.frontmatter.format and draft.engram.frontmatter.format:
        change.notes.append(f"{engram.path} got frontmatter for the reason, so its title has left line 1")
    return change


def _refuse_a_circle(archive: Archive, old: Engram, new: Engram) -> None:
    if old is new:
        raise Refusal(f"{old.path} cannot supersede itself; `engramlint retire` needs no successor")
    seen, pending = {new}, [new]
    while pending:
        for link in archive.successors(pending.pop()):
            if link.new is old:
                place = f"{link.reference.source.path}:{link.reference.link.line}"
                raise Refusal(
                    f"{place} says that {old.path} is the later note; remove that link, or swap the two"
                )
            if link.new not in seen:
                seen.add(link.new)
                pending.append(link.new)


def _move_links(change: Change, linker: Linker, old: Engram, new: Engram) -> None:
    sources = dict.fromkeys(edge.source for edge in linker.archive.inbound(old))
    for source in sources:
        if source.is_current and source not in (old, new):
            links = [
                reference.link
                for reference in linker.archive.references(source)
                if reference.target is old and "supersede" not in reference.link.relation
            ]
            try:
                with change.attempt(source):
                    relink(change.draft(source), linker, dict.fromkeys(links, new))
            except Refusal as refusal:
                change.notes.append(str(refusal))
