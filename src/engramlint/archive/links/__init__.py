"""Resolving links as the author's own tool would."""

from engramlint.archive.engram import Engram
from engramlint.archive.links import crystalline, paths, wikilinks
from engramlint.archive.links.index import Index, Reference
from engramlint.archive.parts import Link

__all__ = ["Reference", "Resolver"]


class Resolver(Index):
    def resolve(self, source: Engram, link: Link) -> Reference:
        if link.kind == "markdown" and not link.target:
            return Reference(source, link, "note", source, "", link.anchor)
        if source.profile.strict:
            follow = crystalline.markdown_link if link.kind == "markdown" else crystalline.wikilink
            return follow(self, source, link)
        if link.kind == "markdown":
            found = paths.markdown_link(self, source, link)
            return wikilinks.as_obsidian_would(self, found) if found.state.startswith("missing") else found
        return (wikilinks.wikilink if link.kind == "wiki" else wikilinks.bare_name)(self, source, link)
