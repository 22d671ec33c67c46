"""The meaning of frontmatter keys under a profile."""

import math
import re
from datetime import date, datetime
from functools import cache
from typing import cast

from engramlint.archive.dates import parse_date, parse_iso_date
from engramlint.archive.parts import Acknowledgment, DateField, Problem, Status, StatusClass
from engramlint.archive.profiles import Profile
from engramlint.archive.supersession import key_form
from engramlint.archive.text import fold
from engramlint.archive.values import Value

_OPEN_ENDED = frozenset(
    {"never", "none", "n/a", "na", "-", "false", "tbd", "unknown", "open", "ongoing", "present", "indefinite"}
    | {"nie", "offen", "unbefristet", "unbekannt"}
)
_STRUCK = re.compile(r"~~[^~]*~~")
_WORD = re.compile(r"[^\W\d_]+")
_INSTANT = re.compile(r"\d{4}-\d\d-\d\d[Tt ]\d\d:\d\d:\d\d(?:\.\d+)?(?:[Zz]|[+-]\d\d:\d\d)")
_ACKNOWLEDGMENT_KEYS = ("rule", "scope", "note", "by", "at")


@cache
def _status_classes(profile: Profile) -> dict[str, str]:
    return {
        " ".join(_WORD.findall(fold(word))): row for row, words in profile.statuses.items() for word in words
    }


def classify_status(text: str, line: int, column: int, profile: Profile, *, in_frontmatter: bool) -> Status:
    classes = _status_classes(profile)
    word = text.strip().lower()
    if not profile.strict:
        words = _WORD.findall(fold(_STRUCK.sub("", text[:300])))
        leads = (" ".join(words[:count]) for count in (4, 3, 2, 1))
        word = next((lead for lead in leads if lead in classes), word)
        if _only_in_part(words) or _is_active_verb(words, text):
            word = text.strip().lower()
    row = classes.get(word, profile.unlisted_status)
    if row == "superseded":
        word, row = "superseded", "retired"
    return Status(text, word, cast(StatusClass, row), line, column, in_frontmatter)


def _only_in_part(words: list[str]) -> bool:
    return words[1:3] == ["in", "part"] or words[1:2] in (["partly"], ["partially"], ["teilweise"])


def _is_active_verb(words: list[str], text: str) -> bool:
    # German "ersetzt" means "superseded" alone or before "durch", but "supersedes" before a name.
    return (
        words[:1] == ["ersetzt"]
        and words[1:2] not in (["durch"], ["von"], ["am"], ["seit"])
        and (len(words) > 1 or "[" in text)
    )


class Fields:
    """Reads typed fields, and collects a problem for each that is malformed."""

    def __init__(self, values: dict[str, Value], profile: Profile) -> None:
        self._profile = profile
        self._form = str if profile.strict else key_form
        self._values = {self._form(key): (key, value) for key, value in reversed(values.items())}
        self.problems: list[Problem] = []

    def find(self, meaning: str) -> tuple[str, Value] | None:
        """The first of the keys with this meaning that has a value."""
        for name in self._profile.keys.get(meaning, (meaning,)) if self._values else ():
            found = self._values.get(self._form(name))
            if found and found[1].data not in (None, "", ()):
                return found
        return None

    def text(self, meaning: str) -> str:
        found = self.find(meaning)
        return self._scalar(found[1]).text if found else ""

    def texts(self, meaning: str) -> tuple[str, ...]:
        found = self.find(meaning)
        if not found:
            return ()
        value = found[1]
        words = value.text.split(",") if value.text else [item.text for item in value.items]
        return tuple(word.strip() for word in words if word.strip())

    def _scalar(self, value: Value) -> Value:
        """Property editors store a single choice as a list of one."""
        while not self._profile.strict and isinstance(value.data, tuple) and len(value.data) == 1:
            value = value.data[0]
        return value

    def status(self) -> Status | None:
        found = self.find("status")
        if not found or not (text := self.text("status")):
            return None
        return classify_status(text, found[1].line, found[1].column, self._profile, in_frontmatter=True)

    def salience(self) -> float:
        try:
            number = float(self.text("salience") or 0)
        except ValueError:
            return 0.0
        return number if math.isfinite(number) else 0.0

    def day(self, meaning: str, *, period_end: bool = False) -> DateField | None:
        found = self.find(meaning)
        if not found:
            return None
        key, value = found
        text = self._scalar(value).text
        if not self._profile.strict and text.lower() in _OPEN_ENDED:
            return None
        try:
            day = parse_iso_date(text) if self._profile.strict else parse_date(text, period_end=period_end)
        except ValueError as error:
            # Keys such as `date` hold all sorts of things, and no default rule depends on them.
            if self._profile.strict or meaning != "recorded_at" or key == meaning:
                self._malformed(f"`{key}: {text[:60]}` {error}" if text else f"`{key}` {error}", value)
            return None
        return DateField(day, key, value.line, value.column)

    def author(self) -> str:
        found = self.find("generated")
        stamps = self._stamps(*found, many=False) if found else []
        if (legacy := self.find("timestamp")) and self._profile.strict and not self._instant(legacy[1].text):
            self._malformed("`timestamp` is not an RFC 3339 instant", legacy[1])
        return stamps[0][0] if stamps else ""

    def verified(self) -> DateField | None:
        legacy = self.day("last_verified")
        found = self.find("verified")
        if not found:
            return legacy
        key, value = found
        instants = [instant for _, instant in self._stamps(key, value, many=True) if instant]
        day = max(instants).date() if instants else None
        if not self._profile.strict and not day:
            day = _loose_day(value.text)
        return DateField(day, key, value.line, value.column) if day else legacy

    def _stamps(self, key: str, value: Value, *, many: bool) -> list[tuple[str, datetime | None]]:
        """`{by, at}` entries; one that is malformed voids them all."""
        stamps = []
        for entry in value.items if many else (value,):
            by, at = entry.text_of("by"), entry.text_of("at")
            instant = self._instant(at)
            if not self._profile.strict and not entry.mapping:
                return []
            if (self._profile.strict and not by) or (at and not instant):
                cause = f"`at: {at[:60]}` is not an RFC 3339 instant" if by else "an entry needs `by`"
                self._malformed(f"`{key}` is ignored: {cause}", entry)
                return []
            stamps.append((by, instant))
        return stamps

    def _instant(self, text: str) -> datetime | None:
        try:
            if _INSTANT.fullmatch(text):
                return datetime.fromisoformat(text.upper())
        except ValueError:
            return None
        day = None if self._profile.strict else _loose_day(text)
        return datetime.fromisoformat(f"{day}T00:00Z") if day else None

    def _malformed(self, message: str, value: Value) -> None:
        self.problems.append(Problem("date", message, value.line, value.column))

    def acknowledgments(self) -> tuple[Acknowledgment, ...]:
        found = self.find("evolve_ack")
        entries = []
        for entry in found[1].items if found else ():
            fault = _acknowledgment_fault(entry)
            if fault:
                self.problems.append(Problem("acknowledgment", fault, entry.line, entry.column))
            rule, scope, note, by, at = map(entry.text_of, _ACKNOWLEDGMENT_KEYS)
            # A scope that is no string must not turn into "no scope", which matches everything.
            if rule and (scope or not _has_collection(entry, "scope")):
                entries.append(Acknowledgment(rule.upper(), scope, note, by, at, entry.line, entry.column))
        return tuple(entries)


def _loose_day(text: str) -> date | None:
    try:
        return parse_date(text)
    except ValueError:
        return None


def _has_collection(entry: Value, key: str) -> bool:
    return key in entry.mapping and isinstance(entry.mapping[key].data, tuple | dict)


def _acknowledgment_fault(entry: Value) -> str:
    if not entry.mapping:
        return "this acknowledgment is ignored: it is not a mapping such as `{ rule: V104 }`"
    if not entry.text_of("rule"):
        return "this acknowledgment is ignored: it has no `rule`"
    if _has_collection(entry, "scope"):
        return "this acknowledgment is ignored: its `scope` is not a string"
    for key, value in entry.mapping.items():
        if key not in _ACKNOWLEDGMENT_KEYS:
            advice = " (quote a value that contains a comma)" if value.data is None else ""
            return f"`{key[:60]}` is not a key of an acknowledgment{advice}"
    return ""
