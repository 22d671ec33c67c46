"""Crystalline's resolution: exact names, and never across a domain without its prefix."""

import posixpath

from engramlint.archive.engram import Engram
from engramlint.archive.links.index import Index, Reference, folder_of, join, split_anchor, split_prefix
from engramlint.archive.parts import Link


def wikilink(index: Index, source: Engram, link: Link) -> Reference:
    unanchored, anchor = split_anchor(link.target) if link.target[0] != "#" else (link.target, "")
    prefix, unprefixed = split_prefix(unanchored)
    if prefix in index.domains:
        domain, name, unsplit = index.domains[prefix], unprefixed, link.target.partition(":")[2].strip()
    else:
        domain, name, unsplit = source.domain, unanchored, link.target
    if "#" in unsplit and (target := index.names.find(unsplit, ["title"], domain, strict=True)):
        return Reference(source, link, "note", target, unsplit, "", prefix)
    target = index.names.find(name, domain.profile.resolution, domain, strict=domain.profile.strict)
    # A file whose title is unknown answers to anything like its file name.
    if target := target or index.unreadable_names.find(name, ["slug"], domain, strict=False):
        return Reference(source, link, "note", target, name, anchor, prefix)
    if posixpath.basename(name) in domain.profile.reserved_names:
        return Reference(source, link, "unchecked")
    return Reference(source, link, "missing-note", None, unprefixed, anchor, prefix)


def markdown_link(index: Index, source: Engram, link: Link) -> Reference:
    home = source.domain.folder
    is_asset = link.target.removeprefix("./").startswith("assets/")
    path = join(home if is_asset else folder_of(source.path), link.target)
    if path is None or link.target.startswith("/") or not f"{path}/".startswith(home):
        return Reference(source, link, "unchecked")
    target = index.notes.get(path)
    if target and target.domain is source.domain and not link.image:
        return Reference(source, link, "note", target, path, link.anchor)
    if index.exists(path):
        return Reference(source, link, "file", None, path)
    if "?" in link.target or posixpath.basename(path) in source.profile.reserved_names:
        return Reference(source, link, "unchecked")
    is_note = path.lower().endswith(source.profile.suffixes) and not link.image and not is_asset
    return Reference(source, link, "missing-note" if is_note else "missing-file", None, path, link.anchor)
