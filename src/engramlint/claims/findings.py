"""Each claim rule's findings, from beliefs that are worked out once per run."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import timedelta

from engramlint.archive.engram import leader
from engramlint.archive.layout import CONFIG_NAME
from engramlint.archive.text import decode, unify_line_ends
from engramlint.claims.beliefs import Beliefs
from engramlint.claims.config import read_config
from engramlint.claims.conflicts import Conflict
from engramlint.claims.constraints import outcomes
from engramlint.claims.ledger import LEDGER_NAME, read_ledger
from engramlint.claims.model import Claim, Malformed, short
from engramlint.claims.support import Cause
from engramlint.engine.context import Context
from engramlint.engine.findings import Finding, Location, locate
from engramlint.engine.rule import Rule, set_scope
from engramlint.terminal import plural

_SETTINGS_REFUSED = "claim-settings-refused"
_VALUES_NAMED = 4


def findings_of(rule: Rule, context: Context) -> Iterable[Finding]:
    # A fault in the settings stops the first rule; the others need not repeat it.
    if context.run.shared.get(_SETTINGS_REFUSED):
        context.is_complete = False
        return ()
    return _FINDERS[rule.code](rule, context, context.shared(beliefs_of))


def beliefs_of(context: Context) -> Beliefs:
    context.run.shared[_SETTINGS_REFUSED] = True
    config = read_config(context.settings)
    context.run.shared[_SETTINGS_REFUSED] = False
    return Beliefs(context.archive, config, context.today)


def _side(claim: Claim) -> Location:
    return claim.location(f"{short(claim.value)}: {claim.facts}")


def _conflict_finding(rule: Rule, conflict: Conflict, first: Claim, message: str, hint: str) -> Finding:
    claims = [first, *(claim for claim in conflict.claims if claim is not first)]
    return rule.finding(
        _side(first),
        message,
        hint=hint,
        related=map(_side, claims[1:]),
        data={"key": first.name, "sides": [claim.as_json() for claim in claims]},
        scope=f"{'.'.join(first.key)}: {set_scope(claim.value for claim in claims)}",
    )


def _value_conflicts(rule: Rule, context: Context, beliefs: Beliefs) -> Iterator[Finding]:
    for conflict in beliefs.conflicts.values():
        if conflict.is_succession:
            continue
        carrier = leader(*(claim.engram for claim in conflict.claims))
        first = next(side for side in conflict.sides if side.claim.engram is carrier)
        by_value: dict[int, str] = {}
        for side in (first, *conflict.sides):
            by_value.setdefault(side.value, f"`{short(side.claim.value, 60)}`")
        *named, last = list(by_value.values())[:_VALUES_NAMED]
        more = len(by_value) - _VALUES_NAMED
        listed = (
            f"{', '.join([*named, last])} and {more:,} more" if more > 0 else f"{', '.join(named)} and {last}"
        )
        message = f"`{short(first.claim.name)}` has {len(by_value):,} values at once: {listed}"
        hint = "keep one with `engramlint resolve ID --keep FILE`, or give each its own window"
        yield _conflict_finding(rule, conflict, first.claim, message, hint + _creation_hint(conflict.claims))


def _creation_hint(claims: Sequence[Claim]) -> str:
    days = {claim.engram.path: claim.engram.recorded_at and claim.engram.recorded_at.date for claim in claims}
    known = sorted((day, path) for path, day in days.items() if day)
    if len(known) < len(days) or len(known) < 2 or known[-1][0] == known[-2][0]:
        return ""
    return f"; {known[-1][1]} was created last ({known[-1][0]}), but creation time is only a hint"


def _successions(rule: Rule, context: Context, beliefs: Beliefs) -> Iterator[Finding]:
    for conflict in beliefs.conflicts.values():
        if not conflict.is_succession:
            continue
        newest = max(conflict.sides, key=lambda side: side.claim.start)
        earlier = (side.claim for side in conflict.sides if side.value != newest.value)
        old, new = max(earlier, key=lambda claim: claim.start), newest.claim
        last_day = new.start - timedelta(days=1)
        message = (
            f"`{short(old.name)}` is `{short(old.value, 60)}` from {old.start} with no end, "
            f"but `{short(new.value, 60)}` from {new.start}"
        )
        hint = (
            f"the newer probably supersedes it: end this claim with `valid_to: {last_day}`, "
            f"or supersede its engram by {new.engram.path}"
        )
        yield _conflict_finding(rule, conflict, old, message, hint)


def _broken_constraints(rule: Rule, context: Context, beliefs: Beliefs) -> Iterator[Finding]:
    skipped, lines = [], _config_lines(context)
    for outcome in outcomes(beliefs):
        if not outcome.bound:
            skipped.append(outcome)
        if not outcome.is_broken:
            continue
        constraint = outcome.constraint
        given = ", ".join(claims[0].statement for claims in outcome.bound.values())
        verdict = f"fails ({outcome.remark})" if outcome.remark else "is false"
        description = f"{short(constraint.description, 200)}: " if constraint.description else ""
        first, *others = map(_side, outcome.claims)
        if constraint.line:
            others.append(_line_of(CONFIG_NAME, lines, Malformed("the constraint", constraint.line)))
        yield rule.finding(
            first,
            f"`{short(constraint.name)}` is broken: {description}"
            f"`{constraint.holds.text}` {verdict} for {given}",
            hint="correct the value, or use `engramlint resolve ID --retract FILE --reason TEXT`",
            related=others,
            data={
                "constraint": outcome.name,
                "error": outcome.remark or None,
                "sides": [claim.as_json() for claim in outcome.claims],
            },
            scope=f"{constraint.name}: {given}",
        )
    if skipped:
        example = f"{short(skipped[0].name)}, as {short(skipped[0].remark, 200)}"
        context.note(
            f"{plural(len(skipped), 'constraint')} not evaluated: {example}" + ", ..." * (len(skipped) > 1)
        )


def _premise_finding(
    rule: Rule, beliefs: Beliefs, claim: Claim, cause: Cause, fate: str, hint: str
) -> Finding:
    """It holds only the next step and the last, so that the findings of a chain stay linear in size."""
    premise, root = cause.premise, cause.root
    message = f"`{short(claim.name)}` is based on `{short(premise.name)}`, "
    if cause.steps > 1:
        message += f"and through {plural(cause.steps - 1, 'step')} on `{short(root.name)}`, "
    shown = dict.fromkeys((*premise.claims[:1], *root.claims[:_VALUES_NAMED]))
    return rule.finding(
        claim.location(),
        f"{message}which is {fate}",
        hint=hint,
        related=(other.location(describe(beliefs, other)) for other in shown if other is not claim),
        data={
            "key": claim.name,
            "sides": [claim.as_json()],
            "based_on": premise.name,
            "root": root.name,
            "state": fate,
        },
        scope=f"{claim.statement}: {'.'.join(root.key)} is {fate}",
        cause=f"{'.'.join(root.key)} is {fate}",
    )


def describe(beliefs: Beliefs, claim: Claim) -> str:
    """A claim's state, with the reason for a retraction."""
    return f"retracted: {short(claim.retraction, 200)}" if claim.retraction else beliefs.state(claim)


def _disputed_premises(rule: Rule, context: Context, beliefs: Beliefs) -> Iterator[Finding]:
    for claim, cause in beliefs.doubted.items():
        hint = f"settle the C001 about `{short(cause.root.name)}` first"
        yield _premise_finding(rule, beliefs, claim, cause, "disputed", hint)


def _lost_premises(rule: Rule, context: Context, beliefs: Beliefs) -> Iterator[Finding]:
    fates = {root: beliefs.loss(root) for root in {cause.root for cause in beliefs.unsupported.values()}}
    for claim, cause in beliefs.unsupported.items():
        hint = (
            "check the claim: then base it on something that holds, or retract it with `engramlint resolve`"
        )
        if fates[cause.root] == "missing":
            hint = f"state `{short(cause.root.name)}` somewhere, or correct `based_on`"
        yield _premise_finding(rule, beliefs, claim, cause, fates[cause.root], hint)


def _malformed_claims(rule: Rule, context: Context, beliefs: Beliefs) -> Iterator[Finding]:
    for engram, fault in beliefs.reading.malformed:
        yield rule.finding(
            locate(engram, fault), fault.message, hint="`engramlint explain C006` lists the keys"
        )


def _malformed_constraints(rule: Rule, context: Context, beliefs: Beliefs) -> Iterator[Finding]:
    lines = _config_lines(context)
    for fault in beliefs.config.malformed:
        yield rule.finding(
            _line_of(CONFIG_NAME, lines, fault._replace(message="")),
            f"this constraint is ignored: {fault.message}",
            hint="write it as {name: margin-cap, keys: {m: Acme.margin}, holds: m <= 100}",
        )


def _malformed_ledger_lines(rule: Rule, context: Context, beliefs: Beliefs) -> Iterator[Finding]:
    ledger = read_ledger(context.archive)
    for fault in ledger.malformed:
        location = _line_of(LEDGER_NAME, ledger.lines, fault._replace(message=""))
        yield rule.finding(location, fault.message, hint="mend or delete the line")


def _config_lines(context: Context) -> list[str]:
    if not context.archive.exists(CONFIG_NAME):
        return []
    return unify_line_ends(decode(context.archive.read(CONFIG_NAME)).text).split("\n")


def _line_of(path: str, lines: Sequence[str], at: Malformed) -> Location:
    text = lines[at.line - 1] if at.line <= len(lines) else ""
    end = max(at.column, len(text.rstrip()) + 1)
    column = max(at.column, len(text) - len(text.lstrip()) + 1) if text.strip() else 1
    return Location(path, at.line, column, at.line, end, at.message, short(text.strip(), 500), (text,))


_FINDERS: dict[str, Callable[[Rule, Context, Beliefs], Iterator[Finding]]] = {
    "C001": _value_conflicts,
    "C002": _successions,
    "C003": _broken_constraints,
    "C004": _disputed_premises,
    "C005": _lost_premises,
    "C006": _malformed_claims,
    "C007": _malformed_constraints,
    "C008": _malformed_ledger_lines,
}
