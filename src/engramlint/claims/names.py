"""When two names mean the same: aliases from the settings, and the notes that names and links lead to."""

import re
from collections import Counter
from collections.abc import Mapping
from functools import cached_property

from engramlint.archive.archive import Archive
from engramlint.archive.bullets import WIKILINK, markdown_link
from engramlint.archive.engram import Engram
from engramlint.archive.links import Resolver
from engramlint.archive.names import Names
from engramlint.archive.parts import Link
from engramlint.archive.text import collapse, fold

_MARKDOWN_LINK = re.compile(r"\[([^\[\]]++)\](?:\(<?([^()<>]*+)>?\))?")
_WRAPPERS = " \t*`\"'“”„‘’"
_ARTICLE = re.compile(r"(?:the|der|die|das) (?=\S)")
# No slugs: they would make C++ and C# one name.
_PLAIN_TIERS = ("title", "alias", "path", "permalink")


def bare(text: str) -> str:
    """Without emphasis, quotes and a final full stop."""
    text = collapse(text)
    inner = text.lstrip(_WRAPPERS).rstrip(_WRAPPERS + ".,;")
    if inner.startswith("_") and inner.endswith("_"):
        inner = inner.strip("_")
    return inner or text


def identity(name: str) -> str:
    folded = fold(bare(name)).replace("’", "'")
    article = _ARTICLE.match(folded)
    return folded[article.end() :] if article else folded


def is_link(text: str) -> bool:
    return text.startswith("[") and bool(WIKILINK.fullmatch(text) or _MARKDOWN_LINK.fullmatch(text))


class Vocabulary:
    def __init__(self, archive: Archive, aliases: Mapping[str, tuple[str, ...]]) -> None:
        self._archive = archive
        self._notes = Names([engram for engram in archive.engrams if not engram.is_template])
        self._known: dict[str, str] = {}
        self._aliases = {identity(other): name for name, others in aliases.items() for other in others}
        for name in aliases:
            self._aliases.setdefault(identity(name), name)
        for name, others in aliases.items():
            for title in filter(None, map(self._title_of, (name, *others))):
                self._aliases.setdefault(identity(title), name)

    def name(self, text: str, engram: Engram | None = None) -> str:
        """The one name for all the ways to write it. Links are followed from `engram`."""
        text = bare(text)
        if is_link(text):
            target, text = self.follow(text, engram)
            if target and self._is_named_by_title(target):
                text = target.title
        if text not in self._known:
            name = text if identity(text) in self._aliases else self._title_of(text) or text
            # An alias may itself be listed as an alias.
            self._known[text] = self._alias(self._alias(name))
        return self._known[text]

    def follow(self, link_text: str, engram: Engram | None) -> tuple[Engram | None, str]:
        """The note that a link leads to, and the name that it is written with."""
        link: Link | None = None
        if wikilink := WIKILINK.fullmatch(link_text):
            written = wikilink[1].partition("|")[0].strip() or wikilink[1]
            link = Link(written, "wiki", 1, 1, 1)
        else:
            written, destination = next(iter(_MARKDOWN_LINK.findall(link_text)))
            link = markdown_link(destination, 1, 1, 1, image=False)
        target = self._resolver.resolve(engram, link).target if engram and link else None
        return target or self.note(written), written

    def note(self, name: str) -> Engram | None:
        return self._notes.find(name, _PLAIN_TIERS, None, strict=False)

    def is_known(self, name: str) -> bool:
        """Whether it is a note's name, or has aliases."""
        return identity(name) in self._aliases or self.note(name) is not None

    def _alias(self, name: str) -> str:
        return self._aliases.get(identity(name), name)

    def _title_of(self, name: str) -> str:
        note = self.note(name)
        is_alias = note is not None and fold(name) in map(fold, note.aliases)
        return note.title if note and (is_alias or self._titles[fold(note.title)] == 1) else ""

    def _is_named_by_title(self, note: Engram) -> bool:
        """Of several notes with one title, only the one that the title leads to."""
        return self.note(note.title) is note

    @cached_property
    def _titles(self) -> Counter[str]:
        return Counter(fold(engram.title) for engram in self._archive.engrams)

    @cached_property
    def _resolver(self) -> Resolver:
        archive = self._archive
        return Resolver(archive.engrams, archive.domains, archive.files, archive.source)
