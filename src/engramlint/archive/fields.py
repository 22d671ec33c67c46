"""The meaning of frontmatter keys under a profile."""

import math
from collections.abc import Iterator
from datetime import date, datetime
from functools import lru_cache
from typing import Any

from engramlint.archive.acknowledgments import read_acknowledgments
from engramlint.archive.dates import parse_date, parse_instant, parse_iso_date
from engramlint.archive.parts import DateField, Problem, Status
from engramlint.archive.profiles import Profile
from engramlint.archive.status import classify_status
from engramlint.archive.text import composed, key_form
from engramlint.archive.values import Value
from engramlint.regex import lazy

_OPEN_ENDED = frozenset(
    {"", "never", "none", "n/a", "na", "no", "false", "tbd", "tba", "unknown", "open", "ongoing", "present"}
    | {"indefinite", "indefinitely", "permanent", "forever", "unlimited", "open-ended", "current", "null"}
    | {"nie", "offen", "unbefristet", "unbekannt", "keine", "bis auf weiteres", "yyyy-mm-dd"}
)
# Under these keys people also put a name or a yes.
_NOT_ONLY_DATES = frozenset({"reviewby", "expires"})
_TAG_SEPARATOR = lazy(r",|(?<!\s)\s++(?=#)")
_DIGIT = lazy(r"\d")


@lru_cache(maxsize=1024)
def _spellings(meaning: str, profile: Profile) -> tuple[str, ...]:
    names = profile.keys.get(meaning, (meaning,))
    return tuple(names if profile.strict else dict.fromkeys(map(key_form, names)))


class Fields:
    """Reads typed fields, and collects a problem for each that is malformed."""

    def __init__(self, values: dict[str, Value], profile: Profile) -> None:
        self.values = values
        self.profile = profile
        self.problems: list[Problem] = []
        self._strict = profile.strict
        self._labelled: set[str] = set()
        self._by_form = {
            key if self._strict else key_form(key): (key, value)
            for key, value in reversed(values.items())
            if value.data not in (None, "", ())
        }

    def add_labels(self, labels: dict[str, Value]) -> None:
        """Fields that are written in the body. The frontmatter's come first."""
        for key, value in labels.items():
            if (form := key_form(key)) not in self._by_form:
                self._by_form[form] = (key, value)
                self._labelled.add(key)

    def read(self) -> dict[str, Any]:
        """The fields of an `Engram` that have a value here."""
        if not self._by_form:
            return {}
        if self._strict:
            self._day("source_date")
        acknowledgments, faults = (
            read_acknowledgments(found[1]) if (found := self.find("evolve_ack")) else ((), [])
        )
        self.problems += faults
        read = {
            "title": self._text("title"),
            "permalink": self._text("permalink"),
            "status": self.status(),
            "type": self._text("type"),
            "description": self._text("description"),
            "aliases": (*self._aliases(), *filter(None, (self._scalar(v) for _, v in self._all("id")))),
            "tags": tuple(self._tags()),
            "salience": self._salience(),
            "author": self._author(),
            "recorded_at": self._day("recorded_at"),
            "valid_from": self._day("valid_from"),
            "valid_to": self._day("valid_to"),
            "stale_after": self._day("stale_after"),
            "verified": self._verified(),
            "acknowledgments": acknowledgments,
        }
        return {name: value for name, value in read.items() if value}

    def find(self, meaning: str) -> tuple[str, Value] | None:
        """The first of the keys with this meaning that has a value."""
        for form in _spellings(meaning, self.profile):
            if form in self._by_form:
                return self._by_form[form]
        return None

    def _all(self, meaning: str) -> list[tuple[str, Value]]:
        spellings, by_form = _spellings(meaning, self.profile), self._by_form
        if by_form.keys().isdisjoint(spellings):
            return []
        return [by_form[form] for form in spellings if form in by_form]

    def _text(self, meaning: str) -> str:
        found = self.find(meaning)
        return self._scalar(found[1]) if found else ""

    def _scalar(self, value: Value) -> str:
        if self._strict:
            return value.text
        # Property editors store a single choice as a list of one.
        while isinstance(value.data, tuple) and len(value.data) == 1:
            value = value.data[0]
        return composed(value.text)

    def _aliases(self) -> Iterator[str]:
        for _, value in self._all("aliases"):
            names = value.text.split(",") if value.text else map(self._scalar, value.items)
            yield from filter(
                None, (composed(name).strip().removeprefix("[[").removesuffix("]]") for name in names)
            )

    def _tags(self) -> Iterator[str]:
        found = self.find("tags")
        for item in found[1].items if found else ():
            if not self._strict:
                yield from filter(
                    None, (tag.strip(" #[]") for tag in _TAG_SEPARATOR.split(self._scalar(item)))
                )
            elif found:
                yield from filter(
                    None, map(str.strip, item.text.split(",") if item is found[1] else [item.text])
                )

    def status(self) -> Status | None:
        found = self.find("status")
        if not found or not (text := self._scalar(found[1])):
            return None
        key, value = found
        return classify_status(
            text, value.line, value.column, self.profile, in_frontmatter=key not in self._labelled
        )

    def _salience(self) -> float:
        try:
            number = float(self._text("salience") or 0)
        except ValueError:
            return 0.0
        return number if math.isfinite(number) else 0.0

    def _day(self, meaning: str) -> DateField | None:
        """A malformed date acts as absent, so the next key with this meaning counts."""
        days = []
        for key, value in self._all(meaning):
            text = self._scalar(value)
            if not self._strict and isinstance(value.data, str) and text.lower().strip("-–—?") in _OPEN_ENDED:
                continue
            try:
                day = (
                    parse_iso_date(text)
                    if self._strict
                    else parse_date(text, period_end=meaning == "valid_to")
                )
            except ValueError as error:
                if self._strict or _must_be_date(key, meaning, text):
                    self._malformed(f"`{key}: {text[:60]}` {error}" if text else f"`{key}` {error}", value)
            else:
                days.append(DateField(day, key, value.line, value.column))
        return days[0] if days else None

    def _author(self) -> str:
        found = self.find("generated")
        stamps = self._stamps(found[0], (found[1],)) if found else []
        if self._strict and (legacy := self.find("timestamp")) and not parse_instant(legacy[1].text):
            self._malformed("`timestamp` is not an RFC 3339 instant", legacy[1])
        return stamps[0][0] if stamps else ""

    def _verified(self) -> DateField | None:
        legacy = self._day("last_verified")
        found = self.find("verified")
        if not found:
            return legacy
        key, value = found
        instants = [instant for _, instant in self._stamps(key, value.items) if instant]
        day = max(instants).date() if instants else None
        if not self._strict and not day:
            day = _loose_day(value.text)
        return DateField(day, key, value.line, value.column) if day else legacy

    def _stamps(self, key: str, entries: tuple[Value, ...]) -> list[tuple[str, datetime | None]]:
        """`{by, at}` entries; one that is malformed voids them all."""
        stamps = []
        for entry in entries:
            if not self._strict and not entry.mapping:
                return []
            by, at = entry.text_of("by"), entry.text_of("at")
            instant = parse_instant(at)
            if not instant and not self._strict and (day := _loose_day(at)):
                instant = parse_instant(f"{day}T00:00:00Z")
            if self._strict and not by:
                self._malformed(f"`{key}` is ignored: an entry needs `by`", entry)
                return []
            if at and not instant:
                self._malformed(f"`{key}` is ignored: `at: {at[:60]}` is not an RFC 3339 instant", entry)
                return []
            stamps.append((by, instant))
        return stamps

    def _malformed(self, message: str, value: Value) -> None:
        self.problems.append(Problem("date", message, value.line, value.column))


def _must_be_date(key: str, meaning: str, text: str) -> bool:
    if meaning == "recorded_at":
        # Keys such as `date` hold all sorts of things, and no default rule depends on them.
        return key_form(key) == key_form(meaning)
    is_word = len(text.split()) == 1 or text.istitle()
    return key_form(key) not in _NOT_ONLY_DATES or not is_word or bool(_DIGIT.search(text))


def _loose_day(text: str) -> date | None:
    try:
        return parse_date(text)
    except ValueError:
        return None
