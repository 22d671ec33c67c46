"""What claims rest on, and how trouble spreads to those built on them. Loops, not recursion."""

from collections import defaultdict, deque
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from engramlint.archive.engram import Engram
from engramlint.claims.model import Claim, Key


@dataclass(eq=False)
class Premise:
    """A key as it is relied on: the engram's own claims about it where it has any, else everybody's."""

    key: Key
    name: str
    claims: Sequence[Claim]
    dependents: list[Claim] = field(default_factory=list)


class Cause(NamedTuple):
    premise: Premise
    """The claim's own next step."""
    root: Premise
    """Where the trouble starts."""
    steps: int


class Support:
    def __init__(self, claims: Sequence[Claim], by_key: Mapping[Key, Sequence[Claim]]) -> None:
        own: dict[tuple[Key, Engram], list[Claim]] = defaultdict(list)
        for claim in claims:
            if claim.anchors:
                own[claim.key, claim.engram].append(claim)
        premises: dict[tuple[Key, Engram | None], Premise] = {}
        self.of: dict[Claim, list[Premise]] = {}
        for claim in claims:
            for key, name in claim.based_on:
                holder = claim.engram if (key, claim.engram) in own and key != claim.key else None
                if (key, holder) not in premises:
                    members = own[key, holder] if holder else by_key.get(key, ())
                    premises[key, holder] = Premise(key, name, members)
                premises[key, holder].dependents.append(claim)
                self.of.setdefault(claim, []).append(premises[key, holder])
        self.premises = list(premises.values())

    def spread(self, roots: Iterable[Premise], standing: Collection[Claim]) -> dict[Claim, Cause]:
        """The standing claims that these premises take with them, nearest first.

        A claim goes with any one of its premises; a premise goes only with all of its standing claims.
        """
        left: dict[Premise, int] = defaultdict(int)
        holds_up: dict[Claim, list[Premise]] = defaultdict(list)
        queue = deque(Cause(root, root, 1) for root in roots)
        reached = {cause.premise for cause in queue}
        for premise in self.premises if queue else ():
            for claim in premise.claims:
                if claim in standing:
                    left[premise] += 1
                    holds_up[claim].append(premise)
        causes: dict[Claim, Cause] = {}
        while queue:
            cause = queue.popleft()
            for claim in cause.premise.dependents:
                if claim in causes or claim not in standing:
                    continue
                causes[claim] = cause
                for premise in holds_up[claim]:
                    left[premise] -= 1
                    if not left[premise] and premise not in reached:
                        reached.add(premise)
                        queue.append(Cause(premise, cause.root, cause.steps + 1))
        return causes
