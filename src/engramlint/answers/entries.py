"""The acknowledgments of an archive, each with the ids by which a user can name it."""

import hashlib
from dataclasses import replace
from datetime import date
from typing import NamedTuple

from engramlint.archive.archive import Archive
from engramlint.archive.engram import Engram
from engramlint.archive.parts import Acknowledgment
from engramlint.engine.acknowledgments import Acknowledgments
from engramlint.engine.context import Request
from engramlint.engine.findings import Finding
from engramlint.engine.run import run_rules
from engramlint.engine.settings import Settings


class Entry(NamedTuple):
    engram: Engram
    acknowledgment: Acknowledgment
    ids: tuple[str, ...]
    """Those of the findings that it answers, then one of its own."""


def entries_of(archive: Archive, settings: Settings, today: date) -> list[Entry]:
    carriers = [engram for engram in archive.engrams if engram.acknowledgments]
    if not carriers:
        return []
    bare = [replace(e, acknowledgments=()) if e.acknowledgments else e for e in archive.engrams]
    unanswered = Archive(archive.source, archive.domains, archive.files, bare)
    request = Request(select=("ALL",), today=today, budget=0, download=False, models_optional=True)
    findings: dict[tuple[str, str], list[Finding]] = {}
    for finding in run_rules(unanswered, settings, request):
        findings.setdefault((finding.path, finding.code), []).append(finding)
    return [
        Entry(engram, entry, _ids(archive, engram, entry, findings.get((engram.path, entry.rule), [])))
        for engram in carriers
        for entry in engram.acknowledgments
    ]


def _ids(archive: Archive, engram: Engram, entry: Acknowledgment, findings: list[Finding]) -> tuple[str, ...]:
    alone = replace(engram, acknowledgments=(entry,))
    matcher = Acknowledgments(Archive(archive.source, archive.domains, (), [alone]))
    answered = [f.id for f in findings if f.scope is not None and matcher.covers(f.code, f.scope, alone)]
    return (*answered, hashlib.sha256(ascii((engram.path, *entry[:5])).encode()).hexdigest()[:8])
