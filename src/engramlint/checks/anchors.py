"""The places in an engram that a link's `#fragment` can name."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from functools import cached_property

from engramlint import Engram, fold
from engramlint.checks.suggestions import NearNames
from engramlint.regex import lazy

_NOT_ALPHANUMERIC = lazy(r"[\W_]+")
_MARKUP = lazy(r"\]\([^()]*+\)|\]\[[^\[\]]*+\]|\[\^[^\[\]]*+\]|<[^<>]*+>|\[\[[^\[\]|]*+\||\{[:#][^{}]*+\}")
_SHORTCODE = lazy(r":[a-z0-9_+-]{1,40}:")
_EXPLICIT_ID = lazy(
    r"""\b(?:id|name)[ \t]*+=[ \t]*+(?:"([^"\n]{1,200})"|'([^'\n]{1,200})'|([^\s"'<>]{1,200}))"""
    r"|\{:?[ \t]*+(?:\.[\w-]{1,80}[ \t]++){0,4}#([^\s{}]{1,200})|^\(([\w-]{1,200})\)=",
    re.MULTILINE,
)
_OTHER_HEADING = lazy(
    r"^(.++)\n {0,3}(?:=++|-++)[ \t]*+$|<h[1-6]\b[^<>]*+>(.{1,300}?)</h[1-6]>", re.MULTILINE
)
_BLOCK_ID = lazy(r"\^([\w-]++)[ \t]*+$", re.MULTILINE)
_FOOTNOTE_LABEL = lazy(r"\[\^([^\[\]\s]++)\]")
_FOOTNOTE = lazy(r"(?:fnref|fn|footnote-ref|footnote)[:_-]?(.+)")
_REPEAT = lazy(r"(.+)[-_](\d{1,4})")
# The page's top, source lines, text fragments, viewers' parameters, routes and placeholders.
_NO_HEADING = lazy(r"(?:top|readme|footnotes|l\d+(?:c\d+)?(?:-l?\d+(?:c\d+)?)?)$|:~:|[a-z]+=|[!/]|.*\{[{%]")
_GERMAN = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue"})
_SUGGESTED_FROM = 0.6


def _key(text: str) -> str:
    """Tools differ in what becomes of spaces and punctuation, so neither counts."""
    return _NOT_ALPHANUMERIC.sub("", fold(text))


def _spellings(heading: str) -> set[str]:
    import html

    rendered = html.unescape(_MARKUP.sub("", heading))
    keys = {_key(heading), _key(rendered), _key(_SHORTCODE.sub("", rendered))}
    for key in [key for key in keys if not key.isascii()]:
        for form in (key, key.translate(_GERMAN), unicodedata.normalize("NFKD", key)):
            keys.add(form.encode("ascii", "ignore").decode())
    # Jekyll's kramdown and Pandoc drop what comes before the first letter.
    return keys | {key.lstrip("0123456789") or "section" for key in keys}


class Anchors:
    """The cheap, usual readings are tried first; the body is searched only if they fail."""

    def __init__(self, engram: Engram) -> None:
        self._engram = engram
        self._plain = {_key(heading.text) for heading in engram.headings}

    def has(self, anchor: str) -> bool:
        if _key(anchor) in self._plain:
            return True
        anchor = fold(anchor).removeprefix("user-content-")
        if _NO_HEADING.match(anchor) or not _key(anchor) or self._names(anchor):
            return True
        # Obsidian names a heading below another as `outer#inner`.
        return "#" in anchor and all(map(self._names, filter(None, anchor.split("#"))))

    def nearest(self, anchor: str) -> str | None:
        best = self._near.scored(_key(anchor), _SUGGESTED_FROM)
        return self._texts[best[0][1]] if best else None

    def _names(self, anchor: str) -> bool:
        if anchor.startswith("^"):
            return anchor[1:] in self._block_ids or anchor[1:] in self._footnotes
        if _key(anchor) in self._headings or anchor in self._explicit_ids:
            return True
        repeat, footnote = _REPEAT.fullmatch(anchor), _FOOTNOTE.fullmatch(anchor)
        # The second of two equal headings is `-1` on GitHub, and `-2` elsewhere.
        if repeat and self._headings[_key(repeat[1])] >= max(2, int(repeat[2])):
            return True
        return bool(
            footnote and self._footnotes and (footnote[1].isdigit() or footnote[1] in self._footnotes)
        )

    def _heading_texts(self) -> Iterator[str]:
        known = {heading.text for heading in self._engram.headings}
        yield from (heading.text for heading in self._engram.headings)
        others = (match[1] or match[2] for match in _OTHER_HEADING.finditer(self._text))
        yield from (text for text in (self._engram.title, *others) if text.strip() not in known)

    @cached_property
    def _text(self) -> str:
        return "\n".join(line for _, line in self._engram.unfenced_lines)

    @cached_property
    def _headings(self) -> Counter[str]:
        return Counter(key for text in self._heading_texts() for key in _spellings(text))

    @cached_property
    def _explicit_ids(self) -> set[str]:
        return {fold("".join(groups)) for groups in _EXPLICIT_ID.findall(self._text)}

    @cached_property
    def _block_ids(self) -> set[str]:
        return set(map(fold, _BLOCK_ID.findall(self._text)))

    @cached_property
    def _footnotes(self) -> set[str]:
        return set(map(fold, _FOOTNOTE_LABEL.findall(self._text)))

    @cached_property
    def _texts(self) -> dict[str, str]:
        return {_key(heading.text): heading.text for heading in self._engram.headings}

    @cached_property
    def _near(self) -> NearNames:
        return NearNames(list(self._texts))
