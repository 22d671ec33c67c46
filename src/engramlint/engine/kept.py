"""The files in which rules' results are kept, by the outline of an archive.

States of an archive have one outline while they differ only in the day and in the text of notes: files,
domains and names are the same. What is kept also holds only while all else that was asked of the source
has the same answers, so each file carries those.
"""

import hashlib
import marshal
from contextlib import suppress
from functools import cached_property
from typing import Any

from engramlint.archive.archive import Archive
from engramlint.archive.cache_file import CacheFile, code_version, pack, unpack
from engramlint.archive.names import outward
from engramlint.engine.selection import Rules

_OUTLINES_KEPT = 3
_STATES_KEPT = 3
# Until there are more, the large file is not written again.
_RECENT_ROWS = 200

Tables = dict[str, dict[bytes, Any]]


class Kept:
    """A small file holds each outline's states and latest notes; a large one for each, its other notes."""

    def __init__(self, archive: Archive, rules: Rules) -> None:
        self._archive = archive
        self._outline = _outline(archive, rules)
        self._small = CacheFile("results", archive.root)
        self._large = CacheFile("results", archive.root, self._outline)
        self._outlines = self._small.load()
        self._states: dict[bytes, dict[str, Any]] = {}
        self._recent: Tables = {}
        with suppress(Exception):
            answers, states, recent = unpack(self._outlines.pop(self._outline))
            if archive.inquiries.still_gives(answers):
                self._states, self._recent = _copied(states), _copied(recent)

    def of_state(self, state: bytes) -> dict[str, Any]:
        """To be added to."""
        # Taken out first, so that it counts as the latest.
        return self._states.setdefault(state, self._states.pop(state, {}))

    def of_notes(self, table: str) -> dict[bytes, bytes]:
        """By the key of a note."""
        return self._settled.get(table, {}) | self._recent.get(table, {})

    def add_notes(self, table: str, rows: dict[bytes, bytes]) -> None:
        self._recent.setdefault(table, {}).update(rows)

    def save(self) -> None:
        answers = self._archive.inquiries.answers
        if sum(map(len, self._recent.values())) > _RECENT_ROWS:
            keys = set(self._archive.keys.values())
            tables = {
                table: {key: row for key, row in self.of_notes(table).items() if key in keys}
                for table in {*self._settled, *self._recent}
            }
            self._large.save({"answers": answers, "tables": tables})
            self._recent = {}
        ours = pack((answers, dict(list(self._states.items())[-_STATES_KEPT:]), self._recent))
        outlines = dict([*self._outlines.items(), (self._outline, ours)][-_OUTLINES_KEPT:])
        self._small.save(outlines)
        self._small.remove_parts(but=outlines)

    @cached_property
    def _settled(self) -> Tables:
        with suppress(Exception):
            stored = self._large.load()
            if self._archive.inquiries.still_gives(stored["answers"]):
                return _copied(stored["tables"])
        return {}


def _copied(tables: Any) -> dict[Any, dict[Any, Any]]:
    """Raises for any other shape."""
    return {name: dict(rows) for name, rows in tables.items()}


def _outline(archive: Archive, rules: Rules) -> str:
    domains = [{**vars(domain), "profile": domain.profile.signature()} for domain in archive.domains]
    known = [(code, rule.name, rule.acknowledgeable) for code, rule in rules.items()]
    digest = hashlib.sha256(code_version("archive") + code_version("checks", "engine"))
    digest.update(ascii((domains, known)).encode())
    # Unlike later versions and pickle, this one writes equal values as equal bytes.
    digest.update(marshal.dumps((archive.files, list(map(outward, archive.engrams))), 2))
    return digest.hexdigest()[:32]
