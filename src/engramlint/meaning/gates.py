"""Pairs that cannot conflict, whatever a model says."""

import re
from collections import defaultdict
from collections.abc import Sequence

from engramlint.archive.archive import Archive
from engramlint.archive.engram import Engram
from engramlint.archive.parts import PARTLY, SUPERSEDED_BY, SUPERSEDES
from engramlint.meaning import lexicon, quantities, wording
from engramlint.meaning.statements import Statement
from engramlint.regex import lazy

_SUPERSESSIONS = frozenset({SUPERSEDES, SUPERSEDED_BY, PARTLY + SUPERSEDES, PARTLY + SUPERSEDED_BY})
_NUMBERED_THING = (
    "pr|pull request|issue|ticket|bug|invoice|order|contract|room|flat|apartment|unit|building|floor|bed|"
    "plot|hive|server|host|node|rack|printer|machine|pump|line|route|gate|lane|track|team|table|shelf|"
    "locker|van|truck|step|phase|stage|tier|level|sprint|milestone|task|chapter|article|section|rechnung|"
    "auftrag|bestellung|vertrag|raum|zimmer|wohnung|halle|beet|drucker|maschine|linie|gleis|schritt|stufe"
)
_IDENTIFIER = lazy(
    rf"\b(?P<family>{_NUMBERED_THING})[ -]?(?:no\.? |nr\.? )?#?(?P<value>[a-z]?-?\d[\w.-]*(?<![.-])|"
    r"(?<= )(?-i:[A-Z])\b)"
    r"|\b(?P<host>[a-z]{2,})-?(?P<number>0\d+)\b"
    r"|(?-i:\b(?P<verb>GET|POST|PUT|PATCH|DELETE) )(?P<route>/[^\s`]*)",
    re.IGNORECASE,
)
_LEADING = lazy(r"\W*(?:(?:the|in|for|on|at|der|die|das|im|für) )?\W*", re.IGNORECASE)
_MANY_VALUED = lexicon.any_of(
    "created, wrote, authored, founded, invented, designed, built, painted, visited, attended, met, "
    "contributed to, worked on, likes?, loves?, enjoys?, speaks?, knows?, collects?, supports?, includes?, "
    "mag, liebt, liebe, spricht, spreche, kennt, kenne, sammelt, sammle, besuchte, schrieb, gründete, "
    "erstellte, unterstützt"
)
_HAPPENS_ONCE = lexicon.any_of(
    "born, died, founded, married, signed, built, opened, closed, launched, released, published, adopted, "
    "enacted, entered, bought, started, joined, began, ended, graduated, first, last, due, deadline, "
    "scheduled, planned, geboren, gestorben, gegründet, geheiratet, unterschrieben, gebaut, eröffnet, "
    "gekauft, zuletzt, geplant"
)
_PRESENT = lexicon.any_of("is, are, will, must, should, ist, sind, wird, werden, muss, soll")


class EngramGate:
    """Which two engrams of one domain may be compared."""

    def __init__(self, archive: Archive, engrams: Sequence[Engram]) -> None:
        self.joined: dict[Engram, set[Engram]] = defaultdict(set)
        for engram in engrams:
            if any(link.relation in _SUPERSESSIONS for link in engram.links):
                for edge in archive.outbound(engram):
                    if edge.target and edge.link.relation in _SUPERSESSIONS:
                        self.joined[engram].add(edge.target)
                        self.joined[edge.target].add(engram)

    def passes(self, first: Engram, second: Engram) -> bool:
        overlap = first.window[0] <= second.window[1] and second.window[0] <= first.window[1]
        return first is not second and overlap and second not in self.joined.get(first, ())


def cannot_conflict(first: Statement, second: Statement) -> str:
    """Why two lines are no conflict; empty if the judge must read them."""
    one, other = quantities.harmonise(first.reading, second.reading)
    if _spelling(one) == _spelling(other):
        return "they say the same"
    if _identifiers_differ(first, second):
        return "they are about differently numbered things"
    if lexicon.CHANGE.search(one) or lexicon.CHANGE.search(other):
        return ""
    if _are_separate_events(first, second):
        return "they report events of different days"
    if _are_further_values(one, other):
        return "they are two values of a relation that takes many"
    return ""


def _spelling(text: str) -> str:
    """Signs and operators can turn a claim around, so only case and the final stop are dropped."""
    return text.lower().rstrip(" .!")


def _subject_identifiers(statement: Statement) -> dict[str, set[str]]:
    """Those in the title, or that open the line. Later in a line, "room 12" is a value and may well clash."""
    lead = _LEADING.match(statement.reading)
    opening = _IDENTIFIER.match(statement.reading, lead.end() if lead else 0)
    # "Room 12 is the meeting room" gives a value too, only first.
    if opening and re.match(
        r"\W* (?:is|ist) (?:the|our|my|der|die|das|unser\w*|mein\w*) ", statement.reading[opening.end() :]
    ):
        opening = None
    found: dict[str, set[str]] = defaultdict(set)
    for match in (*_IDENTIFIER.finditer(statement.context), *([opening] if opening else ())):
        family = match["family"] or match["host"] or "route"
        value = match["value"] or match["number"] or f"{match['verb']} {match['route']}"
        found[family.lower()].add(value.lower())
    return found


def _identifiers_differ(first: Statement, second: Statement) -> bool:
    ours, theirs = _subject_identifiers(first), _subject_identifiers(second)
    for family in ours.keys() & theirs.keys():
        mentioned = ours[family] & second.words or theirs[family] & first.words
        if ours[family].isdisjoint(theirs[family]) and not (mentioned and _names_two(first, second, family)):
            return True
    return False


def _names_two(first: Statement, second: Statement, family: str) -> bool:
    """Whether a line goes on to speak of the other's thing as well."""
    return any(statement.in_context.lower().count(family) > 1 for statement in (first, second))


def _are_separate_events(first: Statement, second: Statement) -> bool:
    days = []
    for statement in (first, second):
        text = statement.reading
        if not lexicon.PAST.search(text) or _PRESENT.search(text):
            return False
        found = list(quantities.dates(text)) or list(quantities.dates(statement.engram.title))
        days.append({reading for day in found for reading in day.readings})
    once = [{word.lower() for word in _HAPPENS_ONCE.findall(line.reading)} for line in (first, second)]
    return all(days) and days[0].isdisjoint(days[1]) and once[0].isdisjoint(once[1])


def _are_further_values(one: str, other: str) -> bool:
    verbs = _MANY_VALUED.search(one), _MANY_VALUED.search(other)
    if not (verbs[0] and verbs[1]) or one[: verbs[0].end()].lower() != other[: verbs[1].end()].lower():
        return False
    if any(cue.search(text) for cue in (lexicon.NEGATION, lexicon.EXCLUSIVE) for text in (one, other)):
        return False
    objects = wording.words(one[verbs[0].end() :]), wording.words(other[verbs[1].end() :])
    # "Built in 1990", "created by Ida" and "supports 4 users" give an attribute, which has one value.
    attribute = {
        "in",
        "on",
        "by",
        "at",
        "with",
        "from",
        "up",
        "most",
        "best",
        "am",
        "von",
        "bis",
        "the",
        "my",
        "his",
        "her",
    }
    if any(
        not words or words[0] in attribute or any(word[0].isdigit() for word in words) for words in objects
    ):
        return False
    return (frozenset(objects[0]) - lexicon.STOP_WORDS).isdisjoint(objects[1])
