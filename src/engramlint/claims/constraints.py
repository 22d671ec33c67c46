"""Evaluating the constraints against what is believed."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from engramlint.archive.supersession import key_form
from engramlint.claims.beliefs import Beliefs
from engramlint.claims.config import EVERY_SUBJECT, Constraint
from engramlint.claims.model import Claim, Key


class Outcome(NamedTuple):
    constraint: Constraint
    subject: str
    """What `*` stands for, where the constraint has one."""
    bound: dict[str, list[Claim]]
    """The claims that give each variable its value; empty if it was not evaluated."""
    is_broken: bool = False
    remark: str = ""
    """What it raised, or why it was not evaluated."""

    @property
    def name(self) -> str:
        return f"{self.constraint.name} for {self.subject}" if self.subject else self.constraint.name

    @property
    def claims(self) -> list[Claim]:
        return list(dict.fromkeys(claim for claims in self.bound.values() for claim in claims))


def outcomes(beliefs: Beliefs) -> Iterator[Outcome]:
    by_relation: dict[str, dict[str, str]] = defaultdict(dict)
    for key, claims in beliefs.by_key.items() if beliefs.config.constraints else ():
        by_relation[key.relation][key.subject] = claims[0].subject
    for constraint in beliefs.config.constraints.values():
        open_keys = [relation for subject, relation in constraint.keys.values() if subject == EVERY_SUBJECT]
        if not open_keys:
            yield _outcome(beliefs, constraint, "", "")
            continue
        first, *others = (by_relation[key_form(relation)] for relation in open_keys)
        for subject, name in first.items():
            if all(subject in other for other in others):
                yield _outcome(beliefs, constraint, subject, name)


def _outcome(beliefs: Beliefs, constraint: Constraint, each: str, name: str) -> Outcome:
    bound = {}
    for variable, (subject, relation) in constraint.keys.items():
        is_open = subject == EVERY_SUBJECT
        key = Key(each, key_form(relation)) if is_open else beliefs.reading.key(subject, relation)
        values = beliefs.believed(key)
        if len(values) != 1:
            lack = "is disputed" if key in beliefs.disputed else f"has {len(values) or 'no'} believed values"
            return Outcome(constraint, name, {}, remark=f"{name if is_open else subject}.{relation} {lack}")
        bound[variable] = values[0]
    # Of `5` and `5 km`, the one that says more.
    meanings = {
        v: max(map(beliefs.meaning, claims), key=lambda m: len(m.looser)) for v, claims in bound.items()
    }
    operands = {variable: meaning.operand for variable, meaning in meanings.items()}
    kind = "version" if any(isinstance(operand, tuple) for operand in operands.values()) else ""
    try:
        holds = constraint.holds.evaluate(operands, lambda text: beliefs.values.read(text, kind).operand)
    except ZeroDivisionError:
        return Outcome(constraint, name, bound, True, "division by zero")
    except Exception as error:
        return Outcome(
            constraint, name, bound, True, " ".join(str(error).split())[:200] or type(error).__name__
        )
    return Outcome(constraint, name, bound, not holds)
