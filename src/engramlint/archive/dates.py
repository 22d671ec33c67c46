"""Dates as people type them."""

import re
from datetime import UTC, date, datetime

from engramlint.archive.text import composed
from engramlint.regex import lazy

_MONTH_NAMES = (
    "january jan januar jänner",
    "february feb februar",
    "march mar märz mär mrz maerz",
    "april apr",
    "may mai",
    "june jun juni",
    "july jul juli",
    "august aug",
    "september sep sept",
    "october oct oktober okt",
    "november nov",
    "december dec dezember dez",
)
MONTHS = {name: number for number, names in enumerate(_MONTH_NAMES, 1) for name in names.split()}

_ISO = lazy(r"(\d{4})-(\d\d)-(\d\d)", re.ASCII)
_INSTANT = lazy(r"(\d{4}-\d\d-\d\d)[Tt ](\d\d:\d\d):(\d\d)(\.\d+)?([Zz]|[+-]\d\d:\d\d)", re.ASCII)
_TIME = lazy(
    r"""
    (?: (?<=\d)t | ,? [ ]+ (?: at[ ] | um[ ] )? )
    (?: \d{1,2} : \d\d (?: :\d\d (?: [.,]\d+ )? )? | (?<=t) \d{2,6} )
    (?: [ ]* (?: [ap]\.?m\.? | uhr ) )?
    (?: [ ]* [a-z]{1,4}\b )? (?: [ ]* [+-][\d:]{1,5} )? (?: [ ]* [(\[] .* )?    # the zone
    """,
    re.VERBOSE,
)
_WEEKDAY = lazy(r"(?:mo|tue|wed|thu|fr|sa|sun|di|mi|do|so)[a-z]*\.?,? +(?:den )?")
_FIELDS = lazy(r"(\d+)(?:st|nd|rd|th)?|([^\W\d_]+)")
_DASHES = str.maketrans("‐‑–—−", "-----")


def parse_iso_date(text: str) -> date:
    match = _ISO.fullmatch(text)
    if not match:
        raise ValueError("is not a date of the form YYYY-MM-DD")
    return _calendar_day(*map(int, match.groups()))


def parse_instant(text: str) -> datetime | None:
    """RFC 3339, which also has a leap second."""
    match = _INSTANT.fullmatch(text)
    if not match:
        return None
    day, minute, second, fraction, offset = match.groups("")
    try:
        return datetime.fromisoformat(
            f"{day}T{minute}:{second.replace('60', '59')}{fraction}{offset.upper()}"
        )
    except ValueError:
        return None


def parse_date(text: str, *, period_end: bool = False) -> date:
    """The day meant, in the writer's own time zone. A bare month or year gives its first or last day.

    Raises `ValueError` with words that complete a sentence about the text.
    """
    cleaned = _TIME.sub("", composed(text[:100]).strip(" \t[]<>*`“”„‘’'\"").lower().translate(_DASHES))
    if weekday := _WEEKDAY.match(cleaned):
        cleaned = cleaned[weekday.end() :]
    fields = _FIELDS.findall(cleaned)
    numbers = [number for number, _ in fields if number]
    words = [word for _, word in fields if word and word != "of"]
    if len(words) == 1 and words[0] in MONTHS:
        return _with_month_name(MONTHS[words[0]], numbers, period_end)
    widths = [len(number) for number in numbers]
    if not words and widths:
        if widths in ([10], [13]) and cleaned.isdigit() and cleaned[0] == "1":
            # Seconds or milliseconds since 1970, as Dendron writes them.
            return datetime.fromtimestamp(int(cleaned[:10]), UTC).date()
        if widths == [8]:
            return _calendar_day(int(numbers[0][:4]), int(numbers[0][4:6]), int(numbers[0][6:]))
        if widths[0] == 4 and len(widths) <= 3 and max(widths[1:], default=0) <= 2:
            return _period(period_end, *map(int, numbers))
        if (
            len(widths) == 3
            and max(widths[:2]) <= 2
            and (widths[2] == 4 or (widths[2] == 2 and "." in cleaned))
        ):
            return _year_last(int(numbers[0]), int(numbers[1]), _year(numbers[2]), dotted="." in cleaned)
        if len(widths) == 2 and widths[0] <= 2 and widths[1] == 4:
            return _period(period_end, int(numbers[1]), int(numbers[0]))
    raise ValueError("is not a date; write YYYY-MM-DD")


def _with_month_name(month: int, numbers: list[str], period_end: bool) -> date:
    if len(numbers) == 1 and len(numbers[0]) == 4:
        return _period(period_end, int(numbers[0]), month)
    if len(numbers) == 2:
        day, year = reversed(numbers) if len(numbers[0]) == 4 else numbers
        if len(day) <= 2 and len(year) in (2, 4):
            return _calendar_day(_year(year), month, int(day))
    raise ValueError("is not a whole date; write YYYY-MM-DD")


def _year(digits: str) -> int:
    return int(digits) + (0 if len(digits) == 4 else 2000 if int(digits) < 69 else 1900)


def _year_last(first: int, second: int, year: int, *, dotted: bool) -> date:
    if dotted or first > 12 or first == second:
        return _calendar_day(year, second, first)
    if second > 12:
        return _calendar_day(year, first, second)
    readings = _calendar_day(year, second, first), _calendar_day(year, first, second)
    raise ValueError("can mean " + " or ".join(f"{day} ({day.day} {day:%B})" for day in readings))


def _period(end: bool, year: int, month: int | None = None, day: int | None = None) -> date:
    if month is None:
        month = 12 if end else 1
    if day is None:
        import calendar

        day = calendar.monthrange(year, month)[1] if end and 1 <= month <= 12 else 1
    return _calendar_day(year, month, day)


def _calendar_day(year: int, month: int, day: int) -> date:
    try:
        return date(year, month, day)
    except (ValueError, OverflowError):
        raise ValueError("is not a day of the calendar") from None
