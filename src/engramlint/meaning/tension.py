"""The kind of tension between two lines, which suggests the answer."""

import re
from datetime import date
from typing import Literal, NamedTuple

from engramlint.meaning import lexicon, quantities
from engramlint.meaning.statements import Statement
from engramlint.regex import lazy

Kind = Literal["hard", "temporal", "contextual", "soft"]
KINDS: tuple[Kind, ...] = ("hard", "temporal", "contextual", "soft")

_SWEEPING = lexicon.any_of(
    "never, always, no, none, nobody, nothing, only, all, every\\w*, any\\w*, don'?t, do not, must not, "
    "as a rule, banned, forbidden, nie, niemals, immer, kein\\w*, niemand, nur, alle\\w*, jede\\w*, "
    "grundsätzlich, verboten"
)
_EXCEPTION = lexicon.any_of(
    "(?<!no )(?<!without )exceptions?, except, exempt\\w*, unless, special case, apart from, "
    "(?<!ohne )(?<!keine )ausnahme\\w*, außer, ausgenommen, sonderfall"
)
# A condition, or a clause that picks some cases out of many, with or without its "that".
_RESTRICTION = lazy(
    r"\b(?:if|when|whenever|provided|in case|as long as|wenn|falls|sofern|solange)\b"
    r"|^(?:an? |any |for |eine? |für |bei )?(?:[\w'-]+ ){1,3}(?:that|who|which|whose) "
    r"|^(?:an?|any) (?:[\w'-]+ ){1,2}(?:I|we|you|they)\b"
    r"|^(?:[\w-]+ ){0,3}[\w-]+, (?:die|der|das|den|dem) "
    r"|\b(?:may|is allowed|are allowed|darf|dürfen)\b",
    re.IGNORECASE,
)
_CONTEXTS = tuple(
    tuple(lexicon.any_of(side) for side in family)
    for family in (
        ("production, prod, produktion", "staging", "development, dev, local(?:ly)?, lokal", "ci"),
        ("weekdays?, werktags, unter der woche", "weekends?, wochenende\\w*", "holidays?, feiertag\\w*"),
        ("summer, sommer", "winter"),
        ("at work, in the office, im büro", "at home, zu ?hause"),
        ("windows", "linux", "macos", "android", "ios"),
        ("daytime, by day, tagsüber", "at night, nachts"),
    )
)
_BEGINNING = lexicon.any_of("since, as of, from, starting, seit(?: dem)?, ab(?: dem)?")


class Tension(NamedTuple):
    kind: Kind
    newer: Statement | None = None
    because: str = ""
    """How we know which is newer."""
    is_hint: bool = False
    """Whether only the dates of creation say so, which tell when a thing was noted and not when it began."""
    since: date | None = None


def of_conflict(first: Statement, second: Statement) -> Tension:
    """For two lines that the judge found to clash."""
    starts = first.engram.window[0], second.engram.window[0]
    cues = [(line, cue[0]) for line in (first, second) if (cue := lexicon.CHANGE.search(line.reading))]
    created = _by_creation(first, second)
    if starts[0] != starts[1] and (date.min not in starts or not cues):
        newer = first if starts[0] > starts[1] else second
        return Tension("temporal", newer, f"its window starts later, on {max(starts)}", since=max(starts))
    if len(cues) == 1:
        newer, word = cues[0]
        return Tension("temporal", newer, f'it says "{word.lower()}"', since=_stated_start(newer))
    if cues:
        return created._replace(kind="temporal")
    if _is_exception(first, second) or _is_exception(second, first):
        return created._replace(kind="contextual")
    return created


def of_related(first: Statement, second: Statement) -> Tension:
    """For two lines that are no finding."""
    for family in _CONTEXTS:
        ours, theirs = ({side for side in family if side.search(line.in_context)} for line in (first, second))
        if ours and theirs and ours.isdisjoint(theirs):
            return Tension("contextual")
    return Tension("soft")


def _by_creation(first: Statement, second: Statement) -> Tension:
    one, other = first.engram.recorded_at, second.engram.recorded_at
    if not one or not other or one.date == other.date:
        return Tension("hard")
    newer = first if one.date > other.date else second
    return Tension("hard", newer, f"it was recorded later, on {max(one.date, other.date)}", is_hint=True)


def _is_exception(special: Statement, rule: Statement) -> bool:
    if _EXCEPTION.search(special.in_context):
        return True
    is_sweeping = _SWEEPING.search(rule.reading) and not _RESTRICTION.search(rule.reading)
    return bool(is_sweeping and _RESTRICTION.search(special.reading))


def _stated_start(statement: Statement) -> date | None:
    if statement.engram.valid_from:
        return statement.engram.valid_from.date
    for found in quantities.dates(statement.reading):
        reading = next(iter(found.readings))
        before = statement.reading[: found.start].rstrip()
        is_start = any(cue.end() == len(before) for cue in _BEGINNING.finditer(before))
        if is_start and isinstance(reading, tuple) and reading[0]:
            try:
                return date(*reading)
            except ValueError:
                return None
    return None
