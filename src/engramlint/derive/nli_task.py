"""`use: nli`: pairs of statements, read by V302's judge on this machine."""

from collections.abc import Mapping
from itertools import product
from typing import Any, NamedTuple

from engramlint.derive.items import Item
from engramlint.derive.task import Scope, Task, TaskContext
from engramlint.engine.schema import Node
from engramlint.errors import EngramlintError
from engramlint.meaning import gates
from engramlint.meaning.pipeline import judge_input
from engramlint.meaning.statements import Statement

MAX_PAIRS = 20_000
_VERBS = {"contradiction": "contradicts", "agreement": "agrees with"}
_RANGES = {"threshold": 0.95, "min_similarity": 0.0, "max_similarity": 1.0}


class _Pair(NamedTuple):
    items: tuple[Item, Item]
    lines: tuple[Statement, Statement]
    similarity: float


class NliTask(Task):
    keys = ("find", "verb", "gates", *_RANGES)

    def __init__(self, options: Mapping[str, Node], scope: Scope) -> None:
        find = options["find"].choice(_VERBS) if "find" in options else "contradiction"
        self.options = {
            "find": find,
            "verb": options["verb"].text() if "verb" in options else _VERBS[find],
            "gates": options["gates"].boolean() if "gates" in options else find == "contradiction",
            **{key: options[key].number(0, 1) if key in options else usual for key, usual in _RANGES.items()},
        }

    def run(self, context: TaskContext) -> Mapping[str, Any]:
        pairs = self._pairs(context)
        inputs = [judge_input(*pair.lines).pair for pair in pairs]
        forward = self._probabilities(context, inputs)
        passing = [index for index, p in enumerate(forward) if p >= self.options["threshold"]]
        backward = self._probabilities(context, [(inputs[index][1], inputs[index][0]) for index in passing])
        return {
            "records": [
                self._record(context, pairs[index], min(forward[index], p))
                for index, p in zip(passing, backward, strict=True)
                if p >= self.options["threshold"]
            ]
        }

    def _probabilities(self, context: TaskContext, inputs: list[tuple[str, str]]) -> list[float]:
        """The judge knows only contradiction, so agreement is its absence between lines that are close."""
        scores = context.services.contradiction(inputs)
        return scores if self.options["find"] == "contradiction" else [1 - score for score in scores]

    def _pairs(self, context: TaskContext) -> list[_Pair]:
        links = context.neighbours()
        if links is None:
            first, *others = (context.read(name) for name in context.source_names)
            against = [item for items in others for item in items] if others else first
            if len(first) * len(against) > MAX_PAIRS:
                raise EngramlintError(
                    f"the sources make over {MAX_PAIRS:,} pairs; add a `related` one, or lower `max_records`"
                )
            links = list(product(first, against))
        distinct: dict[frozenset[Item], tuple[Item, Item]] = {}
        for link in links:
            distinct.setdefault(frozenset(link), link)
        lines = {item: item.statement for link in distinct for item in link if item.statement}
        if not lines:
            return []
        vectors = dict(zip(lines, context.services.vectors(list(lines.values())), strict=True))
        gate = gates.EngramGate(context.services.run.archive, list({line.engram for line in lines.values()}))
        pairs = []
        for one, other in distinct.values():
            if one in lines and other in lines and one.engrams != other.engrams:
                similarity = min(1.0, max(0.0, float(vectors[one] @ vectors[other])))
                pair = _Pair((one, other), (lines[one], lines[other]), similarity)
                is_near = self.options["min_similarity"] <= similarity <= self.options["max_similarity"]
                if is_near and not (self.options["gates"] and _is_gated(gate, *pair.lines)):
                    pairs.append(pair)
        return pairs

    def _record(self, context: TaskContext, pair: _Pair, probability: float) -> dict[str, Any]:
        one, other = pair.items
        return {
            "citations": [context.label(one), context.label(other)],
            "text": f'"{one.text}" {self.options["verb"]} "{other.text}"',
            "subject": context.label(one),
            "object": context.label(other),
            "explanation": f"the NLI judge scores {self.options['find']} at {probability:.2f}, "
            f"and the similarity is {pair.similarity:.2f}",
            "confidence": round(probability, 4),
        }


def _is_gated(gate: gates.EngramGate, one: Statement, other: Statement) -> bool:
    return not gate.passes(one.engram, other.engram) or bool(gates.cannot_conflict(one, other))
