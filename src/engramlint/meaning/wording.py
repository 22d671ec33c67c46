"""Turning Markdown and titles into the plain words that the models read."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache

from engramlint.archive.dates import MONTHS
from engramlint.archive.text import collapse
from engramlint.meaning import lexicon
from engramlint.regex import lazy

NEUTRAL_TITLE = "Note"
MAX_PIECE = 360
_TITLE_WORDS = 12
_HEADING_WORDS = 6

_COMMENT = lazy(
    r"<!--(?:(?!<!--|-->).)*+-->|\[\^[^\[\]\s]*+\]|</?(?:br|b|i|em|strong|kbd|span|sub|sup)\b[^<>]*+>"
)
LINK = lazy(
    r"!?\[\[(?:[^\[\]|]*+\|)?([^\[\]]*+)\]\]|!?\[([^\[\]]*+)\](?:\((?:[^()]|\([^()]*+\))*+\)|\[[^\[\]]*+\])"
)
_STRUCK = lazy(r"~~[^~]*+~~")
_EMPHASIS = lazy(
    r"\*\*|==(?=\w)|(?<=\w)==|(?<![\w*`])[*_](?=\w[^*_`]{0,200}[*_](?!\w))|(?<=[\w.,!?])[*_](?![\w*`./])"
)
_CITATION = lazy(r"\s?\((?:[^()]{0,60}?)(?:\d{4}-\d\d-\d\d|#\d{2,}|[Ss]ession \d)[^()]{0,80}\)(?=\W*$)")
_WORD = lazy(r"[^\W_]+(?:['’][^\W_]+)?")
_SENTENCE_END = lazy(r"""[.!?]["'”’)*_]{0,3}\s+(?=["'“„(*_`\[]{0,3}[^\W\d_a-zäöü]|[*_]{0,2}`)|[。！？]""")
_ABBREVIATION = lazy(
    r"(?:\b(?:e\.g|i\.e|etc|vs|cf|dr|mr|mrs|ms|st|no|nr|art|approx|ca|bzw|ggf|inkl|std|prof|[a-z])|\b\d{1,2})\Z",
    re.IGNORECASE,
)
_CLAUSE_ENDS = ("; ", " - ", " — ", ": ", ", ", " ")

_MONTH = "|".join(sorted(MONTHS, key=len, reverse=True))
_TITLE_DATE = lazy(
    rf"\b\d{{4}}[-_./]\d\d(?:[-_./]\d\d)?(?:[T _-]\d\d[:-]?\d\d(?:[:-]?\d\d)?Z?)?\b|"
    r"\b\d\d?\.\d\d?\.\d{{2,4}}\b|"
    rf"\b(?:\d\d?\.? )?(?:{_MONTH})\.? (?:\d\d?, )?\d{{4}}\b",
    re.IGNORECASE,
)
_SERIAL = lazy(
    r"""^\W*(?:[^\W\d_]+[-_]){1,4}\d+[a-z]?\s*[:.–—-]\s     # Skill-Cache-004: ...
    | ^\W*\d+(?:[.):]\s|\s?[-–—_]\s?(?=[^\W\d]))            # 12. ...
    | \b(?:adr|rfc|note|notiz|memory|mem|entry|eintrag|decision|skill|pattern|rule|lesson|learning|fact|item|
           engram|erinnerung|chat|session|m|n)[-_ ]?\#?\d+[a-z]?\b
    | (?<![\w.:])0\d+(?![\w.:])
    | \b(?=[a-f-]*\d)[\da-f]{8}[\da-f-]*\b
    | \(\d+%\)
    | ^(?:(?:skill|pattern|decision|lesson|learning|observation|memory|note)s?[ ]?){1,2}:""",
    re.IGNORECASE | re.VERBOSE,
)
_SAYS_NOTHING = lexicon.any_of(
    "[\\d\\W]*, (?:untitled|notes?|notiz(?:en)?|memory|memories|entry|eintrag|erinnerung|unbenannt|misc|"
    "chat)[\\d\\W]*",
    whole=True,
)


def plain(markdown: str) -> str:
    """Without markup, struck-out words and a closing citation. Backticks stay: they mark a name."""
    text = markdown if markdown.isascii() else unicodedata.normalize("NFC", markdown)
    if "<" in text or "[" in text:
        text = LINK.sub(lambda match: match[1] or match[2] or "", _COMMENT.sub("", text))
    if "~~" in text:
        text = _STRUCK.sub("", text)
    if "(" in text:
        text = _CITATION.sub("", text)
    return collapse(_EMPHASIS.sub("", text))


def words(text: str) -> list[str]:
    return _WORD.findall(text.lower().replace("’", "'"))


def content_words(text: str) -> frozenset[str]:
    return frozenset(words(text)) - lexicon.STOP_WORDS


def overlap(first: frozenset[str], second: frozenset[str]) -> float:
    return len(first & second) / (len(first | second) or 1)


def clean_title(title: str) -> str:
    """Without dates and serial numbers, which a model would take for different subjects."""
    text = plain(title[:300])
    if " " not in text:
        text = re.sub(r"[-_]+", " ", _TITLE_DATE.sub(" ", text))
    text = _SERIAL.sub(" ", _TITLE_DATE.sub(" ", text).strip())
    text = collapse(re.sub(r"\(\W*\)", "", text)).strip(" :-–—_.,|")
    return "" if _SAYS_NOTHING.match(text) else text


@lru_cache(maxsize=4096)
def context(title: str, headings: tuple[str, ...]) -> str:
    """The title, and the innermost heading that adds to it and is short enough to be a subject."""
    subject = " ".join(clean_title(title).split()[:_TITLE_WORDS])
    room = min(_HEADING_WORDS, _TITLE_WORDS - len(subject.split()))
    for heading in map(clean_title, reversed(headings)):
        adds_words = content_words(heading) - content_words(subject)
        if adds_words and len(heading.split()) <= room and not lexicon.EMPTY_HEADING.match(heading):
            return " / ".join(filter(None, (subject, heading)))
    return subject or NEUTRAL_TITLE


def sentences(text: str) -> Iterator[tuple[int, int]]:
    """The start and end of each sentence."""
    start = counted = ticks = 0
    for match in _SENTENCE_END.finditer(text):
        ticks += text.count("`", counted, match.start())
        counted = match.start()
        if ticks % 2 == 0 and not _is_abbreviation(text, match):
            yield start, match.start() + len(match[0].rstrip())
            start = match.end()
    if start < len(text):
        yield start, len(text)


def _is_abbreviation(text: str, end: re.Match[str]) -> bool:
    found = _ABBREVIATION.search(text, max(0, end.start() - 8), end.start())
    if found and found[0].isdigit():
        # German writes "3. März"; elsewhere a number may well end a sentence.
        return next(iter(words(text[end.end() : end.end() + 12])), "") in MONTHS
    return bool(found) and text[end.start()] == "."


def pieces(text: str) -> Iterator[str]:
    """A text in parts that a model reads whole: sentences, and the clauses of very long ones."""
    if len(text) <= MAX_PIECE:
        yield text
        return
    for start, end in sentences(text):
        while end - start > MAX_PIECE:
            breaks = (text.rfind(mark, start + MAX_PIECE // 3, start + MAX_PIECE) for mark in _CLAUSE_ENDS)
            cut = next((found + 1 for found in breaks if found > 0), start + MAX_PIECE)
            yield text[start:cut].strip()
            start = cut
        yield text[start:end].strip()
