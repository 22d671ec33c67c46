"""Resolving links as the author's own tool would."""

import posixpath
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Literal, NamedTuple
from urllib.parse import unquote

from engramlint.archive.engram import Domain, Engram
from engramlint.archive.names import Names, adr_number, tails
from engramlint.archive.parts import Link
from engramlint.archive.sources import Source
from engramlint.archive.text import fold, without_suffix

State = Literal["note", "file", "missing-note", "missing-file", "unchecked"]

_FILE_SUFFIXES = frozenset(
    [".png", ".jpg", ".jpeg", ".gif", ".webp", ".svg", ".bmp", ".avif", ".pdf", ".pptx", ".odp", ".docx", ".odt", ".xlsx", ".ods", ".txt", ".csv", ".json", ".yaml", ".yml", ".toml", ".xml", ".mp3", ".mp4", ".mov", ".wav", ".webm", ".m4a", ".canvas", ".base", ".zip"]
)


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


class Resolver:
    def __init__(
        self, engrams: Sequence[Engram], domains: Sequence[Domain], files: Sequence[str], source: Source
    ) -> None:
        self._by_path = {engram.path: engram for engram in engrams}
        self._domains = {name: domain for domain in domains for name in (*domain.other_names, domain.name)}
        self._files = files
        self._source = source

    @cached_property
    def _names(self) -> Names:
        return Names(list(self._by_path.values()))

    @cached_property
    def _by_folded_path(self) -> dict[str, str]:
        return {fold(path): path for path in self._files}

    @cached_property
    def _other_files(self) -> dict[str, str]:
        """Attachments and excluded notes, by every tail of their path."""
        others = (path for path in self._files if path not in self._by_path)
        return {tail: path for path in others for tail in tails(fold(without_suffix(path)))}

    @cached_property
    def _is_obsidian_vault(self) -> bool:
        return self._source.exists(".obsidian")

    def domain_named(self, name: str) -> Domain | None:
        return self._domains.get(name)

    def resolve(self, source: Engram, link: Link) -> Reference:
        if link.kind == "markdown":
            return self._markdown(source, link)
        if source.profile.strict:
            return self._crystalline_wikilink(source, link)
        return self._wikilink(source, link) if link.kind == "wiki" else self._bare_name(source, link)

    def _crystalline_wikilink(self, source: Engram, link: Link) -> Reference:
        unprefixed, anchor = _split_anchor(link.target) if link.target[0] != "#" else (link.target, "")
        prefix, name = _split_prefix(unprefixed)
        domain = self._domains.get(prefix) if prefix else source.domain
        if domain is None:
            domain, name = source.domain, unprefixed
        whole = link.target.partition(":")[2].strip() if name != unprefixed else link.target
        if "#" in whole and (target := self._names.find(whole, ["title"], domain, strict=True)):
            return Reference(source, link, "note", target, whole, "", prefix)
        target = self._names.find(name, domain.profile.resolution, domain, strict=domain.profile.strict)
        if target := target or self._unreadable_named(name, domain):
            return Reference(source, link, "note", target, name, anchor, prefix)
        if posixpath.basename(name) in domain.profile.reserved_names:
            return Reference(source, link, "unchecked")
        return Reference(source, link, "missing-note", None, _split_prefix(unprefixed)[1], anchor, prefix)

    def _unreadable_named(self, name: str, domain: Domain) -> Engram | None:
        """A file whose title is unknown answers to anything like its file name."""
        found = self._names.find(name, ["slug"], domain, strict=False)
        return found if found and not found.readable else None

    def _wikilink(self, source: Engram, link: Link) -> Reference:
        name, anchor = _split_anchor(link.target)
        if not name:
            return Reference(source, link, "note", source, "", anchor)
        if name != link.target and (target := self._by_name(source, link.target, ("path", "title", "alias"))):
            return Reference(source, link, "note", target, link.target)
        defined = None
        if link.definition:
            path = unquote(link.definition.partition("#")[0])
            defined = self._markdown(source, link._replace(target=path))
            if "://" in path:
                return Reference(source, link, "unchecked")
            if defined.state in ("note", "file"):
                return defined._replace(link=link, anchor=anchor)
        tiers = source.profile.resolution
        prefix, inner = _split_prefix(name.removeprefix("memory://").replace("::", ":"))
        domain = self._domains.get(prefix)
        target = (
            self._by_name(source, name.removeprefix("memory://").partition("^")[0], tiers)
            or (
                domain
                and self._names.find(inner, domain.profile.resolution, domain, strict=domain.profile.strict)
            )
            or self._under_project_prefix(source, name.removeprefix("memory://"))
        )
        if target:
            return Reference(source, link, "note", target, name, anchor)
        path = posixpath.normpath(posixpath.join(posixpath.dirname(source.path), name))
        if file := self._other_files.get(fold(without_suffix(name)).strip("/")) or self._by_folded_path.get(
            fold(path)
        ):
            return Reference(source, link, "file", None, file)
        if (
            path.startswith("../")
            or "::" in name
            or "://" in name
            or (defined and defined.state == "unchecked")
        ):
            return Reference(source, link, "unchecked")
        if self._source.exists(path) or self._source.exists(f"{path}.md"):
            return Reference(source, link, "file", None, path)
        is_file = posixpath.splitext(name)[1].lower() in _FILE_SUFFIXES
        return Reference(source, link, "missing-file" if is_file else "missing-note", None, name, anchor)

    def _by_name(self, source: Engram, name: str, tiers: Sequence[str]) -> Engram | None:
        beside = posixpath.normpath(posixpath.join(posixpath.dirname(source.path), name))
        near = self._by_path.get(f"{beside}.md") or self._by_path.get(beside)
        if near:
            return near
        name = beside if name.startswith(("./", "../")) else name.strip("/ ")
        found = self._names.find(name, tiers, source.domain, strict=False)
        return found or (
            self._names.find(name, tiers, None, strict=False) if len(self._domains) > 1 else None
        )

    def _under_project_prefix(self, source: Engram, name: str) -> Engram | None:
        """`project/folder/note`, where the permalink is `folder/note`."""
        inner = name.replace("::", "/").partition("/")[2]
        found = self._names.find(inner, ["permalink"], source.domain, strict=False) if inner else None
        is_written = (
            found and "permalink" in found.frontmatter.values and fold(found.permalink) == fold(inner)
        )
        return found if is_written else None

    def _bare_name(self, source: Engram, link: Link) -> Reference:
        """A value such as `NL-CBW`, `ADR-0045` or `old.md`, which may also name no note at all."""
        target = (
            self._by_name(source, link.target, source.profile.resolution) if link.kind == "name" else None
        )
        number = adr_number(link.target)
        if number and not target:
            keys = (f"{posixpath.dirname(source.path)}/{number[0]}", str(number[0]))
            found = (self._names.find(key, ["number"], source.domain, strict=False) for key in keys)
            target = next(filter(None, found), None)
        if target:
            return Reference(source, link, "note", target, link.target)
        is_numbered_too = number and adr_number(posixpath.basename(source.path))
        names_a_note = is_numbered_too or without_suffix(link.target) != link.target
        return Reference(source, link, "missing-note" if names_a_note else "unchecked", None, link.target)

    def _markdown(self, source: Engram, link: Link) -> Reference:
        strict = source.profile.strict
        if not link.target:
            return Reference(source, link, "note", source, "", link.anchor)
        written = link.target if strict else link.target.partition("?")[0].replace("\\", "/")
        is_note = without_suffix(written) != written and not link.image
        paths = list(self._places(source, written))
        for path in paths:
            if found := self._at(source, link, path):
                return found
        path = paths[0] if paths else ""
        leaves = not path.startswith(source.domain.folder) if strict else self._is_elsewhere(source, written)
        is_placeholder = "?" in written if strict else any(mark in written for mark in "{}<>$*")
        if not paths or leaves or is_placeholder or posixpath.basename(path) in source.profile.reserved_names:
            return Reference(source, link, "unchecked")
        if not strict and self._is_obsidian_vault:
            by_name = self._wikilink(source, link._replace(target=written))
            if by_name.state in ("note", "file"):
                return by_name._replace(link=link, anchor=link.anchor)
        return Reference(source, link, "missing-note" if is_note else "missing-file", None, path, link.anchor)

    def _places(self, source: Engram, written: str) -> Iterator[str]:
        """The paths inside the archive that a Markdown link can mean."""
        folder = posixpath.dirname(source.path)
        if source.profile.strict and written.removeprefix("./").startswith("assets/"):
            bases = [source.domain.folder]
        elif written.startswith("/"):
            # Relative to a site or bundle, whose root may be any folder above.
            parts = folder.split("/")
            bases = [] if source.profile.strict else ["/".join(parts[:n]) for n in range(len(parts), -1, -1)]
        else:
            bases = [folder]
        for base in bases:
            path = posixpath.normpath(posixpath.join(base, written.lstrip("/")))
            if path != ".." and not path.startswith("../") and "\0" not in path:
                yield path

    def _is_elsewhere(self, source: Engram, written: str) -> bool:
        """A path from some root, whose first folder is nowhere above the note, belongs to another tree."""
        top, slash, _ = written.lstrip("/").partition("/")
        if not written.startswith("/"):
            return written.startswith("~")
        if not slash:
            return without_suffix(top) == top
        return not any(self._source.exists(path) for path in self._places(source, f"/{top}"))

    def _at(self, source: Engram, link: Link, path: str) -> Reference | None:
        spellings = [path]
        if not source.profile.strict and path not in self._by_path:
            # Site generators link to a page without its suffix, or as `.html`.
            page = path.removesuffix(".html")
            pages = (path, f"{page}.md") if without_suffix(path) == path else (path,)
            spellings = [self._by_folded_path.get(fold(spelling), spelling) for spelling in pages]
        for spelling in spellings:
            target = self._by_path.get(spelling)
            if target and (target.domain is source.domain or not source.profile.strict):
                return Reference(source, link, "note", target, spelling, link.anchor)
        file = next(filter(self._source.exists, spellings), None)
        return Reference(source, link, "file", None, file) if file else None


def _split_anchor(text: str) -> tuple[str, str]:
    name, _, anchor = text.partition("#")
    return name.strip(), anchor.strip()


def _split_prefix(text: str) -> tuple[str, str]:
    prefix, _, name = (part.strip() for part in text.partition(":"))
    return (prefix, name) if prefix and name and len(text.partition(":")[0].split(" ")) == 1 else ("", text)
