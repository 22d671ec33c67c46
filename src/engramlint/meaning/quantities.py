"""Amounts, times, dates and versions in prose. A model cannot convert them, so code does it first."""

import re
from collections.abc import Iterable, Iterator
from fractions import Fraction
from typing import NamedTuple

from engramlint.archive.dates import MONTHS
from engramlint.meaning.lexicon import WEEK
from engramlint.regex import lazy
from engramlint.units import UNITS, parse_number

_COUNTS = (
    "one a an ein eine einen einem einer",
    "two zwei",
    "three drei",
    "four vier",
    "five fünf",
    "six sechs",
    "seven sieben",
    "eight acht",
    "nine neun",
    "ten zehn",
    "eleven elf",
    "twelve zwölf",
)
_NUMBER_WORDS: dict[str, Fraction] = {
    **{word: Fraction(count) for count, words in enumerate(_COUNTS, 1) for word in words.split()},
    **{
        phrase: Fraction(value)
        for value, phrases in {
            "14": "fourteen, vierzehn",
            "15": "fifteen, fünfzehn",
            "18": "eighteen, achtzehn",
            "20": "twenty, zwanzig",
            "24": "twenty-four, vierundzwanzig",
            "30": "thirty, dreißig",
            "40": "forty, vierzig",
            "45": "forty-five, fünfundvierzig",
            "50": "fifty, fünfzig",
            "60": "sixty, sechzig",
            "90": "ninety, neunzig",
            "100": "a hundred, one hundred, hundert",
            "1/2": "half a, half an, a half, eine halbe, einer halben, ein halbes, einem halben",
            "1/4": "a quarter of an, a quarter of a",
            "3/4": "three quarters of an, three quarters of a",
            "3/2": "one and a half, anderthalb, eineinhalb",
            "5/2": "two and a half, zweieinhalb",
        }.items()
        for phrase in phrases.split(", ")
    },
}


def _choices(words: Iterable[str]) -> str:
    return "|".join(map(re.escape, sorted(words, key=len, reverse=True)))


_MONTH = _choices(MONTHS)
_AMOUNT = lazy(
    rf"(?<![\w.,:/–-])(?:(?P<digits>\d[\d.,]{{0,20}}(?<![.,]))[ -]?|(?P<word>{_choices(_NUMBER_WORDS)})[ -])"
    rf"(?P<unit>{_choices(UNITS)})(?![\w/²³])(?P<half> and a half)?",
    re.IGNORECASE,
)
_CLOCK = lazy(
    r"(?<![\w.:])(?:(?P<hour>\d\d?)(?:[:.](?P<minute>\d\d))? ?(?P<suffix>[ap]\.?m\b|uhr\b)"
    r"|(?P<h>\d\d?):(?P<m>\d\d)(?![\d:]))",
    re.IGNORECASE,
)
_DATE = lazy(
    rf"""\b(?: (?P<y1>\d{{4}})-(?P<m1>\d\d)-(?P<d1>\d\d)
    | (?P<d2>\d\d?)\.(?P<m2>\d\d?)\.(?P<y2>\d{{4}})
    | (?P<d3>\d\d?)(?:st|nd|rd|th|\.)?[ ](?:of[ ])?(?P<m3>{_MONTH})(?:,?[ ](?P<y3>\d{{4}}))?
    | (?P<m4>{_MONTH})[ ](?P<d4>\d\d?)(?:st|nd|rd|th)?(?:,?[ ](?P<y4>\d{{4}}))? )\b""",
    re.IGNORECASE | re.VERBOSE,
)
_VERSION = lazy(
    r"(?<![\w.])(?:v(\d{1,6}(?:\.\d{1,6}){0,3})|(\d{1,6}(?:\.\d{1,6}){1,3}))(?![\w]|\.\d)", re.IGNORECASE
)
_WEEKDAYS = {name: number for number, day in enumerate(WEEK.split()) for name in day.split(",")}
_WEEKDAY_SPAN = lazy(
    rf"\b(?:on|am) (?:a )?(?P<start>{_choices(_WEEKDAYS)})s?\b,? [^.;]{{8,80}}? "
    rf"(?P<by>by|bis) (?P<end>{_choices(_WEEKDAYS)})\b",
    re.IGNORECASE | re.ASCII,
)


class Quantity(NamedTuple):
    start: int
    end: int
    kind: str
    """A dimension of units, or `clock`, `date` or `version`."""
    readings: frozenset[object]
    unit: str = ""


def quantities(text: str) -> list[Quantity]:
    found: list[Quantity] = []
    for quantity in (*dates(text), *_clocks(text), *_amounts(text), *_versions(text)):
        if not any(quantity.start < other.end and other.start < quantity.end for other in found):
            found.append(quantity)
    return sorted(found, key=lambda quantity: quantity.start)


def dates(text: str) -> Iterator[Quantity]:
    """A reading is (year or None, month, day)."""
    for match in _DATE.finditer(text):
        fields = {name[0]: value.lower() for name, value in match.groupdict().items() if value}
        month = MONTHS.get(fields["m"]) or (int(fields["m"]) if fields["m"].isdigit() else 0)
        reading = (int(fields["y"]) if "y" in fields else None, month, int(fields["d"]))
        yield Quantity(*match.span(), "date", frozenset([reading]))


def _clocks(text: str) -> Iterator[Quantity]:
    for match in _CLOCK.finditer(text):
        hour, minute = int(match["hour"] or match["h"]), int(match["minute"] or match["m"] or 0)
        half = (match["suffix"] or "u")[0].lower()
        hour = hour if half == "u" else hour % 12 + 12 * (half == "p")
        yield Quantity(*match.span(), "clock", frozenset([hour * 60 + minute]))


def _amounts(text: str) -> Iterator[Quantity]:
    for match in _AMOUNT.finditer(text):
        unit, word = match["unit"].lower(), (match["word"] or "").lower()
        if unit not in UNITS or (word and (word not in _NUMBER_WORDS or len(unit) < 3)):
            continue
        # "Twice a week" is a rate, and "a second copy" no duration.
        is_rate = re.search(
            r"(?:once|twice|times|\d\S*(?: \w+)?) $", text[max(0, match.start() - 20) : match.start()]
        )
        if word in ("a", "an") and (is_rate or unit == "second"):
            continue
        dimension, factor = UNITS[unit]
        numbers = {_NUMBER_WORDS[word]} if word else parse_number(match["digits"])
        extra = Fraction(1, 2) if match["half"] else 0
        if numbers:
            yield Quantity(
                *match.span(), dimension, frozenset((n + extra) * factor for n in numbers), match["unit"]
            )


def _versions(text: str) -> Iterator[Quantity]:
    for match in _VERSION.finditer(text):
        reading = re.sub(r"(?:\.0)+$", "", match[1] or match[2])
        yield Quantity(*match.span(), "version", frozenset([reading]))


def harmonise(first: str, second: str) -> tuple[str, str]:
    """The two texts with equal values spelt alike, and unequal amounts in one unit."""
    first, second = _span_as_days(first, second), _span_as_days(second, first)
    ours, theirs = quantities(first), quantities(second)
    first_edits: list[tuple[Quantity, str]] = []
    second_edits: list[tuple[Quantity, str]] = []
    for other in theirs:
        same_kind = [quantity for quantity in ours if quantity.kind == other.kind]
        equal = next((quantity for quantity in same_kind if quantity.readings & other.readings), None)
        if equal:
            second_edits.append((other, first[equal.start : equal.end]))
        elif other.unit and len(same_kind) == 1 == sum(quantity.kind == other.kind for quantity in theirs):
            small, large = sorted((same_kind[0], other), key=lambda quantity: UNITS[quantity.unit.lower()][1])
            if converted := _in_unit(large, small.unit):
                (second_edits if large is other else first_edits).append((large, converted))
    return _replace(first, first_edits), _replace(second, second_edits)


def _span_as_days(text: str, other: str) -> str:
    """Against a duration, "on Tuesday … by Thursday" is a lead time of two days."""
    span = _WEEKDAY_SPAN.search(text)
    if not span or not any(amount.kind == UNITS["days"][0] for amount in _amounts(other)):
        return text
    days = (_WEEKDAYS[span["end"].lower()] - _WEEKDAYS[span["start"].lower()]) % 7
    if days < 2:
        return text
    within = f"innerhalb von {days} Tagen" if span["by"].lower() == "bis" else f"within {days} days"
    return text[: span.start("by")] + within + text[span.end() :]


def _in_unit(quantity: Quantity, unit: str) -> str:
    factor = UNITS[unit.lower()][1]
    reading = next(iter(quantity.readings))
    if (
        len(quantity.readings) > 1
        or factor == UNITS[quantity.unit.lower()][1]
        or not isinstance(reading, Fraction)
    ):
        return ""
    amount = reading / factor
    return f"{amount} {unit}" if amount.denominator == 1 and amount < 10_000 else ""


def _replace(text: str, edits: list[tuple[Quantity, str]]) -> str:
    for quantity, spelling in reversed(edits):
        text = text[: quantity.start] + spelling + text[quantity.end :]
    return text
