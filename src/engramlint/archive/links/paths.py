"""Markdown links, as editors, forges and site generators follow them."""

from collections.abc import Iterator

from engramlint.archive.engram import Engram
from engramlint.archive.links.index import Index, Reference, State, folder_of, join
from engramlint.archive.parts import Link
from engramlint.archive.text import fold, without_suffix
from engramlint.archive.tools import folders_above
from engramlint.regex import lazy

# A placeholder, a home folder, or a site generator's own root, as in `@site/`.
_NOT_A_PATH = lazy(r"[{}<>$*]|^[~@]|^(?:\.{3}|…)$")
_LINE_NUMBER = lazy(r":\d[\d:-]{0,20}$")
_PAGE_FILES = (".md", "/index.md", "/_index.md")


def markdown_link(index: Index, source: Engram, link: Link) -> Reference:
    # Most links name a note exactly.
    path = join(folder_of(source.path), link.target)
    if path in index.notes and link.target[0] != "/":
        return Reference(source, link, "note", index.notes[path], path, link.anchor)
    # The rest are costly, and neighbours tend to repeat them. Only a site's addresses differ by note.
    is_note = without_suffix(link.target) != link.target and "?" not in link.target
    question = (folder_of(source.path) if is_note else source.path, link.target, link.anchor, link.image)
    if question not in index.followed:
        index.followed[question] = _by_other_spellings(index, source, link)
    return Reference(source, link, *index.followed[question][2:])


def _by_other_spellings(index: Index, source: Engram, link: Link) -> Reference:
    written = _LINE_NUMBER.sub("", link.target.partition("?")[0].replace("\\", "/"))
    places = list(_places(index, source, written))
    for place in places:
        if found := _at(index, source, link, place):
            return found
    is_note = without_suffix(written) != written
    if not places or _NOT_A_PATH.search(written) or _is_elsewhere(index, source, written, is_note=is_note):
        return Reference(source, link, "unchecked")
    state: State = "missing-note" if is_note and not link.image else "missing-file"
    return Reference(source, link, state, None, places[0], link.anchor)


def _places(index: Index, source: Engram, written: str) -> Iterator[str]:
    """The paths inside the archive that a link can mean."""
    # The root of a site or bundle may be any folder above.
    from_a_root = written.startswith("/") or (
        not written.startswith(".") and index.tools.uses("docusaurus", source.path)
    )
    for base in folders_above(source.path) if from_a_root else [folder_of(source.path)]:
        if path := join(base, written):
            yield path


def _at(index: Index, source: Engram, link: Link, path: str) -> Reference | None:
    spellings = [path]
    if without_suffix(path) == path:
        # Site generators link to a page without its suffix, or as `.html`.
        spellings += (path.removesuffix(".html") + ending for ending in _PAGE_FILES)
    for spelling in spellings:
        listed = spelling if spelling in index.notes else index.by_folded_path.get(fold(spelling))
        if listed in index.notes:
            return Reference(source, link, "note", index.notes[listed], listed, link.anchor)
        if listed:
            return Reference(source, link, "file", None, listed)
    return Reference(source, link, "file", None, path) if index.exists(path) else None


def _is_elsewhere(index: Index, source: Engram, written: str, *, is_note: bool) -> bool:
    """Whether the link is into another tree, or is an address that only a built site has."""
    if not is_note and (index.tools.uses("site", source.path) or index.tools.uses("docusaurus", source.path)):
        is_page = written.endswith(".html") or "." not in written.rpartition("/")[2]
        as_from_folder = join(f"{without_suffix(source.path)}/", written)
        if is_page or written.startswith("/") or (as_from_folder and index.exists(as_from_folder)):
            return True
    if not written.startswith("/"):
        return False
    top, slash, _ = written.lstrip("/").partition("/")
    if not slash:
        return not is_note
    return top == ".." or not any(index.exists(base + top) for base in folders_above(source.path))
