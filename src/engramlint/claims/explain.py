"""A finding's sides, each with its whole support chain."""

from collections.abc import Iterator
from datetime import date

from engramlint.archive.archive import Archive
from engramlint.claims.beliefs import Beliefs
from engramlint.claims.config import read_config
from engramlint.claims.findings import describe
from engramlint.claims.model import Claim, short
from engramlint.claims.support import Premise
from engramlint.engine.findings import Finding
from engramlint.engine.settings import Settings

ABOUT_CLAIMS = ("C001", "C002", "C003", "C004", "C005")
_MAX_INDENT = 8


def claims_of(beliefs: Beliefs, finding: Finding) -> list[Claim]:
    """The claims that a finding is about; none for a rule that is not about any."""
    sides = finding.data["sides"] if finding.code in ABOUT_CLAIMS else ()
    return [beliefs.by_ref[side["ref"], side["key"], side["value"]] for side in sides]


def details(archive: Archive, settings: Settings, finding: Finding, today: date) -> list[str]:
    """Lines for `engramlint explain`; none for another rule's finding."""
    if finding.code not in ABOUT_CLAIMS:
        return []
    beliefs = Beliefs(archive, read_config(settings), today)
    shown: set[Claim | Premise] = set()
    return [line for claim in claims_of(beliefs, finding) for line in _chain(beliefs, claim, shown)]


def _chain(beliefs: Beliefs, side: Claim, shown: set[Claim | Premise]) -> Iterator[str]:
    """Depth first. Each step is opened once, so a cycle ends and shared ground is not repeated."""
    pending: list[tuple[int, Claim | Premise]] = [(0, side)]
    while pending:
        depth, step = pending.pop()
        lead = (
            "  " * min(depth, _MAX_INDENT) + f"({depth}) " * (depth > _MAX_INDENT) + "based on " * bool(depth)
        )
        if isinstance(step, Premise) and not step.claims:
            yield f"{lead}{short(step.name)} [missing]"
        elif depth and step in shown:
            yield f"{lead}{short(step.name)} (see above)"
        elif isinstance(step, Claim):
            yield f"{lead}{step.statement} [{describe(beliefs, step)}] at {step.ref}: {step.facts}"
            pending += [(depth + 1, premise) for premise in reversed(beliefs.support.of.get(step, ()))]
        else:
            pending += [(depth, claim) for claim in reversed(step.claims)]
        shown.add(step)
