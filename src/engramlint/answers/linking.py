"""Writing a link to a note the way its neighbours are linked, and so that it resolves."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property

from engramlint.answers.draft import Refusal
from engramlint.archive.archive import Archive
from engramlint.archive.engram import Domain, Engram
from engramlint.archive.links import Resolver
from engramlint.archive.names import adr_number
from engramlint.archive.parts import Link, LinkKind
from engramlint.archive.supersession import key_form
from engramlint.archive.text import collapse, fold, without_suffix

_BREAKS_A_WIKILINK = re.compile(r"[\[\]|#^`\\\n]|%%|<[!%]|\{\{|\$")
_BREAKS_A_DESTINATION = re.compile(r"""[\x00-\x20%()<>#?\[\]\\"'`|&:*${}]""")
_BREAKS_A_LABEL = re.compile(r"[\[\]`<>\\|$%]")
_ADR_FOLDER = re.compile(r"\badrs?\b|decision|entscheid", re.IGNORECASE)
_ADR_STATUSES = frozenset({"accepted", "proposed"})


class Linker:
    def __init__(self, archive: Archive) -> None:
        self.archive = archive
        self._resolver = Resolver(archive.engrams, archive.domains, archive.files, archive.source)
        self._usual_keys: dict[str, str] = {}

    def link(self, source: Engram, target: Engram) -> str:
        """A whole link, for a note's body."""
        if self.prefers_wikilinks(source) and (name := self.wiki_name(source, target)):
            return f"[[{name}]]"
        if not self.reaches(source, target, relative_path(source, target), "markdown"):
            raise Refusal(f"no link in {source.path} can reach {target.path}; give that a title of its own")
        label = collapse(_BREAKS_A_LABEL.sub("", target.title)) or "this note"
        return f"[{label}]({escaped(relative_path(source, target))})"

    def name(self, source: Engram, target: Engram) -> str:
        """A frontmatter value that names the target."""
        if number := self.adr_name(source, target):
            return number
        path = relative_path(source, target)
        if self.prefers_wikilinks(source) or not self.reaches(source, target, path, "name"):
            return self.link(source, target)
        return path

    def adr_name(self, source: Engram, target: Engram) -> str | None:
        """`ADR-0045`, between two numbered decision records."""
        names = [posixpath.basename(engram.path) for engram in (source, target)]
        digits = re.search(r"\d+", names[1])
        is_record = _ADR_FOLDER.search(source.path) or _ADR_STATUSES & {
            source.status.word,
            target.status.word,
        }
        if digits and is_record and all(map(adr_number, names)) and not source.profile.strict:
            return f"ADR-{digits[0]}" if self.reaches(source, target, digits[0], "number") else None
        return None

    def wiki_name(self, source: Engram, target: Engram, *, like: str = "") -> str | None:
        """The text between the brackets. `like` is the name that it replaces."""
        prefix = (
            f"{target.domain.name}:" if target.domain is not source.domain and source.profile.strict else ""
        )
        for name in self._names(source, target, like):
            is_shared = self._namesakes[target.domain, fold(name)] > 1
            can_be_written = not is_shared and not _BREAKS_A_WIKILINK.search(name)
            if can_be_written and self.reaches(source, target, prefix + name, "wiki"):
                return prefix + name
        return None

    def reaches(self, source: Engram, target: Engram, written: str, kind: LinkKind) -> bool:
        return self.resolve(source, Link(written, kind, 1, 1, 1)) == target.path

    def resolve(self, source: Engram, link: Link) -> str | None:
        """The path of the note that a link reaches. `source` may be a draft's."""
        found = self._resolver.resolve(source, link).target
        return found.path if found else None

    def prefers_wikilinks(self, engram: Engram) -> bool:
        counts = _link_kinds(engram) or self._kinds_by_domain.get(engram.domain, Counter())
        return engram.profile.strict or counts["wiki"] > counts["markdown"]

    def usual_key(self, meaning: str) -> str:
        """The frontmatter key that most notes of the archive use for a relation or a date."""
        if meaning not in self._usual_keys:
            used = Counter(filter(None, (own_key(engram, meaning) for engram in self.archive.engrams)))
            self._usual_keys[meaning] = max(used, key=used.__getitem__, default=meaning)
        return self._usual_keys[meaning]

    def _names(self, source: Engram, target: Engram, like: str) -> Iterator[str]:
        path = without_suffix(target.path_in_domain)
        has_permalink = "permalink" in target.frontmatter.values
        if source.profile.strict:
            yield from (target.permalink,) if like and like == like.lower() and " " not in like else ()
            yield from (target.title, target.permalink, target.path_in_domain)
        else:
            # Tools that write permalinks resolve titles; the others know only file names.
            yield from (path,) if "/" in like else (target.title,) if has_permalink else ()
            yield from (posixpath.basename(path), path, f"./{without_suffix(relative_path(source, target))}")

    @cached_property
    def _namesakes(self) -> Counter[tuple[Domain, str]]:
        """Which of two notes a shared name reaches can change, for example when one is retired."""

        def names(engram: Engram) -> set[str]:
            stem = () if engram.profile.strict else (without_suffix(posixpath.basename(engram.path)),)
            return {fold(name) for name in (engram.title, engram.permalink, *stem)}

        return Counter((engram.domain, name) for engram in self.archive.engrams for name in names(engram))

    @cached_property
    def _kinds_by_domain(self) -> dict[Domain, Counter[str]]:
        kinds: dict[Domain, Counter[str]] = {}
        for engram in self.archive.engrams:
            kinds.setdefault(engram.domain, Counter()).update(_link_kinds(engram))
        return kinds


def own_key(engram: Engram, meaning: str) -> str | None:
    """The note's frontmatter key for a field or a relation, even if it has no value."""
    profile, values = engram.profile, engram.frontmatter.values
    form = str if profile.strict else key_form
    by_form = {form(key): key for key in reversed(values)}
    names = profile.keys.get(meaning) or profile.relations.get(meaning, ()) if values else ()
    keys = [by_form[form(name)] for name in names if form(name) in by_form]
    return next((key for key in keys if values[key].data not in (None, "", ())), keys[0] if keys else None)


def relative_path(source: Engram, target: Engram) -> str:
    return posixpath.relpath(f"/{target.path}", posixpath.dirname(f"/{source.path}"))


def escaped(path: str) -> str:
    """A path as the destination of a Markdown link."""
    return _BREAKS_A_DESTINATION.sub(lambda match: f"%{ord(match[0]):02X}", path)


def _link_kinds(engram: Engram) -> Counter[str]:
    return Counter(link.kind for link in engram.links if link.kind in ("wiki", "markdown") and not link.image)
