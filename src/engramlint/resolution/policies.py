"""Policies that choose between claims. None of them writes to the trust ledger."""

import math
from collections.abc import Callable, Sequence
from datetime import date
from typing import NamedTuple

from engramlint.archive.text import fold
from engramlint.claims.beliefs import Beliefs
from engramlint.claims.constraints import outcomes
from engramlint.claims.explain import claims_of
from engramlint.claims.ledger import read_ledger
from engramlint.claims.model import Claim, Key, short
from engramlint.engine.findings import Finding
from engramlint.engine.plugins import installed
from engramlint.errors import EngramlintError, did_you_mean
from engramlint.resolution.decisions import Decision, keep, retract, sides_of

BUILT_IN = ("prefer-confidence", "prefer-newest", "prefer-source", "prefer-trusted", "ask", "tension")
_MAX_ROUNDS = 20
_DIGITS = 9


class Policy(NamedTuple):
    name: str
    score: Callable[[Claim], float | None]
    """Higher is better; None leaves the finding open."""
    grounds: Callable[[Claim], str]
    """What the score came from, in words."""
    margin: float = 0
    settles_successions: bool = False


def policy_named(name: str, beliefs: Beliefs, *, margin: float = 0, sources: Sequence[str] = ()) -> Policy:
    if name == "prefer-confidence":
        return Policy(name, _confidence, lambda claim: f"confidence {_confidence(claim):g}", margin)
    if name == "prefer-newest":
        return Policy(name, _newness, _age, settles_successions=True)
    if name == "prefer-source":
        order = [fold(source) for source in sources or beliefs.config.sources]
        return Policy(name, lambda claim: -_rank(fold(claim.source), order), _source)
    if name == "prefer-trusted":
        record = read_ledger(beliefs.archive).record
        return Policy(
            name,
            lambda claim: record(claim.source).trust,
            lambda claim: f"{_source(claim)} with trust {record(claim.source).trust:.2f}",
            margin,
        )
    return _from_plugin(name, margin)


def _confidence(claim: Claim) -> float:
    return 1.0 if claim.confidence is None else claim.confidence


def _day(claim: Claim) -> date | None:
    return claim.valid_from or (claim.engram.recorded_at.date if claim.engram.recorded_at else None)


def _newness(claim: Claim) -> float | None:
    day = _day(claim)
    return day.toordinal() if day else None


def _age(claim: Claim) -> str:
    if claim.valid_from:
        return f"valid from {claim.valid_from}"
    return f"created {_day(claim)} (only a hint)" if _day(claim) else "no date"


def _source(claim: Claim) -> str:
    return f"source {short(claim.source)}" if claim.source else "no source"


def _rank(source: str, order: Sequence[str]) -> int:
    """The place of the longest entry that is the source, or its start up to a `:` or `/`."""
    matches = [entry for entry in order if source == entry or source.startswith((f"{entry}:", f"{entry}/"))]
    return order.index(max(matches, key=len)) if matches else len(order)


def _from_plugin(name: str, margin: float) -> Policy:
    registry = installed()
    resolvers = {
        key: each for offer in registry.manager.hook.engramlint_resolvers() for key, each in offer.items()
    }
    if name not in resolvers:
        advice = (
            f"; {registry.failures[0]}" if registry.failures else did_you_mean(name, [*BUILT_IN, *resolvers])
        )
        raise EngramlintError(f"no policy is called `{short(name)}`{advice}")

    def score(claim: Claim) -> float | None:
        try:
            given = resolvers[name](claim)
            return None if given is None or math.isnan(given) else float(given)
        except Exception as error:
            cause = f"{type(error).__name__}: {error}"
            raise EngramlintError(
                f"the policy {name} failed on {claim.ref} ({cause}); mend its plugin"
            ) from None

    return Policy(
        name, score, lambda claim: "no score" if score(claim) is None else f"score {score(claim):g}", margin
    )


def decide(policy: Policy, beliefs: Beliefs, findings: Sequence[Finding]) -> list[Decision]:
    """In rounds: a conflict waits while one of its claims rests on another, whose end may settle both."""
    decisions: dict[str, Decision] = {}
    retracted: set[Claim] = set()
    waiting = list(findings)
    for _ in range(_MAX_ROUNDS):
        broken = {outcome.name for outcome in outcomes(beliefs) if outcome.is_broken}
        later: list[Finding] = []
        touched: set[Key] = set()
        for finding in waiting:
            claims = claims_of(beliefs, finding)
            if not _is_still_there(beliefs, finding, claims[0], broken):
                decisions[finding.id] = Decision(finding, "another retraction settles it")
            elif any(claim.key in touched or _rests_on_another(beliefs, claim) for claim in claims):
                decisions[finding.id] = Decision.open(
                    finding, "it depends on another conflict; settle that first"
                )
                later.append(finding)
            else:
                decisions[finding.id] = decision = _decision(policy, beliefs, finding)
                retracted.update(decision.retracted)
                touched.update(claim.key for claim in decision.retracted)
        if not (later and touched):
            break
        waiting = later
        beliefs = Beliefs(beliefs.archive, beliefs.config, beliefs.today, beliefs.reading, retracted)
    return list(decisions.values())


def _is_still_there(beliefs: Beliefs, finding: Finding, claim: Claim, broken: set[str]) -> bool:
    if finding.code == "C003":
        return finding.data["constraint"] in broken
    conflict = beliefs.conflicts.get(claim.key)
    return conflict is not None and conflict.is_succession == (finding.code == "C002")


def _rests_on_another(beliefs: Beliefs, claim: Claim) -> bool:
    return claim in beliefs.doubted and beliefs.doubted[claim].root.key != claim.key


def _decision(policy: Policy, beliefs: Beliefs, finding: Finding) -> Decision:
    if finding.code == "C002" and not policy.settles_successions:
        return Decision.open(finding, "the values follow one another; end the older, or use prefer-newest")
    ranked = []
    for side in sides_of(beliefs, finding):
        scores = {claim: score for claim in side if (score := policy.score(claim)) is not None}
        if not scores:
            return Decision.open(finding, f"{side[0].ref} has {policy.grounds(side[0])}")
        best = max(scores, key=scores.__getitem__)
        ranked.append((scores[best], best, side))
    is_constraint = finding.code == "C003"
    ranked.sort(key=lambda entry: entry[0], reverse=not is_constraint)
    (score, chosen, side), (next_score, runner_up, _) = ranked[0], ranked[min(1, len(ranked) - 1)]
    if len(ranked) == 1:
        return retract(beliefs, finding, side, f"{policy.name}: it alone breaks {finding.data['constraint']}")
    against = f"{policy.grounds(chosen)} against {policy.grounds(runner_up)}"
    gap = round(abs(score - next_score), _DIGITS) if score != next_score else 0
    if not gap or gap < policy.margin:
        return Decision.open(finding, f"{'within the margin' if gap else 'a tie'}: {against}")
    if is_constraint:
        reason = f"{policy.name}: the weakest claim that breaks {finding.data['constraint']}, {against}"
        return retract(beliefs, finding, side, reason)
    if not beliefs.conflicts[chosen.key].opponents(chosen):
        return Decision.open(finding, f"the best claim, {chosen.ref}, is not one of those that clash")
    return keep(beliefs, finding, side, f"{policy.name}: kept {chosen.value} at {chosen.ref}, {against}")
