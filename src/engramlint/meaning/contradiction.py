"""V302's last stage: from clashing lines to one question for each pair of engrams."""

from collections.abc import Iterator
from dataclasses import replace

from engramlint.archive.engram import Engram, leader
from engramlint.engine.context import Context
from engramlint.engine.findings import Finding, Location, locate
from engramlint.engine.plugins import installed
from engramlint.engine.rule import Rule
from engramlint.errors import EngramlintError
from engramlint.meaning import tension
from engramlint.meaning.clashes import Clashes
from engramlint.meaning.pipeline import Judged, open_scorer
from engramlint.meaning.statements import Statement, statements_of
from engramlint.terminal import plural

CODE = "V302"
_SHOWN_CHARACTERS = 200
_ANSWERS = {
    "hard": "correct or retire one (`engramlint drop`, `retire`)",
    "contextual": "acknowledge the exception (`engramlint ack`)",
    "temporal": "supersede the older, closing its window at the real date (`engramlint supersede`)",
}


def scope_of(first: Statement, second: Statement) -> str:
    """Crystalline's: both addresses, the smaller first, then their lines' hashes."""
    first, second = sorted((first, second), key=lambda line: (line.engram.address, line.hash))
    return ", ".join((first.engram.address, second.engram.address, first.hash, second.hash))


def findings(rule: Rule, context: Context) -> Iterator[Finding]:
    """Raises `EngramlintError` at the end, after the stored findings, if a model could not run."""
    run = context.run
    with open_scorer(run) as scorer:
        clashes = Clashes(run, scorer)
        found = clashes.find()
    hooks = installed().manager.hook
    hooks.engramlint_revise_clashes(run=run, clashes=found)
    by_engrams: dict[frozenset[Engram], list[Judged]] = {}
    for clash in _unanswered(rule, context, found):
        by_engrams.setdefault(frozenset((clash.first.engram, clash.second.engram)), []).append(clash)
    _mark_standing_acknowledgments(context)
    for pairs in by_engrams.values():
        finding = _finding(rule, context, pairs)
        yield hooks.engramlint_annotate_clash(run=run, clash=pairs[0], finding=finding) or finding
    context.is_complete = clashes.sees_everything and not run.report.summary.pending
    if scorer.failure:
        raise EngramlintError(str(scorer.failure))
    if clashes.pending_note:
        context.note(clashes.pending_note)
    elif not run.report.summary.lines_compared and clashes.sees_everything:
        context.note("V302 compared 0 lines: no two engrams in force in one domain have statements")


def _unanswered(rule: Rule, context: Context, clashes: list[Judged]) -> Iterator[Judged]:
    run = context.run
    seen: set[str] = set()
    for clash in sorted(
        clashes, key=lambda clash: (-round(clash.probability, 4), clash.first.line, clash.second.line)
    ):
        lines = (clash.first, clash.second)
        scope = scope_of(*lines)
        if (key := f"{clash.first.engram.path}\0{clash.second.engram.path}\0{scope}") in seen:
            continue
        seen.add(key)
        is_ignored = any(
            line.engram.ignores_line(name, line.line, line.end_line)
            for line in lines
            for name in (CODE, rule.name)
        )
        if run.acknowledgments.covers(CODE, scope, *(line.engram for line in lines)) or is_ignored:
            run.report.summary.acknowledged += 1
        else:
            yield clash


def _mark_standing_acknowledgments(context: Context) -> None:
    """An entry is in use while both its lines exist, even if today's judge would not have asked."""
    acknowledgments = context.run.acknowledgments
    carriers = [engram for engram in context.archive.engrams if acknowledgments.scopes(CODE, engram)]
    by_address = {engram.address: engram for engram in context.archive.engrams} if carriers else {}
    for engram in carriers:
        for scope in acknowledgments.scopes(CODE, engram):
            parts = scope.split(", ")
            named = [by_address[address] for address in parts[:-2] if address in by_address]
            hashes = {line.hash for other in named for line in statements_of(other, "all")}
            if not scope or (len(named) == 2 and hashes.issuperset(parts[-2:])):
                acknowledgments.covers(CODE, scope, engram)


def _finding(rule: Rule, context: Context, pairs: list[Judged]) -> Finding:
    best, more = pairs[0], len(pairs) - 1
    carrier = leader(best.first.engram, best.second.engram)
    sides = [
        (pair.first, pair.second) if pair.first.engram is carrier else (pair.second, pair.first)
        for pair in pairs
    ]
    ours, theirs = sides[0]
    kind = tension.of_conflict(ours, theirs)
    further = f" (and {plural(more, 'more line pair')})" if more else ""
    mode, is_lite = context.settings["evolve.statements"], context.settings["evolve.contradictions"] == "lite"
    return rule.finding(
        place_of(ours),
        f'possible contradiction between "{_short(carrier.title)}" and "{_short(theirs.engram.title)}": '
        f'"{_short(ours.text)}" against "{_short(theirs.text)}"{further}',
        hint=_hint(kind),
        related=[replace(place_of(theirs), message=f'"{_short(theirs.engram.title)}" says otherwise')],
        scope=scope_of(ours, theirs),
        evidence=", ".join(sorted((ours.hash, theirs.hash))),
        data={
            "probability": round(best.probability, 4),
            "similarity": round(best.similarity, 2),
            "more": more,
            "tension": kind.kind,
            "newer": {None: None, ours: "location", theirs: "related"}[kind.newer],
            "newer_because": kind.because,
            "newer_is_hint": kind.is_hint,
            "since": kind.since and kind.since.isoformat(),
            "engrams": [carrier.address, theirs.engram.address],
            "statements": [
                len({s.hash for s in statements_of(line.engram, mode)}) for line in (ours, theirs)
            ],
            "contested": [sorted({side[index].line for side in sides}) for index in (0, 1)],
            "judge": "lite" if is_lite else context.settings["evolve.judge"],
        },
    )


def place_of(statement: Statement) -> Location:
    return locate(statement.engram, statement, quote=statement.text)


def _hint(found: tension.Tension) -> str:
    answers = [_ANSWERS[found.kind], *(answer for kind, answer in _ANSWERS.items() if kind != found.kind)]
    order = ""
    if found.newer:
        certainty = "may be newer (only a hint)" if found.is_hint else "is newer"
        order = f' "{_short(found.newer.engram.title)}" {certainty}: {found.because}.'
    return f"which still holds? The tension looks {found.kind}.{order} Suggested: {'; or '.join(answers)}"


def _short(text: str) -> str:
    return text if len(text) <= _SHOWN_CHARACTERS else f"{text[: _SHOWN_CHARACTERS - 3]}..."
