"""Wikilinks and bare names, as Obsidian, Basic Memory, Foam, Logseq and Dendron follow them."""

import posixpath
import re
from collections.abc import Sequence
from urllib.parse import unquote

from engramlint.archive.engram import Engram
from engramlint.archive.links import paths
from engramlint.archive.links.index import Index, Reference, folder_of, join, split_anchor, split_prefix
from engramlint.archive.names import adr_number
from engramlint.archive.parts import LINKS_TO, Link
from engramlint.archive.text import fold, without_suffix
from engramlint.regex import lazy

_ATTACHMENT = lazy(
    r"""\.(?: png|jpe?g|gif|webp|svg|bmp|avif|heic|tiff? | mp[34]|m4a|mov|mkv|wav|webm|og[gv]|flac
            | pdf|epub|pptx?|docx?|xlsx?|od[pst]|txt|csv|json|ya?ml|toml|xml|zip | canvas|base|drawio )$""",
    re.IGNORECASE | re.VERBOSE,
)
_SCHEME = lazy(r"^(?:memory://|dendron://[^/]*+/)")
# A citation mark or an index, as in `x[[1]]`.
_SMALL_NUMBER = lazy(r"\d{1,3}")
_NUMBER_ALONE = lazy(r"adr|0|#?\d+$", re.IGNORECASE)


def wikilink(index: Index, source: Engram, link: Link) -> Reference:
    found = _follow(index, source, link, link.target)
    if link.label and index.tools.uses("label-first", source.path):
        swapped = _follow(index, source, link, link.label)
        found = swapped if swapped.state == "note" or found.state != "note" else found
    # In Logseq, a page exists as soon as it is linked.
    if found.state == "missing-note" and index.tools.uses("logseq", source.path):
        return Reference(source, link, "unchecked")
    return found


def as_obsidian_would(index: Index, missing: Reference) -> Reference:
    """In a vault, a Markdown link finds a file by its name, as a wikilink does."""
    source, link = missing.source, missing.link
    if not index.tools.uses("obsidian", source.path):
        return missing
    found = _follow(index, source, link, link.target)
    return found._replace(anchor=link.anchor) if found.state in ("note", "file") else missing


def _follow(index: Index, source: Engram, link: Link, written: str) -> Reference:
    name, anchor = split_anchor(written)
    if not name or name.startswith("^"):
        return Reference(source, link, "note", source, "", anchor)
    if name != written and (target := _by_name(index, source, link, written, ("path", "title", "alias"))):
        return Reference(source, link, "note", target, written)
    if link.definition:
        if "://" in link.definition:
            return Reference(source, link, "unchecked")
        path = unquote(link.definition.partition("#")[0])
        defined = paths.markdown_link(index, source, link._replace(target=path or "."))
        if defined.state in ("note", "file"):
            return defined._replace(link=link, anchor=anchor)
        is_outside = defined.state == "unchecked"
    else:
        is_outside = False
    if target := _note_named(index, source, link, _SCHEME.sub("", name)):
        return Reference(source, link, "note", target, name, anchor)
    if file := _file_named(index, source, name):
        return Reference(source, link, "file", None, file)
    is_outside = is_outside or join(folder_of(source.path), name) is None or "::" in name or "://" in name
    if is_outside or _SMALL_NUMBER.fullmatch(name) or name.endswith("*"):
        return Reference(source, link, "unchecked")
    return Reference(
        source, link, "missing-file" if _ATTACHMENT.search(name) else "missing-note", None, name, anchor
    )


def _note_named(index: Index, source: Engram, link: Link, name: str) -> Engram | None:
    if found := _by_name(index, source, link, name.partition("^")[0], source.profile.resolution):
        return found
    prefix, inner = split_prefix(name.replace("::", ":"))
    if domain := index.domains.get(prefix):
        return index.names.find(inner, domain.profile.resolution, domain, strict=domain.profile.strict)
    # `project/folder/note`, where the permalink is `folder/note`.
    inner = name.replace("::", "/").partition("/")[2]
    found = index.names.find(inner, ["permalink"], source.domain, strict=False) if inner else None
    is_written = found and found.writes_permalink and fold(found.permalink) == fold(inner)
    return found if is_written else None


def _by_name(index: Index, source: Engram, link: Link, name: str, tiers: Sequence[str]) -> Engram | None:
    beside = join(folder_of(source.path), name) or ""
    found = index.notes.get(f"{beside}.md") or index.notes.get(beside)
    name = beside if name.startswith(("./", "../")) else name.strip("/ ")
    found = found or index.names.find(name, tiers, source.domain, strict=False)
    if found is source and link.relation != LINKS_TO:
        # A new version often has the name of the one that it supersedes.
        namesakes = (
            index.names.find(name, [tier], source.domain, strict=False, last=last)
            for tier in tiers
            for last in (False, True)
        )
        return next((other for other in namesakes if other and other is not source), source)
    if not found and index.has_several_domains:
        return index.names.find(name, tiers, None, strict=False)
    return found


def _file_named(index: Index, source: Engram, name: str) -> str | None:
    """An attachment, or a note that is excluded or ignored."""
    beside = join(folder_of(source.path), name)
    listed = index.other_files.get(fold(without_suffix(name)).strip("/"))
    if listed := listed or index.by_folded_path.get(fold(beside or "")):
        return listed
    places = [beside, join("", name)]
    if (vault := index.tools.home("obsidian", source.path)) is not None:
        places += (join(vault, name), join(index.tools.attachment_folder(vault), name))
    return next(
        (path for path in places if path and (index.exists(path) or index.exists(f"{path}.md"))), None
    )


def bare_name(index: Index, source: Engram, link: Link) -> Reference:
    """A value such as `NL-CBW`, `ADR-0045` or `old.md`, which may also name no note at all."""
    name = link.target
    target = _by_name(index, source, link, name, source.profile.resolution) if link.kind == "name" else None
    number = adr_number(name) if _NUMBER_ALONE.match(name) else None
    if number and not target:
        keys = (f"{posixpath.dirname(source.path)}/{number[0]}", str(number[0]))
        found = (index.names.find(key, ["number"], source.domain, strict=False) for key in keys)
        target = next(filter(None, found), None)
    if target:
        return Reference(source, link, "note", target, name)
    is_file_name = without_suffix(name) != name and "://" not in name
    if is_file_name and (file := _file_named(index, source, name)):
        return Reference(source, link, "file", None, file)
    is_inside = is_file_name and join(folder_of(source.path), name) is not None
    is_numbered_too = number and adr_number(posixpath.basename(source.path))
    return Reference(
        source, link, "missing-note" if is_inside or is_numbered_too else "unchecked", None, name
    )
