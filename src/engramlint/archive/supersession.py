"""The many ways in which people write that one note replaces another.

A wrong reading here becomes an error on a healthy note, so a line counts only where its subject is the note.
"""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache

from engramlint.archive.labels import Section, preamble_end
from engramlint.archive.parts import PARTLY, SUPERSEDED_BY, SUPERSEDES, Link
from engramlint.archive.profiles import Profile
from engramlint.archive.status import is_status_word
from engramlint.archive.text import Positions
from engramlint.archive.text import key_form as key_form
from engramlint.regex import lazy

_PARTIAL = r"part(?:ly|ially|ial|s)|in[ _]part|teilweise"
IS_PARTIAL = lazy(rf"(?<![^\W_])(?:{_PARTIAL})(?![^\W_])", re.IGNORECASE)
ADR_NUMBER = lazy(r"(?:ADR[ _-]?#?(\d{1,6})|(0\d{2,5}))(?![\d/]|[.-]\d)", re.IGNORECASE)
_DATE = r"\(?\d[\d./-]{3,10}\)?"
_KINDS = "adr|rfc|decision|note|record|document|page|proposal|policy|entscheidung|notiz|dokument|seite"
# What may stand before the verb. Anything else is prose that merely mentions a supersession.
_LEAD = rf"""
    (?P<indent> [ \t]*+ ) [ \t>#|]*+ (?P<marker> [-*+][ \t]++ )?
    (?: \[! \w++ \] )? [^\w\n\[`]{{0,8}}?
    (?: (?P<label> status | note | hinweis | update | warning ) [*_: \t|]++ )?
    (?: (?P<status> [^\W\d]++ ) [*_]*+ (?: (?:[ ]on|[ ]am)? [ ]{_DATE} )? (?: [;,.:] | [ ][-–—(] ) [*_ ]*+ )?
    (?P<subject> (?: this | diese[rs]? ) (?: [ ](?:{_KINDS}) )? [ ] )?
    (?: (?: is | was | has[ ]been | ist | wurde ) [ ] )? (?: now[ ] )? [*_"']*+
    (?: (?:{_PARTIAL}) [ _-] )?
"""
# German puts the name inside the verb: "wurde durch X ersetzt", "löst X ab".
_SPLIT_VERBS = {
    "durch": (SUPERSEDED_BY, re.compile(r"(?:ersetzt|abgel(?:ö|o\u0308)st)\b")),
    "löst": (SUPERSEDES, re.compile(r"ab\b")),
}
_BETWEEN = lazy(rf"""(?:[ \t*_:,;&|"'(]|(?:and|und|the|(?:{_PARTIAL})(?: of)?)\b)*+""", re.IGNORECASE)
_NEXT_LINE = lazy(r"\n++(?P<indent>[ \t]*+)(?P<marker>[-*+][ \t]++)?")
_NEXT_ITEM = lazy(r"[^\n]*+\n(?P<indent>[ \t]*+)(?P<marker>[-*+][ \t]++)")
_SENTENCE = lazy(r"(?:[^.;\n]|\.\S){0,60}")
_CONDITION = lazy(r"\?|\b(?:if|once|when|proposed|planned|falls|sobald|wenn|geplant)\b", re.IGNORECASE)
_RESTRICTION = lazy(r"^s\b|\b(?:only|except|sections?|nur|abschnitt)\b", re.IGNORECASE)
_SECTION_ABOUT_THE_NOTE = lazy(
    r"status|relat|link|see also|reference|more info|supers|superc|beziehung|verweis|siehe", re.IGNORECASE
)


@lru_cache(maxsize=32)
def _relations(profile: Profile) -> dict[str, str]:
    rows = (SUPERSEDES, SUPERSEDED_BY)
    return {key_form(word): relation for relation in rows for word in profile.relations[relation]}


def relation_of(word: str, profile: Profile) -> str | None:
    """`supersedes` or `superseded_by`, if the word is a spelling of one."""
    return _relations(profile).get(key_form(word))


def _ascii(text: str) -> bytes:
    """For a quick search: lower case, with one byte for each character."""
    return text.encode("ascii", "replace").lower()


@lru_cache(maxsize=32)
def _verbs(profile: Profile) -> list[list[str]]:
    """Each spelling as its words, the longest first."""
    written = (*profile.relations[SUPERSEDES], *profile.relations[SUPERSEDED_BY], *_SPLIT_VERBS)
    forms = {unicodedata.normalize(form, verb) for verb in written if verb for form in ("NFC", "NFD")}
    return [re.split("[ _-]", verb) for verb in sorted(forms, key=lambda verb: (-len(verb), verb))]


@lru_cache(maxsize=32)
def _stems(profile: Profile, is_ascii: bool) -> frozenset[bytes]:
    """What to search a text for. Each search reads all of it, so spellings that start alike share one."""
    verbs = (words[0] for words in _verbs(profile) if words[0].isascii() or not is_ascii)
    return frozenset(_ascii(verb)[:5] for verb in verbs)


@lru_cache(maxsize=32)
def _declaration(profile: Profile) -> re.Pattern[str]:
    verbs = "|".join(r"[ \t_-]?".join(map(re.escape, words)) for words in _verbs(profile))
    dated = rf"(?P<dated> (?:superseded|replaced) (?:[ ]on)? [ ]{_DATE} [ ]by )"
    return re.compile(rf"{_LEAD} (?: (?P<verb>{verbs}) | {dated} ) (?![^\W_])", re.IGNORECASE | re.VERBOSE)


class Declarations:
    """The lines of a text that declare a supersession."""

    def __init__(
        self, text: str, positions: Positions, profile: Profile, sections: Sequence[Section] = ()
    ) -> None:
        self._text = text
        self._positions = positions
        self._profile = profile
        self._sections = sections

    def mark(self, links: dict[int, Link], is_retired: bool) -> None:
        """Give the links, keyed by offset, their relation, and add those written as a bare number."""
        for start in sorted(set(self._lines_with_a_verb())):
            match = _declaration(self._profile).match(self._text, start)
            if not match or (match["dated"] and not is_retired):
                continue
            verb = match["verb"] or SUPERSEDED_BY
            relation, closer = _SPLIT_VERBS.get(key_form(verb)) or (relation_of(verb, self._profile), None)
            declared, between, end = self._named_after(match, links)
            if not relation or not declared or (closer and not closer.match(self._text, end)):
                continue
            # A retired note has a successor somewhere, so less evidence is needed.
            is_expected = is_retired and relation == SUPERSEDED_BY
            rest = sentence[0] if (sentence := _SENTENCE.match(self._text, end)) else ""
            if not is_expected and (_CONDITION.search(rest) or not self._is_about_the_note(match, relation)):
                continue
            in_part = IS_PARTIAL.search(f"{match[0]} {between} {rest}") or (
                not is_expected and _RESTRICTION.search(rest)
            )
            for offset, link in declared.items():
                names_a_section = relation == SUPERSEDES and (
                    link.anchor or "#" in link.target.replace("# ", "")
                )
                links[offset] = link._replace(
                    relation=PARTLY + relation if in_part or names_a_section else relation
                )

    def _lines_with_a_verb(self) -> Iterator[int]:
        lowered = _ascii(self._text)
        for stem in _stems(self._profile, self._text.isascii()):
            offset = lowered.find(stem)
            while offset >= 0:
                yield lowered.rfind(b"\n", 0, offset) + 1
                line_end = lowered.find(b"\n", offset)
                offset = lowered.find(stem, line_end + 1) if line_end >= 0 else -1

    def _named_after(self, verb: re.Match[str], links: dict[int, Link]) -> tuple[dict[int, Link], str, int]:
        """The run of links after a verb, the words between them, and where it ends."""
        declared: dict[int, Link] = {}
        between: list[str] = []
        offset = verb.end()
        next_name: re.Pattern[str] | None = _NEXT_LINE
        while gap := _BETWEEN.match(self._text, offset):
            offset = gap.end()
            between.append(gap[0])
            link = self._link_at(offset, links)
            if link and not declared:
                next_name = None
            elif not link and next_name and (below := next_name.match(self._text, offset)):
                # The name follows on the next line, or several in a list below a heading or label.
                is_sibling = verb["marker"] and len(below["indent"]) <= len(verb["indent"])
                link = None if is_sibling else self._link_at(below.end(), links)
                offset = below.end() if link else offset
                next_name = _NEXT_ITEM if below["marker"] else None
            if not link:
                break
            declared[offset] = link
            offset += link.end_column - link.column
        return declared, " ".join(between), offset

    def _link_at(self, offset: int, links: dict[int, Link]) -> Link | None:
        if offset in links or not (number := ADR_NUMBER.match(self._text, offset)):
            return links.get(offset)
        line, column = self._positions.at(offset)
        return Link(number[1] or number[2], "number", line, column, column + len(number[0]))

    def _is_about_the_note(self, match: re.Match[str], relation: str) -> bool:
        if match["status"] and not is_status_word(match["status"], self._profile):
            return False
        is_field = "_" in match["verb"] or self._text.startswith("::", match.end())
        names_the_note = len((match["subject"] or "").split()) > 1
        if names_the_note or (is_field and not match["indent"]):
            return True
        if self._continues_a_sentence(match):
            return False
        # Whatever supersedes a note, that note is superseded. But what is superseded may be any topic.
        if relation == SUPERSEDES:
            return True
        index = bisect_right(self._sections, match.end(), key=lambda section: section.start) - 1
        heading = self._sections[index].text.lower() if index >= 0 else ""
        if _SECTION_ABOUT_THE_NOTE.search(heading[:100]) and (
            heading == "status" or len(match["indent"]) < 2
        ):
            return True
        return len(match["indent"]) < 2 and match.start() < self._preamble_end

    @cached_property
    def _preamble_end(self) -> int:
        return preamble_end(self._text, self._sections)

    def _continues_a_sentence(self, match: re.Match[str]) -> bool:
        """Hard-wrapped prose can put the verb first on a line."""
        start = match.start()
        if match["marker"] or match["label"] or not match[0].islower() or not start:
            return False
        previous = self._text[self._text.rfind("\n", 0, start - 1) + 1 : start].strip(" \t\n>")
        is_prose = bool(previous) and not previous.startswith(("#", "|")) and previous[-1] not in ".!?:"
        return is_prose and not is_status_word(previous.rpartition(":")[2], self._profile)
