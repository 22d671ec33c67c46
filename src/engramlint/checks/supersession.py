"""Rules about one engram replacing another."""

import re
from collections.abc import Iterator
from datetime import date

from engramlint import (
    Context,
    Engram,
    Finding,
    Location,
    Reference,
    Rule,
    Supersession,
    leader,
    locate,
    set_scope,
)
from engramlint.checks.graph import cycles
from engramlint.checks.wording import listed, quoted
from engramlint.regex import lazy

_NAMES_IN_WORDS = lazy(r"\b(?:by|durch) \w", re.IGNORECASE)


def successor_graph(context: Context) -> dict[Engram, list[Engram]]:
    """Each replaced engram's successors, whichever side says so."""
    archive = context.archive
    return {
        old: [link.new for link in links] for old in archive.engrams if (links := archive.successors(old))
    }


def supersession_cycles(context: Context) -> list[list[Engram]]:
    return list(cycles(context.shared(successor_graph)))


def takeovers(context: Context, engram: Engram) -> list[Supersession]:
    """The supersessions of an engram that have begun, and that the successor itself declares."""
    return [
        link
        for link in context.archive.successors(engram)
        if link.reference.link.relation == "supersedes" and link.has_begun(context.today)
    ]


def at_status(engram: Engram) -> Location:
    return locate(engram, engram.status if engram.status.text else None)


def declaration(link: Supersession) -> Location:
    reference = link.reference
    return locate(
        reference.source, reference.link, f"{quoted(link.new.title)} replaces {quoted(link.old.title)}"
    )


class MissingSuccessor(Rule):
    code = "V004"
    name = "missing-successor"
    summary = "An engram is marked superseded, but nothing leads to its successor"
    severity = "error"
    priority = 65

    def check(self, context: Context) -> Iterator[Finding]:
        for engram in context.engrams:
            if engram.status.word != "superseded":
                continue
            references = context.archive.references(engram)
            named = [ref for ref in references if ref.link.relation == "superseded_by"]
            if any(ref.target for ref in named):
                continue
            if engram.profile.successor_must_hold and _leads_on(context, engram):
                continue
            names = [ref.link.target for ref in named]
            yield self.finding(
                at_status(engram),
                f"the engram is superseded by {listed(names)}, which is not in the archive"
                if names
                else "the engram is marked superseded, but names no successor",
                hint="link the successor with `- superseded_by [[Title]]`, or mark the engram deprecated",
                related=[
                    locate(engram, ref.link, "no such note")
                    for ref in named
                    if ref.link.line != engram.status.line
                ],
                evidence=set_scope(names) or "no successor",
                scope="" if engram.profile.strict else None,
            )


def _leads_on(context: Context, engram: Engram) -> bool:
    """Whether a reader can find the successor, be it outside the archive or linked in other words."""
    if context.archive.successors(engram):
        return True
    keys = {word.replace("_", "") for word in engram.profile.relations["superseded_by"]}
    pointers = [
        item.text
        for key, value in engram.frontmatter.values.items()
        if "".join(filter(str.isalpha, key.lower())) in keys
        for item in value.items
    ]
    if any("://" in text for text in (engram.status.text, *pointers)):
        return True

    references = context.archive.references(engram)
    is_dangling = any(
        ref.state == "missing-note" and ref.link.relation == "superseded_by" for ref in references
    )
    if _NAMES_IN_WORDS.search(engram.status.text) and not is_dangling:
        return True

    def is_pointer(reference: Reference) -> bool:
        link = reference.link
        if reference.state.startswith("missing") or (link.kind == "name" and not reference.target):
            return False
        beside_status = not engram.status.in_frontmatter and 0 <= link.line - engram.status.line <= 2
        return link.relation.endswith("superseded_by") or link.line == engram.status.line or beside_status

    return any(map(is_pointer, references))


class UnfinishedSupersession(Rule):
    code = "V005"
    name = "unfinished-supersession"
    summary = "An engram has been replaced, but is still in force"
    severity = "error"
    priority = 90
    mechanical = True

    def check(self, context: Context) -> Iterator[Finding]:
        in_cycle = {engram for cycle in context.shared(supersession_cycles) for engram in cycle}
        for engram in context.engrams:
            if not (context.archive.successors(engram) and engram.is_current):
                continue
            links = takeovers(context, engram)
            if engram.profile.successor_must_hold:
                # In a cycle nobody can say which note is the old one (V011); an expired note has V001.
                if engram in in_cycle:
                    continue
                if not links and not engram.is_expired(context.today):
                    links = [s for s in context.archive.successors(engram) if s.has_begun(context.today)]
            if not links:
                continue
            successor = links[0].new
            since = _start(successor)
            yield self.finding(
                at_status(engram),
                f"superseded by {listed(link.new.title for link in links)}, but still "
                + (
                    f"marked {quoted(engram.status.text)}"
                    if engram.status.text
                    else "in force: it has no status"
                ),
                hint="mark it superseded and close its window, or remove the link if both still hold",
                related=map(declaration, links),
                data={"successor": successor.path, "since": since and since.isoformat()},
                evidence=set_scope(link.new.title for link in links),
                scope="" if engram.profile.strict else set_scope(link.new.address for link in links),
            )


def _start(engram: Engram) -> date | None:
    """Only `valid_from` says when a successor took over; the day it was written down does not."""
    return engram.valid_from.date if engram.valid_from else None


class SupersessionCycle(Rule):
    code = "V011"
    name = "supersession-cycle"
    summary = "Engrams supersede one another in a circle, or one supersedes itself"
    severity = "error"
    priority = 90

    def check(self, context: Context) -> Iterator[Finding]:
        found: list[list[Engram]] = context.shared(supersession_cycles)
        checked = set(context.engrams) if found else set()
        for cycle in found:
            members = set(cycle)
            links = [s for old in cycle for s in context.archive.successors(old) if s.new in members]
            declaring = checked.intersection(link.reference.source for link in links)
            if not declaring:
                continue
            carrier = leader(*declaring)
            first = next(link for link in links if link.reference.source is carrier)
            titles = sorted(engram.title for engram in cycle)
            yield self.finding(
                declaration(first),
                f"{listed(titles)} supersede one another in a circle"
                if len(cycle) > 1
                else "the engram supersedes itself",
                hint="remove or correct the link that points the wrong way",
                related=[declaration(link) for link in links if link is not first],
                data={"members": sorted(engram.path for engram in cycle)},
                evidence=set_scope(titles) if len(cycle) > 1 else "itself",
                scope=set_scope(engram.address for engram in cycle),
            )


RULES: list[type[Rule]] = [MissingSuccessor, UnfinishedSupersession, SupersessionCycle]
