"""V302's second opinion, as `check` uses it: what an LLM said during `scan`. Nothing here asks one."""

import json
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

from engramlint.claims.model import short
from engramlint.derive.items import Item, items_of
from engramlint.engine.context import Run
from engramlint.engine.findings import Finding
from engramlint.errors import EngramlintError
from engramlint.files import write_atomically
from engramlint.llm.aliases import resolve_alias
from engramlint.llm.json_values import digest, parse_json
from engramlint.llm.prompts import delimited
from engramlint.meaning.contradiction import CODE, scope_of
from engramlint.meaning.gates import EngramGate
from engramlint.meaning.pipeline import Judged, in_focus
from engramlint.meaning.statements import Statement
from engramlint.scores.places import place
from engramlint.terminal import plural

VERSION = 1
CONFIRMED, DISMISSED, UNANSWERED = "contradiction", "compatible", "unanswered"
NOTE = "the second opinion"
"""How each of our notes begins."""
_ENGRAM_CHARACTERS = 4000
_QUESTION = """\
Two notes of one archive are both in force. Each is given with one of its statements.

First: {}

Second: {}

Can a reader act on both statements? Use the rest of each note to tell what its statement is about.
`explanation`: one sentence on why.
`verdict`: "contradiction" if they are about the same thing and cannot both hold, else "compatible".
`tension`: "hard" if one must be wrong, "temporal" if one has replaced the other, "contextual" if one is an \
exception or they hold in different settings, "soft" if they only differ in emphasis."""


class Opinion(NamedTuple):
    verdict: str
    tension: str
    explanation: str
    model: str


class Opinions:
    """One holds for as long as the model, and all that it was shown, stay the same."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self.alias = resolve_alias(run.settings, run.settings["evolve.second_opinion"])
        self._file = place("replies", run.archive.root) / "opinions.json"
        self._items: dict[str, dict[str, Item]] = {}
        self._entries: dict[str, tuple[Judged, Opinion]] = {}
        with suppress(OSError, ValueError, LookupError, TypeError):
            stored = parse_json(self._file.read_bytes()) if run.request.use_cache else {}
            for entry in stored["opinions"] if stored["version"] == VERSION else ():
                self._restore(entry)

    def _restore(self, entry: dict[str, Any]) -> None:
        first, second = map(self._statement, entry["lines"])
        if first and second:
            pair = Judged(first, second, entry["similarity"], entry["probability"])
            if self._key(pair) == entry["key"]:
                self._entries[entry["key"]] = pair, Opinion(*entry["opinion"])

    def _items_in(self, path: str) -> dict[str, Item]:
        if path not in self._items:
            engram = self._run.archive.engram(path)
            self._items[path] = items_of(engram, self._run.settings["evolve.statements"]) if engram else {}
        return self._items[path]

    def _statement(self, name: str) -> Statement | None:
        item = self._items_in(name.rpartition("#")[0]).get(name)
        return item.statement if item else None

    def _name(self, line: Statement) -> str:
        items = self._items_in(line.engram.path).values()
        return next((i.id for i in items if i.statement and i.statement.in_context == line.in_context), "")

    def _key(self, pair: Judged) -> str:
        paths = sorted((pair.first.engram.path, pair.second.engram.path))
        return digest(self.alias.identity, paths, prompt_for(pair))[:32]

    def get(self, pair: Judged) -> Opinion | None:
        entry = self._entries.get(self._key(pair))
        return entry[1] if entry else None

    def put(self, pair: Judged, opinion: Opinion) -> None:
        self._entries[self._key(pair)] = pair, opinion
        entries = [
            {
                "key": key,
                "lines": [self._name(each.first), self._name(each.second)],
                "similarity": each.similarity,
                "probability": each.probability,
                "opinion": said,
            }
            for key, (each, said) in self._entries.items()
        ]
        write_atomically(
            self._file, json.dumps({"version": VERSION, "opinions": entries}).encode(), durable=False
        )

    def standing(self) -> Iterator[tuple[Judged, Opinion]]:
        """Those on pairs that V302 would compare today."""
        for pair, opinion in self._entries.values():
            one, other = engrams = pair.first.engram, pair.second.engram
            in_force = all(engram.is_in_force(self._run.request.today) for engram in engrams)
            if (
                in_force
                and one.domain is other.domain
                and EngramGate(self._run.archive, engrams).passes(*engrams)
            ):
                yield pair, opinion


def prompt_for(pair: Judged) -> str:
    lines = sorted((pair.first, pair.second), key=lambda line: line.in_context)
    return _QUESTION.format(*(delimited(_with_engram(line)) for line in lines))


def _with_engram(line: Statement) -> dict[str, Any]:
    """Of a long engram, the part around the line."""
    engram = line.engram
    body, offset = (
        engram.body,
        sum(len(text) + 1 for text in engram.lines[engram.body_line - 1 : line.line - 1]),
    )
    start = max(0, min(offset - _ENGRAM_CHARACTERS // 2, len(body) - _ENGRAM_CHARACTERS))
    shown = Item("", line.reading, line).shown("")
    del shown["id"], shown["path"]
    return {"statement": shown.pop("text"), **shown, "note": body[start : start + _ENGRAM_CHARACTERS].strip()}


def is_acknowledged(run: Run, pair: Judged) -> bool:
    return run.acknowledgments.covers(
        CODE, scope_of(pair.first, pair.second), pair.first.engram, pair.second.engram
    )


def revise(run: Run, clashes: list[Judged]) -> None:
    """Take out what was dismissed, and add the near misses that were confirmed."""
    try:
        opinions = run.shared[Opinions] = Opinions(run)
    except EngramlintError as error:
        run.note(f"{NOTE} is not used: {error}")
        return
    kept, counts = [], Counter[str]()
    for clash in clashes:
        opinion = opinions.get(clash)
        verdict = (
            "acknowledged" if is_acknowledged(run, clash) else opinion.verdict if opinion else UNANSWERED
        )
        counts[verdict] += 1
        if verdict != DISMISSED:
            kept.append(clash)
    clashes[:] = kept + [
        pair
        for pair, opinion in opinions.standing()
        if opinion.verdict == CONFIRMED
        and pair.probability < run.settings["evolve.threshold"]
        and (in_focus(run, pair.first) or in_focus(run, pair.second))
    ]
    if counts[DISMISSED]:
        run.note(dismissal_note(counts[DISMISSED]))
    if counts[UNANSWERED]:
        run.note(
            f"{NOTE} is missing for {plural(counts[UNANSWERED], 'line pair')}; `engramlint scan` asks for it"
        )


def dismissal_note(count: int) -> str:
    return f"{NOTE} dismissed {plural(count, 'line pair')}; `engramlint opinions --dismissed` lists them"


def annotated(run: Run, clash: Judged, finding: Finding) -> Finding | None:
    opinion = run.shared[Opinions].get(clash) if Opinions in run.shared else None
    if not opinion or opinion.verdict != CONFIRMED:
        return None
    near_miss = clash.probability < run.settings["evolve.threshold"]
    return replace(
        finding,
        message=f"{finding.message}; second opinion ({opinion.tension}): {short(opinion.explanation, 300)}",
        data={**finding.data, "second_opinion": {**opinion._asdict(), "near_miss": near_miss}},
    )
