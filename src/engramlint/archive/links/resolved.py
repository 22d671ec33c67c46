"""Each engram's references: resolved when first asked for, or recalled from an earlier run."""

from collections.abc import Mapping

from engramlint.archive.cache_file import pack, unpack
from engramlint.archive.engram import Engram
from engramlint.archive.links import Reference, Resolver


class ResolvedLinks(dict[Engram, list[Reference]]):
    def __init__(self, resolver: Resolver) -> None:
        self._resolver = resolver
        self._kept: Mapping[bytes, bytes] = {}
        self._keys: Mapping[str, bytes] = {}

    def recall(self, kept: Mapping[bytes, bytes], keys: Mapping[str, bytes]) -> None:
        """`kept` is what `news` gave in archives with the same files and names. `keys` is `Archive.keys`."""
        self._kept, self._keys = kept, keys

    def news(self) -> dict[bytes, bytes]:
        """Since `recall`: what was resolved and is not kept yet, by the engram's key."""
        return {
            key: pack([(ref.state, ref.target and ref.target.path, *ref[4:]) for ref in references])
            for engram, references in self.items()
            if references and (key := self._keys[engram.path]) not in self._kept
        }

    def __missing__(self, engram: Engram) -> list[Reference]:
        references = self._recalled(engram) if self._kept and engram.links else None
        if references is None:
            references = [self._resolver.resolve(engram, link) for link in engram.links]
        self[engram] = references
        return references

    def _recalled(self, engram: Engram) -> list[Reference] | None:
        notes, new = self._resolver.notes, tuple.__new__
        try:
            rows = unpack(self._kept[self._keys[engram.path]])
            return [
                new(Reference, (engram, link, state, path and notes[path], name, anchor, prefix))
                for link, (state, path, name, anchor, prefix) in zip(engram.links, rows, strict=True)
            ]
        except Exception:
            return None
