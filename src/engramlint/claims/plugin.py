"""The claim rules and hooks. Loaded on every run, so the work is imported only once claims are declared."""

from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any

from engramlint.engine.context import Context, Run
from engramlint.engine.findings import Finding
from engramlint.engine.plugins import hookimpl, hookspec
from engramlint.engine.rule import Rule
from engramlint.engine.settings import Settings

if TYPE_CHECKING:
    from engramlint.claims.model import Claim


class ClaimHooks:
    @hookspec
    def engramlint_predicates(self) -> Mapping[str, Callable[..., Any]]:
        """Return functions, by name, that a constraint's `holds` may call."""
        raise NotImplementedError

    @hookspec
    def engramlint_resolvers(self) -> "Mapping[str, Callable[[Claim], float | None]]":
        """Return policies, by name. Each scores a claim: higher is better, and None leaves it open."""
        raise NotImplementedError


def declares_claims(settings: Settings) -> bool:
    return any(section.value.data for section in settings.section("claims"))


class ClaimRule(Rule):
    def check(self, context: Context) -> Iterable[Finding]:
        if not declares_claims(context.settings):
            context.is_complete = False
            if context.choice.selected and context.run.request.select != ("ALL",):
                context.note("the claim rules are off: .engramlint.yaml declares nothing under `claims`")
            return ()
        from engramlint.claims.findings import findings_of

        return findings_of(self, context)


class ValueConflict(ClaimRule):
    code = "C001"
    name = "value-conflict"
    summary = "Engrams give different values for something that has only one"
    priority = 90


class PossibleSuccession(ClaimRule):
    code = "C002"
    name = "possible-succession"
    summary = "A value starts later than another that was never ended"
    priority = 70


class BrokenConstraint(ClaimRule):
    code = "C003"
    name = "broken-constraint"
    summary = "The believed values break a declared constraint"
    priority = 85


class DisputedPremise(ClaimRule):
    code = "C004"
    name = "disputed-premise"
    summary = "A claim is based on a fact that is in dispute"
    priority = 55


class LostPremise(ClaimRule):
    code = "C005"
    name = "lost-premise"
    summary = "A claim is based on a fact that is retracted, expired or missing"
    priority = 65


class MalformedClaim(ClaimRule):
    code = "C006"
    name = "malformed-claim"
    summary = "A claim or a retraction cannot be read"
    severity = "error"
    acknowledgeable = False


class MalformedConstraint(ClaimRule):
    code = "C007"
    name = "malformed-constraint"
    summary = "A constraint cannot be read"
    severity = "error"
    acknowledgeable = False


class MalformedLedgerLine(ClaimRule):
    code = "C008"
    name = "malformed-ledger-line"
    summary = "A line of the trust ledger cannot be read"
    severity = "error"
    acknowledgeable = False


@hookimpl
def engramlint_rules() -> list[type[Rule]]:
    return [
        ValueConflict,
        PossibleSuccession,
        BrokenConstraint,
        DisputedPremise,
        LostPremise,
        MalformedClaim,
        MalformedConstraint,
        MalformedLedgerLine,
    ]


@hookimpl
def engramlint_hookspecs() -> list[type]:
    return [ClaimHooks]


# Last, so that it also sees the pairs that a second opinion adds.
@hookimpl(trylast=True)
def engramlint_revise_clashes(run: Run, clashes: list[Any]) -> None:
    if clashes and declares_claims(run.settings):
        from engramlint.claims.overlap import unclaimed

        clashes[:] = unclaimed(run, clashes)
