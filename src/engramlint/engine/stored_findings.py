"""A rule's findings as bytes for a cache file, and back."""

from collections.abc import Container, Iterable
from operator import attrgetter
from typing import Any

from engramlint.archive.cache_file import pack, unpack
from engramlint.engine.findings import SEVERITIES, Finding, Location, made

_PLACE_FIELDS = tuple(Location.__dataclass_fields__)
_FIELDS = tuple(n for n in Finding.__dataclass_fields__ if n not in ("location", "related", "answers"))
_place_row, _row = attrgetter(*_PLACE_FIELDS), attrgetter(*_FIELDS)


def pack_findings(findings: Iterable[Finding]) -> bytes:
    """Empty for none."""
    rows = [(_row(f), _place_row(f.location), tuple(map(_place_row, f.related))) for f in findings]
    return pack(rows) if rows else b""


def unpack_findings(packed: bytes, code: str, files: Container[str]) -> list[Finding]:
    """Raises for a planted one that points a report or a fix outside the archive. None offers a command."""
    findings = []
    for row, place, related in unpack(packed) if packed else ():
        finding = object.__new__(Finding)
        fields = vars(finding)
        fields.update(zip(_FIELDS, row, strict=True))
        fields["location"] = _location(place, files)
        fields["related"] = tuple([_location(other, files) for other in related]) if related else ()
        fields["answers"] = ()
        if finding.code != code or finding.severity not in SEVERITIES:
            raise ValueError(f"this is no finding of {code}")
        findings.append(finding)
    return findings


def _location(row: tuple[Any, ...], files: Container[str]) -> Location:
    location = made(Location, *row)
    if location.path not in files:
        raise ValueError(f"{location.path} is not in the archive")
    return location
