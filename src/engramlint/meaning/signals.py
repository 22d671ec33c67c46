"""What code can tell about two lines without a language model: clashing values, negation, time, subjects."""

import re
from functools import lru_cache
from typing import NamedTuple

from engramlint.archive.dates import MONTHS
from engramlint.meaning import lexicon, quantities, wording

_STEM_LENGTH = 5
_SUBJECT_WORDS = 2
_NEGATED_WORDS = 3
# On each line, two groups of words that are opposites.
_OPPOSITES = """
    always,immer never,nie,niemals
    allow,allowed,permitted,may,erlaubt,darf,dürfen forbidden,banned,verboten
    required,mandatory,must,pflicht,muss,müssen optional,voluntary,freiwillig
    enabled,enable,on disabled,disable,off
    open,opens,geöffnet,offen closed,shut,geschlossen
    before,vor after,nach
    first,zuerst last,zuletzt
    include,includes,included,inklusive exclude,excludes,excluded,extra
    public,öffentlich private,privat
    automatic,automatically,automatisch manual,manually,hand,manuell
    free,kostenlos,gratis costs,paid,fee,kostet
    keep,keeps,kept,stays,behalten,bleibt delete,deleted,remove,removed,gelöscht
    true,yes false
    accept,accepts,accepted reject,rejects,rejected,refused
    like,likes,love,loves,prefer,mag,liebe hate,hates,avoid,hasse
    synchronous,synchronously,sync asynchronous,asynchronously,async
    local,locally,lokal remote,remotely,cloud
    morning,mornings,morgens evening,evenings,night,abends,nachts
    inside,indoors,drinnen outside,outdoors,draußen
    increase,higher,more,mehr decrease,lower,less,fewer,weniger
    shared,same,gemeinsam separate,own,getrennt
    ascending,oldest descending,newest
    left,links right,rechts
    blocks,blocking,fails warns,warning,advisory
"""
_POLES = {
    word: (axis, pole)
    for axis, pair in enumerate(_OPPOSITES.strip().splitlines())
    for pole, side in enumerate(pair.split())
    for word in side.split(",")
}
# Words of which a claim usually takes one. Each group is one value in both languages.
_CHOICES = {
    "weekday": lexicon.WEEK,
    "rate": "hourly,stündlich daily,nightly,täglich weekly,wöchentlich fortnightly monthly,monatlich "
    "quarterly,vierteljährlich yearly,annual,annually,jährlich",
    "number": "two,twice,zwei,zweimal,2 three,drei,3 four,vier,4 five,fünf,5 six,sechs,6 seven,sieben,7 "
    "eight,acht,8 nine,neun,9 ten,zehn,10 twelve,zwölf,12 twenty,zwanzig,20 "
    "thirty,dreißig,30 one,once,single,1",
}
_VALUES = {
    word: (kind, group.split(",")[-1])
    for kind, groups in _CHOICES.items()
    for group in groups.split()
    for word in group.split(",")
} | {name: ("month", str(number)) for name, number in MONTHS.items() if len(name) > 3}
_NAME = re.compile(r"(?<=[a-z,] )[A-Z]\w+|`[^`]+`")


class Line(NamedTuple):
    terms: tuple[str, ...]
    """The stems of its telling words, in order, without values and cues."""
    title: frozenset[str]
    negated: frozenset[str]
    values: frozenset[tuple[str, object]]
    poles: frozenset[tuple[int, int]]
    names: frozenset[str]
    negations: int
    tells_change: bool
    is_exclusive: bool
    is_past: bool

    @property
    def everything(self) -> frozenset[str]:
        return self.title.union(self.terms)


def _terms(text: str) -> tuple[str, ...]:
    for cue in (lexicon.NEGATION, lexicon.CHANGE, lexicon.EXCLUSIVE):
        text = cue.sub(" ", text)
    return tuple(
        word.removesuffix("s")[:_STEM_LENGTH]
        for word in wording.words(text)
        if word not in lexicon.UNTELLING and word not in _VALUES and not word[0].isdigit()
    )


@lru_cache(maxsize=16384)
def read_line(context: str, text: str) -> Line:
    values: set[tuple[str, object]] = set()
    rest = text
    for quantity in reversed(quantities.quantities(text)):
        values.update((quantity.kind, reading) for reading in quantity.readings)
        rest = f"{rest[: quantity.start]} {rest[quantity.end :]}"
    words = wording.words(rest)
    for word in words:
        if value := _VALUES.get(word) or _VALUES.get(word.removesuffix("s")):
            values.add(value)
        elif word.isdigit():
            values.add(("number", word))
    negations = list(lexicon.NEGATION.finditer(rest))
    return Line(
        terms=_terms(rest),
        title=frozenset(() if context == wording.NEUTRAL_TITLE else _terms(context)),
        negated=frozenset(term for cue in negations for term in _terms(rest[cue.end() :])[:_NEGATED_WORDS]),
        values=frozenset(values),
        poles=frozenset(_POLES[word] for word in words if word in _POLES),
        names=frozenset(name.lower() for name in _NAME.findall(rest)),
        negations=len(negations),
        tells_change=bool(lexicon.CHANGE.search(text)),
        is_exclusive=bool(lexicon.EXCLUSIVE.search(text)),
        is_past=bool(lexicon.PLAIN_PAST.search(text)),
    )


def clashes(first: Line, second: Line) -> dict[str, bool]:
    """Signs of a conflict. Without one, likeness and changed words prove nothing."""
    ours, theirs = first.values - second.values, second.values - first.values
    poles = first.poles - second.poles, second.poles - first.poles
    return {
        "value": not {kind for kind, _ in ours}.isdisjoint(kind for kind, _ in theirs),
        "negation": bool(first.negations) != bool(second.negations),
        "opposite": any((axis, 1 - pole) in poles[1] for axis, pole in poles[0]),
        "change": first.tells_change != second.tells_change,
    }


def features(first: Line, second: Line) -> list[float]:
    """How far the lines speak of one thing. The order of the two does not matter."""
    sides = _one_way(first, second), _one_way(second, first)
    return [
        float(bool(first.values & second.values)),
        float(bool(first.poles & second.poles)),
        wording.overlap(frozenset(first.terms), frozenset(second.terms)),
        wording.overlap(first.title, second.title),
        wording.overlap(first.everything, second.everything),
        wording.overlap(first.names, second.names),
        *map(min, *sides),
        *map(max, *sides),
    ]


def _one_way(line: Line, other: Line) -> list[float]:
    known = other.everything

    def unknown_share(terms: frozenset[str]) -> float:
        return len(terms - known) / (len(terms) or 1)

    terms = frozenset(line.terms)
    return [
        unknown_share(terms),
        unknown_share(line.title),
        unknown_share(frozenset(line.terms[:_SUBJECT_WORDS])),
        unknown_share(frozenset(line.terms[-_SUBJECT_WORDS:])),
        min(len(terms - known), 8) / 8,
        min(len((terms & line.title) - known), 2) / 2,
        min(len(terms), 16) / 16,
        min(len(line.names - other.names), 2) / 2,
        min(len(line.values - other.values), 2) / 2,
        len(line.negated.intersection(other.terms) - other.negated) / (len(line.negated) or 1),
        min(line.negations, 2) / 2,
        float(bool(line.title)),
        float(line.tells_change),
        float(line.is_exclusive),
        float(line.is_past),
    ]
