"""A decision about one finding, and the edits that carry it out."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from engramlint.answers import authorship, frontmatter
from engramlint.answers.change import Change
from engramlint.answers.notation import Data
from engramlint.archive.text import fold
from engramlint.claims.beliefs import Beliefs
from engramlint.claims.explain import ABOUT_CLAIMS, claims_of
from engramlint.claims.model import RETRACTIONS_KEY, Claim, short
from engramlint.claims.names import identity
from engramlint.claims.values import group
from engramlint.engine.findings import Finding
from engramlint.errors import EngramlintError
from engramlint.terminal import plural

_NAMED = 10


@dataclass
class Decision:
    finding: Finding
    reason: str
    kept: list[Claim] = field(default_factory=list)
    retracted: list[Claim] = field(default_factory=list)
    changes: list[str] = field(default_factory=list)
    """What happens to whole engrams."""
    is_open: bool = False

    @classmethod
    def open(cls, finding: Finding, reason: str) -> "Decision":
        return cls(finding, reason, is_open=True)


def sides_of(beliefs: Beliefs, finding: Finding) -> list[list[Claim]]:
    """The claims to choose between: by value in a conflict, and by key in a constraint."""
    claims = claims_of(beliefs, finding)
    conflict = beliefs.conflicts.get(claims[0].key) if finding.code in ("C001", "C002") else None
    values = {side.claim: side.value for side in conflict.sides} if conflict else {}
    sides: dict[object, list[Claim]] = {}
    for claim in claims:
        # A later round of a policy may have fewer sides than the finding.
        if not conflict or claim in values:
            sides.setdefault(values.get(claim, claim.key), []).append(claim)
    return list(sides.values())


def keep(beliefs: Beliefs, finding: Finding, kept: Sequence[Claim], reason: str) -> Decision:
    sides = sides_of(beliefs, finding)
    side = next(side for side in sides if kept[0] in side)
    if finding.code in ("C001", "C002"):
        if not set(kept) <= set(side):
            raise EngramlintError(f"that names more than one value; choose from {_choices(kept)}")
        losers = beliefs.conflicts[side[0].key].opponents(side[0])
        if not losers:
            raise EngramlintError(
                f"{side[0].ref} is earlier or later than the claims that clash; keep one of those"
            )
    elif finding.code == "C003" and len(sides) == 2 and set(kept) <= set(side):
        losers = sides[side is sides[0]]
    else:
        raise EngramlintError(
            f"`--keep` does not say what to take back for this {finding.code}; use `--retract`"
        )
    return Decision(finding, reason or f"{kept[0].value} was kept, at {kept[0].ref}", side, losers)


def retract(beliefs: Beliefs, finding: Finding, losers: Sequence[Claim], reason: str) -> Decision:
    gone = set(losers)
    untouched = [side for side in sides_of(beliefs, finding) if gone.isdisjoint(side)]
    # While two other values remain, neither has won.
    has_winner = len(untouched) == 1 or finding.code == "C003"
    kept = [claim for side in untouched for claim in side] if has_winner else []
    return Decision(finding, reason, kept, list(dict.fromkeys(losers)))


def named_claims(beliefs: Beliefs, finding: Finding, refs: Iterable[str]) -> list[Claim]:
    """What a REF names: by place, statement, file, key, value or source. `refs` are its readings."""
    if finding.code not in ABOUT_CLAIMS:
        advice = (
            "use `--policy tension`"
            if finding.code == "V302"
            else "`engramlint explain` says how to answer it"
        )
        raise EngramlintError(
            f"{finding.id} is a {finding.code}, which has no claims to choose from; {advice}"
        )
    claims, wanted = claims_of(beliefs, finding), list(refs)
    spellings: tuple[Callable[[Claim], list[str]], ...] = (
        lambda claim: [claim.ref, f"{claim.name} = {claim.value}"],
        lambda claim: [f"{claim.engram.path}:{n}" for n in range(claim.place.line, claim.place.end_line + 1)],
        lambda claim: [claim.engram.path],
        lambda claim: [
            claim.name,
            identity(claim.value),
            identity(beliefs.reading.vocabulary.name(claim.value)),
        ],
        lambda claim: [claim.source, claim.engram.permalink, claim.engram.address],
    )
    for spelling in spellings:
        for ref in filter(None, wanted):
            if found := [claim for claim in claims if fold(ref) in map(fold, spelling(claim))]:
                values = group([beliefs.meaning(claim) for claim in found])
                if len(set(values)) > 1 or len({claim.key for claim in found}) > 1:
                    raise EngramlintError(f"`{short(ref)}` can mean {_choices(found)}; name one by its place")
                return found
    raise EngramlintError(
        f"`{short(wanted[-1])}` is no claim of {finding.id}; choose from {_choices(claims)}"
    )


def _choices(claims: Sequence[Claim]) -> str:
    named = [f"{claim.ref} ({short(claim.value, 40)})" for claim in claims[:_NAMED]]
    return ", ".join(named + ["..."] * (len(claims) > _NAMED))


def write_retractions(change: Change, decision: Decision, by: str) -> None:
    """The claim's own line stays as it is. Raises `Refusal`, and then has planned nothing."""
    with change.attempt(*(claim.engram for claim in decision.retracted)):
        for claim in decision.retracted:
            start = {"valid_from": claim.valid_from} if claim.valid_from else {}
            entry: dict[str, Data] = {
                "claim": claim.name,
                "value": claim.value,
                **start,
                "reason": decision.reason,
            }
            frontmatter.append_item(
                change.draft(claim.engram), RETRACTIONS_KEY, {**entry, "by": by, "at": authorship.now()}
            )


def cascade(beliefs: Beliefs, decisions: Sequence[Decision]) -> list[str]:
    """What the retractions mean for the claims that are built on them."""
    retracted = {claim for decision in decisions for claim in decision.retracted}
    if not retracted:
        return []
    after = Beliefs(beliefs.archive, beliefs.config, beliefs.today, beliefs.reading, retracted)
    fallen = [claim for claim in after.unsupported if claim not in beliefs.unsupported]
    keys = {claim.key for claim in retracted}
    moved = [
        claim
        for premise in after.support.premises
        if premise.key in keys and not retracted.isdisjoint(premise.claims)
        for claim in premise.dependents
        if after.state(claim) == "believed"
    ]
    lines = []
    for claims, fate in (
        (fallen, "left without support (C005)"),
        (moved, "now based on the value that remains"),
    ):
        if claims:
            lines.append(f"{plural(len(claims), 'claim')} {fate}:")
            lines += [f"  {claim.ref}: {claim.statement}" for claim in claims[:_NAMED]]
            lines += ["  ..."] * (len(claims) > _NAMED)
    return lines
