"""The immutable whole that rules read."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import date
from functools import cached_property
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

from engramlint.archive.engram import Domain, Engram
from engramlint.archive.inquiries import Inquiries
from engramlint.archive.limits import MAX_FILE_BYTES
from engramlint.archive.links import Reference, Resolver
from engramlint.archive.links.resolved import ResolvedLinks
from engramlint.archive.parts import SUPERSEDED_BY, SUPERSEDES
from engramlint.archive.sources import Source
from engramlint.archive.values import Value
from engramlint.archive.yaml_file import read_yaml

_PLACE = attrgetter("link.line", "link.column")


class Supersession(NamedTuple):
    old: Engram
    new: Engram
    reference: Reference
    """The link that declares it, from either side."""

    def has_begun(self, today: date) -> bool:
        """Whether it is more than a proposal or a plan."""
        if not self.old.profile.successor_must_hold:
            return True
        handover_is_later = self.old.valid_to is not None and self.old.valid_to.date >= today
        started = self.new.valid_from.date <= today if self.new.valid_from else not handover_is_later
        stands = not self.new.is_retired or self.new.status.word == "superseded"
        return started and stands and not self.new.is_speculative and not self.new.is_template


class Archive:
    """Every engram below one root, with its links resolved. Paths are relative to `root`, with `/`."""

    def __init__(
        self,
        source: Source,
        domains: Sequence[Domain],
        files: Sequence[str],
        engrams: Sequence[Engram],
        remarks: Sequence[tuple[str, str]] = (),
    ) -> None:
        """`remarks` are the paths that discovery passed over, each with the reason."""
        self.source = source
        self.root: Path = source.root
        self.domains = tuple(domains)
        self.files = tuple(files)
        self.engrams = tuple(engrams)
        self.remarks = tuple(remarks)
        self.keys: Mapping[str, bytes] = {}
        """By path, a digest of all that each engram was read from. Empty if no result may be kept."""
        self.inquiries = Inquiries(source)
        self._resolver = Resolver(engrams, domains, files, self.inquiries)
        self.resolved = ResolvedLinks(self._resolver)

    def engram(self, path: str) -> Engram | None:
        return self._resolver.notes.get(path)

    def domain(self, name: str) -> Domain | None:
        return self._resolver.domains.get(name)

    def read(self, path: str, limit: int = MAX_FILE_BYTES) -> bytes:
        """Any file of the archive. Raises `Unreadable`."""
        return self.inquiries.read(path, limit)

    def read_yaml(self, path: str) -> Value:
        """Raises `Unreadable`."""
        return read_yaml(self.read(path))

    def exists(self, path: str) -> bool:
        return self.inquiries.exists(path)

    def modified(self, path: str) -> date | None:
        """The day of a file's last change, from git where there is one."""
        return self.inquiries.modified(path)

    def references(self, engram: Engram) -> Sequence[Reference]:
        """Each link of an engram, resolved or not."""
        return self.resolved[engram]

    def outbound(self, engram: Engram) -> list[Reference]:
        """Its edges: links that reach a note, once per target and relation."""
        edges = {
            (ref.target, ref.link.relation): ref
            for ref in reversed(self.resolved[engram])
            if ref.target and ref.name
        }
        return sorted(edges.values(), key=_PLACE)

    def inbound(self, engram: Engram) -> Sequence[Reference]:
        return self._inbound.get(engram, ())

    def successors(self, engram: Engram) -> Sequence[Supersession]:
        """The supersessions, declared on either side, in which this engram is the old one."""
        return self._supersessions.get(engram, ())

    @cached_property
    def _inbound(self) -> dict[Engram, list[Reference]]:
        inbound = defaultdict(list)
        for engram in self.engrams:
            for edge in self.outbound(engram) if engram.links and not engram.is_template else ():
                if edge.target:
                    inbound[edge.target].append(edge)
        return inbound

    @cached_property
    def _supersessions(self) -> dict[Engram, list[Supersession]]:
        by_old = defaultdict(list)
        for target, edges in self._inbound.items():
            for edge in edges:
                if edge.link.relation == SUPERSEDES:
                    by_old[target].append(Supersession(target, edge.source, edge))
                elif edge.link.relation == SUPERSEDED_BY:
                    by_old[edge.source].append(Supersession(edge.source, target, edge))
        return by_old
