"""Reading a whole value: as a number, a quantity, a date, a version, a truth value or a name."""

import re
from collections.abc import Hashable, Sequence
from datetime import date
from fractions import Fraction
from typing import NamedTuple

from engramlint.archive.dates import parse_date
from engramlint.archive.engram import Engram
from engramlint.archive.text import fold
from engramlint.claims.model import word_set
from engramlint.claims.names import Vocabulary, bare, identity
from engramlint.units import UNITS, parse_number

Operand = Fraction | date | tuple[int, ...] | bool | str

_MAX_NUMBER_LENGTH = 100
_TRUTH = {"true": True, "yes": True, "ja": True, "false": False, "no": False, "nein": False}
_SCALES = {
    name: 10**power
    for power, names in {
        3: "k thousand tsd tausend",
        6: "m mn mio million millions millionen",
        9: "b bn mrd billion billions milliarde milliarden",
        12: "tn trillion",
    }.items()
    for name in names.split()
}
_QUANTITY = re.compile(
    r"(?P<sign>[-−+]?)(?:(?P<before>[$€£¥]|usd|eur|gbp|chf) ?)?"
    r"(?P<number>-?(?:\d(?:[\d.,'_]|[ ](?=\d{3}))*+|\.\d+)(?:e[-+]?\d{1,2}(?!\d))?) ?(?P<after>(?:\D.*)?)"
)
_VERSION = re.compile(r"(v|version )?(\d{1,9}(?:\.\d{1,9}){0,5})")
_LIKELY_VERSION = re.compile(r"\d{1,2}\.[12]0")
_TIME = re.compile(r"(?<!\d)(\d{1,2}):(\d\d)(?::00(?![.\d]))?(.*)")
_WORD = re.compile(r"[A-Z]?[a-zäöüß]+|[A-Z]+")
_VERSION_WORDS = frozenset(["version", "versions", "ver", "release", "revision", "firmware", "semver"])
_AMOUNT_WORDS = word_set(
    "price, cost, costs, fee, rate, ratio, margin, amount, total, revenue, budget, salary, factor, share, "
    "score, weight, height, length, width, size, preis, kosten, gebühr, betrag, faktor, anteil, gewicht"
)


class Meaning(NamedTuple):
    operand: Operand
    """What a constraint sees."""
    readings: tuple[Hashable, ...]
    """What it can mean; `1.000` has two."""
    looser: tuple[Hashable, ...] = ()
    """The readings of less exact values that agree with it: `40` for `40%`, the year for a day."""


class Values:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary

    def read(self, text: str, relation: str, engram: Engram | None = None) -> Meaning:
        name = self._vocabulary.name(text, engram)
        for candidate in (fold(bare(text)), fold(name)):
            if meaning := _typed(candidate, relation):
                return meaning
        return Meaning(name, (identity(name),))


def group(meanings: Sequence[Meaning]) -> list[int]:
    """A number for each value, which those that agree share.

    Exact values found the groups and loose ones join them, so `5` cannot tie `5 km` to `5 m`.
    """
    numbers = [0] * len(meanings)
    groups: dict[Hashable, int] = {}
    for index in sorted(
        range(len(meanings)), key=lambda i: (-len(meanings[i].looser), len(meanings[i].readings))
    ):
        _, readings, looser = meanings[index]
        numbers[index] = next((groups[reading] for reading in readings if reading in groups), index)
        for reading in (*readings, *looser) if numbers[index] == index else ():
            groups.setdefault(reading, index)
    return numbers


def _typed(text: str, relation: str) -> Meaning | None:
    if text in _TRUTH:
        return Meaning(_TRUTH[text], (("truth", _TRUTH[text]),))
    if len(text) > _MAX_NUMBER_LENGTH or not any(map(str.isdigit, text)):
        return None
    words = {word.lower() for word in _WORD.findall(relation)}
    version = _VERSION.fullmatch(text)
    if version and (version[1] or words & _VERSION_WORDS):
        return _version(version[2])
    meaning = _date(text) or _quantity(text)
    if not version or not meaning:
        return meaning or (_version(version[2]) if version else None)
    as_version = _version(version[2]).readings
    # Few would write a number as 1.10, unless it is an amount.
    if _LIKELY_VERSION.fullmatch(text) and not words & _AMOUNT_WORDS:
        return meaning._replace(readings=as_version)
    is_plain_number = isinstance(meaning.operand, Fraction) and not re.search(r"\.0\d", text)
    return meaning._replace(readings=meaning.readings + as_version) if is_plain_number else meaning


def _version(text: str) -> Meaning:
    parts = [int(part) for part in text.split(".")]
    while len(parts) > 1 and not parts[-1]:
        parts.pop()
    return Meaning(tuple(parts), (("version", *parts),))


def _date(text: str) -> Meaning | None:
    # `2026.5` is a number, and `1.2.24` a version.
    if not re.search(r"(?<!\d)\d{4}(?!\d)", text) or re.fullmatch(r"-?\d+(?:[.,]\d+)?(?: ?\D+)?", text):
        return None
    try:
        first, last = parse_date(text), parse_date(text, period_end=True)
    except ValueError:
        return None
    year, month, day = ("number", Fraction(first.year)), ("month", first.year, first.month), ("day", first)
    if first != last:
        return Meaning(first, (month,), (year,)) if first.month == last.month else None
    if time := _TIME.search(text):
        return Meaning(first, ((*day, int(time[1]), time[2], time[3].strip()),), (day, month, year))
    return Meaning(first, (day,), (month, year))


def _quantity(text: str) -> Meaning | None:
    match = _QUANTITY.fullmatch(text)
    numbers = _numbers(match["number"]) if match else []
    if not match or not numbers:
        return None
    sign = -1 if match["sign"] in ("-", "−") else 1
    amounts = [
        (sign * number * scale, unit)
        for scale, unit in _scales_and_units(match["before"] or "", match["after"])
        for number in numbers
    ]
    readings: list[Hashable] = []
    looser: list[Hashable] = []
    operands = []
    for amount, unit in amounts:
        # An unknown unit is a dimension of its own: `40 seats` and `40.0 seat` agree.
        dimension, factor = UNITS.get(unit, (unit.removesuffix("s") or "number", Fraction(1)))
        is_percent = dimension == UNITS["%"][0]
        readings.append((dimension, amount * factor))
        operands.append(amount * factor / (UNITS["%"][1] if is_percent else 1))
        looser += [("number", amount)] * bool(unit) + [("number", amount / 100)] * is_percent
    return Meaning(operands[0], tuple(readings), tuple(looser))


def _numbers(text: str) -> list[Fraction]:
    """Every reading, the English one first."""
    return sorted(parse_number(text), key=abs, reverse="." not in text)


def _scales_and_units(before: str, after: str) -> list[tuple[int, str]]:
    """`5m` can be metres or millions; `$5m` cannot."""
    word, _, rest = after.partition(" ")
    scale = _SCALES.get(word.rstrip("."))
    whole = (1, f"{before} {after}".strip())
    if scale is None:
        return [whole]
    scaled = (scale, f"{before} {rest}".strip())
    return [whole, scaled] if not before and after in UNITS else [scaled]
