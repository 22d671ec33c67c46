"""Rules about what an engram's links say of it and of their targets."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import replace

from engramlint import Context, Engram, Finding, Reference, Rule, fold, locate, set_scope
from engramlint.checks.graph import Clusters
from engramlint.checks.suggestions import FOLDER_PAGES, stem
from engramlint.checks.supersession import successor_graph
from engramlint.checks.wording import listed, quoted
from engramlint.regex import lazy

_ANSWERS = {"supersedes": "superseded_by", "summarizes": "summarized_by", "derived_from": "split_into"}
_LISTING = lazy(
    r"\b(?:index|changelog|changes|history|log|completed|toc|moc|contents|timeline|release notes|verlauf)$"
)
_LOOKS_BACK = lazy(
    r"\b(?:super[sc]ed|replac|deprecat|obsolet|retire|archived|repeal|reject|withdr[ae]w|revok|legacy|outdated"
    r"|aboli[st]|dissolved|discontinued|defunct|ceased|abgeschafft|aufgelöst"
    r"|former|previous|predecessor|earlier|original|histor|old(?:er)?\b|no longer|used to|instead of"
    r"|ersetz|abgelöst|veraltet|überholt|früher|ehemal|vorgänger|bisher|alte[nrs]?\b|nicht mehr)"
)
_SENDS_READER = lazy(
    r"^\s*[-*+] \W*$"
    r"|\b(?:see|follow|use|read|per|according to|described in|siehe|nutze|laut|gemäß)(?: also| the)?\W*$"
)
_NEAR_LINK = 300
_NEAR_LINES = 4


class LinkToRetired(Rule):
    code = "V101"
    name = "link-to-retired"
    summary = "An engram in force links to a retired one"
    priority = 55

    def check(self, context: Context) -> Iterator[Finding]:
        archive = context.archive
        by_source: dict[Engram, list[Reference]] = {}
        for target in archive.engrams:
            for edge in archive.inbound(target) if target.is_retired else ():
                if edge.source.is_current and edge.link.relation != "supersedes":
                    by_source.setdefault(edge.source, []).append(edge)
        lineages: Clusters[Engram] = Clusters()
        for old, successors in context.shared(successor_graph).items():
            for new in successors:
                lineages.join(old, new)
        for engram in context.engrams:
            edges = by_source.get(engram)
            if edges and not engram.profile.strict:
                edges = _unaware(context, engram, edges, lineages)
            if edges:
                yield self._finding(
                    context, engram, sorted(edges, key=lambda e: (e.link.line, e.link.column))
                )

    def _finding(self, context: Context, engram: Engram, edges: list[Reference]) -> Finding:
        targets = list(dict.fromkeys(edge.target for edge in edges if edge.target))
        successors = [link.new.title for old in targets for link in context.archive.successors(old)]
        state = f"is {targets[0].status.word}" if len(targets) == 1 else "are retired"
        finding = self.finding(
            engram,
            f"links to {listed(target.title for target in targets)}, which {state}",
            at=edges[0].link,
            hint=f"link {listed(successors) if successors else 'what holds now'} instead, or call it history",
            related=[locate(engram, edge.link, "also retired") for edge in edges[1:]],
            data={"targets": [target.path for target in targets]},
            evidence=set_scope(target.title for target in targets),
            scope=set_scope(target.address for target in targets),
            cause=set_scope(target.path for target in targets),
        )
        is_relied_on = engram.profile.strict or any(map(_sends_reader, edges))
        return finding if is_relied_on else replace(finding, severity="notice")


def _sends_reader(reference: Reference) -> bool:
    """A relation, a list entry or "see ..." sends the reader there; other prose may only mention it."""
    link = reference.link
    before = reference.source.lines[link.line - 1][max(0, link.column - _NEAR_LINK) : link.column - 1]
    return link.relation != "links_to" or bool(_SENDS_READER.search(fold(before)))


def _unaware(
    context: Context, engram: Engram, edges: list[Reference], lineages: Clusters[Engram]
) -> list[Reference]:
    """The links whose author shows no sign of knowing that the target is retired."""
    name = stem(engram.path)
    if engram.is_expired(context.today) or name in FOLDER_PAGES or _LISTING.search(name.replace("_", " ")):
        return []
    references = context.archive.references(engram)
    known = {lineages.root(engram)}
    known |= {lineages.root(ref.target) for ref in references if ref.target and not ref.target.is_retired}
    known |= {
        lineages.root(ref.target)
        for ref in references
        if ref.target and ref.target.is_retired and _looks_back(ref)
    }
    return [e for e in edges if e.target and not e.target.is_history and lineages.root(e.target) not in known]


def _looks_back(reference: Reference) -> bool:
    """Whether the words around a link, or the heading above it, speak of the past."""
    link, engram = reference.link, reference.source
    line = engram.lines[link.line - 1]
    before = line[max(0, link.column - _NEAR_LINK) : link.column - 1]
    after = line[link.end_column - 1 : link.end_column + _NEAR_LINK]
    # A hard-wrapped paragraph reads as it would on one line.
    place = bisect_right(engram.blocks, link.line, key=lambda block: block.line)
    if place and link.line <= (block := engram.blocks[place - 1]).end_line:
        row = link.line - block.line
        before = " ".join((*block.lines[max(0, row - _NEAR_LINES) : row], before))[-_NEAR_LINK:]
        after = " ".join((after, *block.lines[row + 1 : row + 1 + _NEAR_LINES]))[:_NEAR_LINK]
    heading = next((h.text for h in reversed(engram.headings) if h.line < link.line and h.level > 1), "")
    return bool(_LOOKS_BACK.search(fold(f"{link.relation} {before} {after} {heading}").replace("_", " ")))


class MissingBackLink(Rule):
    code = "V103"
    name = "missing-back-link"
    summary = "Only one of two engrams records the relation between them"
    severity = "notice"
    priority = 35
    mechanical = True

    def check(self, context: Context) -> Iterator[Finding]:
        one_sided: dict[Engram, dict[str, list[Reference]]] = {}
        for reference, missing in (*_unanswered(context), *_unmentioned(context)):
            if reference.target:
                one_sided.setdefault(reference.target, {}).setdefault(missing, []).append(reference)
        for engram in context.engrams:
            for missing, references in one_sided.get(engram, {}).items():
                sources = list(dict.fromkeys(reference.source for reference in references))
                titles = [source.title for source in sources]
                yield self.finding(
                    engram,
                    f"no `{missing}` leads back to {listed(titles)}",
                    hint=f"add {quoted(f'- {missing} [[{titles[0]}]]')}",
                    related=[
                        locate(r.source, r.link, f"`{r.link.relation}` is only said here") for r in references
                    ],
                    data={"missing": missing, "sources": [source.path for source in sources]},
                    evidence=f"{missing}: {set_scope(titles)}",
                    scope=set_scope(source.address for source in sources),
                )


def _unanswered(context: Context) -> Iterator[tuple[Reference, str]]:
    """Crystalline's pairs of relations, where the second half is missing."""
    archive = context.archive
    for engram in context.engrams:
        if not engram.profile.strict or engram.is_retired:
            continue
        owed = [edge for edge in archive.inbound(engram) if edge.link.relation in _ANSWERS]
        given = {(ref.target, ref.link.relation) for ref in archive.references(engram)} if owed else set()
        for edge in owed:
            missing = _ANSWERS[edge.link.relation]
            if (edge.source, missing) not in given and not (missing == "superseded_by" and engram.is_current):
                yield edge, missing


def _unmentioned(context: Context) -> Iterator[tuple[Reference, str]]:
    """Elsewhere any link back will do, and only a supersession asks for one."""
    linked: dict[Engram, set[Engram | None]] = {}
    for old in context.shared(successor_graph):
        for link in context.archive.successors(old):
            source, other = link.reference.source, link.reference.target
            if not other or other.profile.strict or other.is_history or not link.has_begun(context.today):
                continue
            if other not in linked:
                linked[other] = {reference.target for reference in context.archive.references(other)}
            if source in linked[other] or _names_in_frontmatter(other, source):
                continue
            if other is link.new:
                yield link.reference, "supersedes"
            elif not old.is_current:
                yield link.reference, "superseded_by"


def _names_in_frontmatter(engram: Engram, other: Engram) -> bool:
    """As `previous_version: ID` does, which is no link."""
    names = {fold(name) for name in (other.title, stem(other.path), *other.aliases)}
    values = (value for key, value in engram.frontmatter.values.items() if key not in ("title", "tags"))
    return any(fold(item.text) in names for value in values for item in value.items)


RULES: list[type[Rule]] = [LinkToRetired, MissingBackLink]
