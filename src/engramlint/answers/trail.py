"""What changed in an engram's standing between two of its versions."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from engramlint.archive.engram import Engram
from engramlint.archive.parts import SUPERSEDED_BY, SUPERSEDES
from engramlint.archive.values import Value

_CONFIDENCE_KEYS = ("confidence", "temporal_confidence")
_CLAIM_KEYS = ("confidence", "valid_from", "valid_to")
_SCOPE_SHOWN = 80


class Difference(NamedTuple):
    field: str
    old: str | None
    new: str | None
    why: str = ""
    """From the note itself; empty where only the commit can say."""
    by: str = ""


def differences(old: Engram | None, new: Engram) -> list[Difference]:
    """`old` is None for a new note."""
    before, after = _facts(old) if old else {}, _facts(new)
    logged = _added(old, new, "evolve_log")
    reason = "; ".join(dict.fromkeys(filter(None, (entry.text_of("reason") for entry in logged))))
    by = logged[-1].text_of("by") if logged else ""
    found = [
        Difference(field, before.get(field), after.get(field), reason, by)
        for field in after | before
        if before.get(field) != after.get(field)
    ]
    found += _retractions(old, new)
    if not found:
        found += [
            Difference(
                "decision", None, entry.text_of("change"), entry.text_of("reason"), entry.text_of("by")
            )
            for entry in logged
        ]
    return [*found, *_acknowledgments(old, new)]


def _facts(engram: Engram) -> dict[str, str]:
    values = engram.frontmatter.values
    days = {"valid_from": engram.valid_from, "valid_to": engram.valid_to, "stale_after": engram.stale_after}
    facts = {"status": engram.status.text}
    facts |= {name: str(day.date) for name, day in days.items() if day}
    facts |= {key: values[key].text for key in _CONFIDENCE_KEYS if key in values}
    for relation in (SUPERSEDES, SUPERSEDED_BY):
        targets = {link.target for link in engram.links if link.relation == relation}
        facts[relation] = ", ".join(sorted(targets))
    repeats: Counter[str] = Counter()
    for claim in values["claims"].items if "claims" in values else ():
        name = f"claim {claim.text_of('subject') or engram.title}.{claim.text_of('relation')}"
        repeats[name] += 1
        name += f" ({repeats[name]})" if repeats[name] > 1 else ""
        facts |= {f"{name} {key}": claim.text_of(key) for key in ("value", *_CLAIM_KEYS)}
    return {field: text for field, text in facts.items() if text}


def _added(old: Engram | None, new: Engram | None, key: str) -> list[Value]:
    def entries(engram: Engram | None) -> tuple[Value, ...]:
        value = engram.frontmatter.values.get(key) if engram else None
        return value.items if value else ()

    known = {repr(entry.plain()) for entry in entries(old)}
    return [entry for entry in entries(new) if entry.mapping and repr(entry.plain()) not in known]


def _retractions(old: Engram | None, new: Engram) -> Iterator[Difference]:
    def field(entry: Value) -> str:
        return f"claim {entry.text_of('claim')} = {entry.text_of('value')}"

    added = _added(old, new, "retractions")
    for entry in added:
        yield Difference(field(entry), "in force", "retracted", entry.text_of("reason"), entry.text_of("by"))
    for entry in _added(new, old, "retractions"):
        if field(entry) not in map(field, added):
            yield Difference(field(entry), "retracted", "in force")


def _acknowledgments(old: Engram | None, new: Engram) -> Iterator[Difference]:
    before = {entry[:2]: entry for entry in old.acknowledgments} if old else {}
    after = {entry[:2]: entry for entry in new.acknowledgments}
    for rule, scope in after | before:
        was, now = before.get((rule, scope)), after.get((rule, scope))
        if was and now and was.note == now.note:
            continue
        shown = ", ".join(scope.split(", ")[:2]) if rule == "V302" else scope
        shown = shown if len(shown) <= _SCOPE_SHOWN else f"{shown[: _SCOPE_SHOWN - 3]}..."
        text = f"{rule} ({shown})" if shown else rule
        why, by = (now.note, now.by) if now else ("", "")
        yield Difference("acknowledgment", text if was else None, text if now else None, why, by)
