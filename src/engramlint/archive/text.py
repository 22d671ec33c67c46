"""Decoding, positions and the normal forms of text."""

import codecs
import hashlib
import re
import unicodedata
from bisect import bisect_right
from itertools import accumulate
from typing import NamedTuple

from engramlint.archive.limits import Unreadable
from engramlint.regex import lazy

_MARKS = (
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
# Unicode's White_Space: unlike `\s`, it leaves out U+001C to U+001F.
_WHITESPACE = lazy(r"[^\S\x1c-\x1f]+")
_NOT_ALPHANUMERIC = lazy(r"[\W_]+")
_ASCII_LOWER = {code: code + 32 for code in range(ord("A"), ord("Z") + 1)}
_SLUG_GAP = lazy(r"[^a-z0-9/-]+")
_SLUG_ALREADY = lazy(r"[a-z0-9]++(?:[/-][a-z0-9]++)*+")
_ASCII_WORDS = bytes(byte if chr(byte).isalnum() else 32 for byte in range(256)).lower()
# In a short text, counting lines from the last place asked for beats a table of them.
_QUICKER_TO_COUNT = 16_000
_UNICODE_SLUG_GAP = lazy(r"[^\w/-]+")
_ODD_SPACES = "\xa0\u2007\u2009\u202f\ufeff"
# Byte sequences that are common in UTF-8 and all but impossible in Windows-1252 text.
_CLEARLY_UTF8 = lazy(
    rb"""
      [\xc2\xc3\xc5] [\x80-\xbf]                  # Latin letters and signs
    | \xe2 [\x80-\x9f] [\x80-\xbf] | \xf0\x9f     # punctuation, symbols and emoji
    | (?: [\xc4-\xef] [\x80-\xbf]{1,2} ){2}       # a word in another script
    """,
    re.VERBOSE,
)


class Decoded(NamedTuple):
    """`bom + text.encode(encoding)` gives the file's bytes back."""

    text: str
    encoding: str
    bom: bytes


def decode(content: bytes) -> Decoded:
    """Read by the byte order mark, else as UTF-8, else as Windows-1252. A mix of the two is refused."""
    bom, encoding = next((mark for mark in _MARKS if content.startswith(mark[0])), (b"", "utf-8"))
    if not bom and len(content) >= 4:
        # UTF-16 without a mark shows as a NUL beside each of the first, ASCII, characters.
        if content[1] == content[3] == 0 and content[0]:
            encoding = "utf-16-le"
        elif content[0] == content[2] == 0 and content[1]:
            encoding = "utf-16-be"
    try:
        return Decoded(content[len(bom) :].decode(encoding), encoding, bom)
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        byte = f"0x{error.object[error.start]:02X}"
        refusal = Unreadable(f"byte {byte} is not valid {encoding.upper()}; save the file as UTF-8", line)
    if bom or encoding != "utf-8" or _CLEARLY_UTF8.search(content):
        raise refusal
    try:
        return Decoded(content.decode("cp1252"), "cp1252", b"")
    except UnicodeDecodeError:
        raise refusal from None


def unify_line_ends(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def plain_spaces(text: str) -> str:
    """No-break spaces as ordinary ones; positions stay."""
    for space in "" if text.isascii() else _ODD_SPACES:
        text = text.replace(space, " ")
    return text


def composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)


class Positions:
    """Turns offsets in a text into lines and columns, both counted from 1."""

    def __init__(self, text: str, first_line: int = 1) -> None:
        self._text = text
        self._first_line = first_line
        self._offset, self._line = 0, first_line
        self._starts: list[int] = []
        if len(text) > _QUICKER_TO_COUNT:
            self._starts += accumulate(map((1).__add__, map(len, text.split("\n"))), initial=0)

    def at(self, offset: int) -> tuple[int, int]:
        if self._starts:
            index = bisect_right(self._starts, offset) - 1
            return index + self._first_line, offset - self._starts[index] + 1
        if offset < self._offset:
            self._offset, self._line = 0, self._first_line
        self._line += self._text.count("\n", self._offset, offset)
        self._offset = offset
        return self._line, offset - self._text.rfind("\n", 0, offset)


def collapse(text: str) -> str:
    return _WHITESPACE.sub(" ", text).strip(" ")


def line_hash(text: str) -> str:
    """The hash by which an acknowledgment names a statement."""
    return hashlib.sha256(collapse(text).encode("utf-8", "replace")).hexdigest()


def norm(text: str) -> str:
    """Crystalline's comparison form: ASCII letters lowered, and only words kept."""
    if text.isascii():
        return b" ".join(text.encode().translate(_ASCII_WORDS).split()).decode()
    return _NOT_ALPHANUMERIC.sub(" ", text.translate(_ASCII_LOWER)).strip()


def fold(text: str) -> str:
    """A form that ignores case and Unicode composition."""
    return text.lower() if text.isascii() else unicodedata.normalize("NFC", text).casefold()


def key_form(word: str) -> str:
    """`Superseded by`, `superseded-by` and `supersededBy` are one key."""
    return "".join(fold(word).replace("_", "").replace("-", "").split())


def without_suffix(path: str) -> str:
    stem, dot, suffix = path.rpartition(".")
    return stem if dot and suffix.lower() in ("md", "markdown") else path


def slug(path: str, *, unicode: bool = False) -> str:
    """The permalink of a path. Crystalline's keeps ASCII only, which would merge names in other scripts."""
    stem = without_suffix(path)
    if _SLUG_ALREADY.fullmatch(stem):
        return stem
    gapped = (
        _UNICODE_SLUG_GAP.sub("-", fold(stem).replace("_", " "))
        if unicode
        else _SLUG_GAP.sub("-", stem.lower())
    )
    return "/".join(filter(None, [segment.strip("-") for segment in gapped.split("/")]))
