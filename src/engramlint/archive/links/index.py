"""What a link can lead to."""

import posixpath
from collections.abc import Sequence
from functools import cached_property
from typing import Literal, NamedTuple

from engramlint.archive.engram import Domain, Engram
from engramlint.archive.names import Names, tails
from engramlint.archive.parts import Link
from engramlint.archive.sources import Source
from engramlint.archive.text import fold, without_suffix
from engramlint.archive.tools import Tools

State = Literal["note", "file", "missing-note", "missing-file", "unchecked"]


class Reference(NamedTuple):
    """A link, and where it leads."""

    source: Engram
    link: Link
    state: State
    target: Engram | None = None
    name: str = ""
    """What was looked for: a wikilink's name without prefix or anchor, or a path from the archive's root."""
    anchor: str = ""
    prefix: str = ""


class Index:
    """An archive's notes, files and domains, by each of their names."""

    def __init__(
        self, engrams: Sequence[Engram], domains: Sequence[Domain], files: Sequence[str], source: Source
    ) -> None:
        self.notes = {engram.path: engram for engram in engrams}
        self.domains = {name: domain for domain in domains for name in domain.other_names}
        self.domains.update((domain.name, domain) for domain in domains)
        self.has_several_domains = len(domains) > 1
        self.tools = Tools(source)
        self.followed: dict[tuple[str, str, str, bool], Reference] = {}
        """Markdown links that name no note exactly: by place, path, anchor and whether it is an image."""
        self._files = files
        self._source = source
        self._exists: dict[str, bool] = {}

    def exists(self, path: str) -> bool:
        if path not in self._exists:
            self._exists[path] = self._source.exists(path)
        return self._exists[path]

    @cached_property
    def names(self) -> Names:
        return Names(list(self.notes.values()))

    @cached_property
    def unreadable_names(self) -> Names:
        return Names([engram for engram in self.notes.values() if not engram.readable])

    @cached_property
    def by_folded_path(self) -> dict[str, str]:
        return {fold(path): path for path in self._files}

    @cached_property
    def other_files(self) -> dict[str, str]:
        """Attachments and excluded notes, by every tail of their folded path."""
        others = (path for path in self._files if path not in self.notes)
        return {tail: path for path in others for tail in tails(fold(without_suffix(path)))}


def folder_of(path: str) -> str:
    return path[: path.rfind("/") + 1]


def join(folder: str, written: str) -> str | None:
    """The path that is meant, or None if it leaves the archive."""
    if "/" not in written and "\0" not in written and written.strip("."):
        return folder + written
    path = posixpath.normpath(folder + written.lstrip("/"))
    return None if path == ".." or path.startswith("../") or "\0" in path else path


def split_anchor(text: str) -> tuple[str, str]:
    name, _, anchor = text.partition("#")
    return name.strip(), anchor.strip()


def split_prefix(text: str) -> tuple[str, str]:
    prefix, _, name = text.partition(":")
    return (prefix, name.strip()) if prefix.split() == [prefix] and name.strip() else ("", text)
