"""The entries of `evolve_ack`."""

from engramlint.archive.parts import Acknowledgment, Problem
from engramlint.archive.values import Value

_KEYS = ("rule", "scope", "note", "by", "at")


def read_acknowledgments(value: Value) -> tuple[tuple[Acknowledgment, ...], list[Problem]]:
    entries, problems = [], []
    for entry in value.items:
        if fault := _fault(entry):
            problems.append(Problem("acknowledgment", fault, entry.line, entry.column))
        rule, scope, note, by, at = map(entry.text_of, _KEYS)
        # A scope that is no string must not turn into "no scope", which matches everything.
        if rule and not _scope_is_collection(entry):
            entries.append(Acknowledgment(rule.upper(), scope, note, by, at, entry.line, entry.column))
    return tuple(entries), problems


def _scope_is_collection(entry: Value) -> bool:
    return "scope" in entry.mapping and isinstance(entry.mapping["scope"].data, tuple | dict)


def _fault(entry: Value) -> str:
    if not entry.mapping:
        return "this acknowledgment is ignored: it is not a mapping such as `{ rule: V104 }`"
    if not entry.text_of("rule"):
        return "this acknowledgment is ignored: it has no `rule`"
    if _scope_is_collection(entry):
        return "this acknowledgment is ignored: its `scope` is not a string"
    for key, value in entry.mapping.items():
        if key not in _KEYS:
            advice = " (quote a value that contains a comma)" if value.data is None else ""
            return f"`{key[:60]}` is not a key of an acknowledgment{advice}"
    return ""
