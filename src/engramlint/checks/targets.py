"""Rules about links to the wrong place: the note itself, a missing file, a missing heading."""

from collections.abc import Iterator

from engramlint import Context, Engram, Finding, Reference, Rule, fold
from engramlint.checks.anchors import Anchors
from engramlint.checks.crystalline_config import VerifyRule
from engramlint.checks.wording import counted, quoted

_NOTES_IN_AN_EXPORT = 20


class SelfLink(VerifyRule):
    code = "L004"
    name = "self-link"
    summary = "An engram links to itself"
    priority = 30

    def faults(self, context: Context) -> Iterator[Finding]:
        for engram in context.engrams:
            for reference in context.archive.references(engram):
                if (
                    reference.target is engram
                    and reference.name
                    and (engram.profile.strict or _is_slip(reference))
                ):
                    yield self.finding(
                        engram,
                        f"{quoted(reference.link.target)} is this engram itself",
                        at=reference.link,
                        hint="link the engram that was meant, or remove the link",
                        evidence=reference.link.relation,
                    )


def _is_slip(reference: Reference) -> bool:
    """A relation or a list entry promises another note. Prose and tables may well name their own subject."""
    link = reference.link
    if reference.anchor or link.relation.startswith("supersede"):
        return False
    line = reference.source.lines[link.line - 1]
    is_entry = line[: link.column - 1].strip() in ("-", "*", "+") and not line[link.end_column - 1 :].strip()
    return is_entry or link.relation != "links_to"


def _holds_only_notes(context: Context) -> bool:
    """As an export or a sparse checkout does, in which every picture and source file would seem lost."""
    archive = context.archive
    if len(archive.engrams) < _NOTES_IN_AN_EXPORT:
        return False
    names = (path.rpartition("/")[2].lower() for path in archive.files)
    return all(n.endswith((".md", ".markdown")) or n.startswith((".", "licen", "copying")) for n in names)


class MissingFile(VerifyRule):
    code = "L007"
    name = "missing-file"
    summary = "A link or image names a file that does not exist"
    priority = 45

    def faults(self, context: Context) -> Iterator[Finding]:
        is_export = not context.choice.selected and _holds_only_notes(context)
        left_out = 0
        for engram in context.engrams:
            if engram.is_retired and not engram.profile.strict:
                continue
            for reference in context.archive.references(engram):
                if reference.state != "missing-file":
                    continue
                if is_export and not engram.profile.strict:
                    left_out += 1
                else:
                    yield self.finding(
                        engram,
                        f"{quoted(reference.link.target)} does not exist",
                        at=reference.link,
                        hint="add the file, or correct or remove the link",
                        data={"target": reference.name},
                        evidence=reference.link.target,
                        cause=reference.name,
                    )
        if left_out:
            context.note(
                f"the archive holds only notes, so L007 left out {counted(left_out, 'link')} to other files; "
                "--select L007 lists them"
            )


class MissingHeading(Rule):
    code = "L008"
    name = "missing-heading"
    summary = "A link names a heading that its target does not have"
    priority = 40

    def check(self, context: Context) -> Iterator[Finding]:
        anchors: dict[Engram, Anchors] = {}
        for engram in context.engrams:
            for reference in () if engram.is_retired else context.archive.references(engram):
                anchor, target = reference.anchor, reference.target
                if not (anchor and target and target.readable):
                    continue
                if target not in anchors:
                    anchors[target] = Anchors(target)
                if anchors[target].has(anchor):
                    continue
                nearest = anchors[target].nearest(anchor)
                where = "this engram" if target is engram else f"`{target.path}`"
                yield self.finding(
                    engram,
                    f"{where} has no {'block' if anchor.startswith('^') else 'heading'} {quoted(anchor)}",
                    at=reference.link,
                    hint=f"did you mean the heading {quoted(nearest)}?"
                    if nearest
                    else "correct or remove the part after `#`",
                    evidence=f"{reference.link.target.partition('#')[0]}#{anchor}",
                    cause=f"{target.path}#{fold(anchor)}",
                )


RULES: list[type[Rule]] = [SelfLink, MissingFile, MissingHeading]
