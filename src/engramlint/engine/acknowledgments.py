"""Matching findings with the `evolve_ack` entries that answer them."""

from collections import defaultdict

from engramlint.archive.archive import Archive
from engramlint.archive.engram import Engram
from engramlint.archive.parts import Acknowledgment

# The rules whose scopes hold addresses, and so a domain's name.
_ADDRESSED = frozenset({"V011", "V101", "V103", "V201", "V301", "V302"})
_KEPT_PER_PAIR = frozenset({"V301", "V302"})


class Acknowledgments:
    """Also records which entries were used."""

    def __init__(self, archive: Archive) -> None:
        self._archive = archive
        self._entries: dict[tuple[Engram, str], dict[str, list[Acknowledgment]]] = defaultdict(dict)
        self._used: set[tuple[Engram, Acknowledgment]] = set()
        for engram in archive.engrams:
            for entry in engram.acknowledgments:
                scope = self._canonical(entry, engram)
                self._entries[engram, entry.rule].setdefault(scope, []).append(entry)

    def covers(self, code: str, scope: str, *engrams: Engram) -> bool:
        """Whether one of these engrams has an entry for the rule with this scope, or with none."""
        covered = False
        for engram in engrams:
            if by_scope := self._entries.get((engram, code)):
                for entry in (*by_scope.get(scope.strip(), ()), *by_scope.get("", ())):
                    self._used.add((engram, entry))
                    covered = True
        return covered

    def scopes(self, code: str, engram: Engram) -> list[str]:
        return list(self._entries.get((engram, code), ()))

    def stale(self, code: str, engram: Engram) -> Acknowledgment | None:
        """For an uncovered finding: the engram's only entry for the rule, if nothing else used it."""
        entries = [entry for entries in self._entries.get((engram, code), {}).values() for entry in entries]
        if len(entries) != 1 or code in _KEPT_PER_PAIR or self.is_used(engram, entries[0]):
            return None
        return entries[0]

    def is_used(self, engram: Engram, entry: Acknowledgment) -> bool:
        return (engram, entry) in self._used

    def _canonical(self, entry: Acknowledgment, engram: Engram) -> str:
        """The scope with our name for the domain, where it was written under another."""
        if entry.rule not in _ADDRESSED or not entry.scope:
            return entry.scope
        parts = entry.scope.split(", ")
        for index, part in enumerate(parts):
            name, slash, permalink = part.partition("/")
            # A domain at the root has whatever name each machine gave it.
            at_root = engram.domain.has_manifest and not engram.domain.folder
            domain = self._archive.domain(name) or (engram.domain if at_root else None)
            if slash and domain:
                parts[index] = f"{domain.name}/{permalink}"
        return ", ".join(parts)
