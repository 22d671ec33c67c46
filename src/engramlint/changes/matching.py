"""Pairing findings with the known ones that they repeat, each known one at most once."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import NamedTuple

from engramlint.engine.findings import Finding

_SEPARATOR = re.compile(r", |: ")
_MAX_SETS_TRIED = 50
# Their evidence is a list even when no related place shows it. Another's comma may be part of a name.
_LISTING_RULES = frozenset({"V004", "V005", "V010", "V101", "V103", "V107"})


class Identity(NamedTuple):
    path: str
    code: str
    evidence: str


def identity(finding: Finding) -> Identity:
    return Identity(finding.path, finding.code, finding.evidence)


def parts(evidence: str) -> list[str]:
    """Evidence that lists several notes or targets, taken apart."""
    return _SEPARATOR.split(evidence)


def pair_off(
    findings: Iterable[Finding], known: Iterable[Finding], key: Callable[[Finding, bool], Hashable]
) -> tuple[list[Finding], list[Finding]]:
    """What is left of each side. `key` is also told whether a finding is a known one."""
    waiting: dict[Hashable, list[Finding]] = defaultdict(list)
    for finding in known:
        waiting[key(finding, True)].append(finding)
    unpaired = []
    for finding in findings:
        if partners := waiting.get(key(finding, False)):
            partners.pop()
        else:
            unpaired.append(finding)
    return unpaired, [finding for partners in waiting.values() for finding in partners]


def take_known(findings: Iterable[Finding], known: Counter[Identity]) -> list[Finding]:
    """The findings that are not known. The others are taken out of `known`."""
    unknown = []
    for finding in findings:
        if known[key := identity(finding)] > 0:
            known[key] -= 1
        else:
            unknown.append(finding)
    return _take_lessened(unknown, known)


def _take_lessened(findings: Sequence[Finding], known: Counter[Identity]) -> list[Finding]:
    """Mending one of the three links that a finding lists does not make the other two new."""
    by_place = defaultdict(list)
    for entry in +known if findings else ():
        if ", " in entry.evidence:
            by_place[entry.path, entry.code].append(entry)
    unknown = []
    for finding in findings:
        listed = set(parts(finding.evidence))
        is_list = finding.related or finding.code in _LISTING_RULES
        entries = by_place.get((finding.path, finding.code), [])[:_MAX_SETS_TRIED] if is_list else []
        if wider := next((e for e in entries if known[e] > 0 and listed <= set(parts(e.evidence))), None):
            known[wider] -= 1
        else:
            unknown.append(finding)
    return unknown


def without_shrunk_groups(
    findings: Iterable[Finding], groups: Iterable[tuple[str, set[str]]]
) -> list[Finding]:
    """Leaves out a finding about several notes that an earlier one of its rule named along with others."""
    by_member = defaultdict(list)
    for code, paths in groups:
        for path in paths:
            by_member[code, path].append(paths)
    return [
        finding
        for finding in findings
        if len(members := {at.path for at in finding.locations}) < 2
        or not any(members < paths for paths in by_member[finding.code, finding.path])
    ]
