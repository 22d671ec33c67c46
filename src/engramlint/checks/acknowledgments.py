"""Rules about `evolve_ack` entries that do not do what their author meant."""

from collections.abc import Iterator

from engramlint import Acknowledgment, Context, Finding, Rule
from engramlint.checks.wording import quoted
from engramlint.regex import lazy

# Crystalline reports these, from state that only it has.
_CRYSTALLINE_ONLY = frozenset({"V009", "V110"})
_TWO_HASHES = lazy(r", [0-9a-f]{64}, [0-9a-f]{64}\Z")


def _fault(context: Context, entry: Acknowledgment) -> str:
    rule = context.rules.get(entry.rule)
    if rule is None and entry.rule not in _CRYSTALLINE_ONLY:
        codes = [code for code, other in context.rules.items() if other.name.upper() == entry.rule]
        return (
            f"`rule` takes the code, here {codes[0]}"
            if codes
            else f"no installed rule is called {quoted(entry.rule)}"
        )
    if rule and not rule.acknowledgeable:
        return f"{entry.rule} cannot be acknowledged"
    if entry.rule == "V302" and entry.scope:
        hashes = _TWO_HASHES.search(entry.scope)
        if not hashes or ", " not in entry.scope[: hashes.start()]:
            return "a V302 scope is two addresses and two line hashes, joined by `, `"
    return ""


class MalformedAcknowledgment(Rule):
    code = "A001"
    name = "malformed-acknowledgment"
    summary = "An acknowledgment is written so that it cannot answer what was meant"
    priority = 60
    acknowledgeable = False

    def check(self, context: Context) -> Iterator[Finding]:
        hint = "correct or remove the entry; `engramlint ack ID --note TEXT` writes a valid one"
        for engram in context.engrams:
            for problem in engram.problems:
                if problem.kind == "acknowledgment":
                    yield self.finding(engram, problem.message, at=problem, hint=hint)
            for entry in engram.acknowledgments:
                if fault := _fault(context, entry):
                    message = f"this acknowledgment has no effect: {fault}"
                    yield self.finding(
                        engram, message, at=entry, hint=hint, evidence=f"{entry.rule} {entry.scope}"
                    )


class UnusedAcknowledgment(Rule):
    code = "A002"
    name = "unused-acknowledgment"
    summary = "An acknowledgment no longer answers any finding"
    severity = "notice"
    priority = 20
    mechanical = True
    acknowledgeable = False
    runs_last = True

    def check(self, context: Context) -> Iterator[Finding]:
        unused = list(context.unused_acknowledgments())
        unchecked = {
            e.rule for engram in context.engrams for e in engram.acknowledgments
        } - context.run.finished.keys()
        if unchecked and context.choice.selected:
            context.note(
                f"A002 left out the acknowledgments of {', '.join(sorted(unchecked))}: select those rules too"
            )
        still_found = {(finding.code, finding.path) for finding in context.run.found} if unused else set()
        for engram, entry in unused:
            # A stale entry is shown with the finding that it no longer matches.
            is_stale = (entry.rule, engram.path) in still_found and context.run.acknowledgments.stale(
                entry.rule, engram
            )
            if not is_stale and not _fault(context, entry):
                yield self.finding(
                    engram,
                    f"this acknowledgment of {entry.rule} answers no finding",
                    at=entry,
                    hint="remove the entry; what it was about has been changed or mended",
                    data={"rule": entry.rule, "scope": entry.scope},
                    evidence=f"{entry.rule} {entry.scope}",
                )


RULES: list[type[Rule]] = [MalformedAcknowledgment, UnusedAcknowledgment]
