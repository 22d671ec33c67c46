"""The `ask` policy: a person chooses, on standard input."""

import sys
from collections.abc import Sequence

from engramlint.claims.beliefs import Beliefs
from engramlint.engine.findings import Finding
from engramlint.errors import EngramlintError
from engramlint.resolution.decisions import Decision, keep, retract, sides_of
from engramlint.terminal import printable


def ask(beliefs: Beliefs, findings: Sequence[Finding]) -> list[Decision]:
    decisions: list[Decision] = []
    gone = set()
    has_input = True
    for finding in findings:
        decision = Decision.open(finding, "it was not answered")
        if any(claim in gone for side in sides_of(beliefs, finding) for claim in side):
            decision = Decision.open(finding, "one of its claims was just retracted; check again")
        elif has_input:
            try:
                decision = _question(beliefs, finding) or decision
            except EOFError:
                has_input = False
        gone.update(decision.retracted)
        decisions.append(decision)
    return decisions


def _question(beliefs: Beliefs, finding: Finding) -> Decision | None:
    sides = sides_of(beliefs, finding)
    _show(f"{finding.code} {finding.message}")
    numbers = {str(index): side for index, side in enumerate(sides, 1)}
    for number, side in numbers.items():
        for claim in side:
            _show(f"  {number}. {claim.statement} at {claim.ref}: {claim.facts}")
    verb = "retract" if finding.code == "C003" else "keep"
    while answer := _prompt(f"Which to {verb}? A number and, if you like, a reason; Enter skips; q stops: "):
        number, _, reason = answer.partition(" ")
        if number in numbers and verb == "retract":
            return retract(
                beliefs, finding, numbers[number], reason or f"it breaks {finding.data['constraint']}"
            )
        if number in numbers:
            try:
                return keep(beliefs, finding, numbers[number], reason)
            except EngramlintError as error:
                _show(str(error))
    return None


def _show(line: str) -> None:
    print(printable(line), file=sys.stderr)


def _prompt(question: str) -> str:
    print(question, end="", file=sys.stderr, flush=True)
    line = sys.stdin.readline()
    if not sys.stdin.isatty():
        print(file=sys.stderr)
    if not line or line.strip().lower() == "q":
        raise EOFError
    return line.strip()
