"""What a status, written as free text, says about a note."""

from functools import lru_cache
from typing import cast

from engramlint.archive.parts import Status, StatusClass
from engramlint.archive.profiles import Profile
from engramlint.archive.text import fold
from engramlint.regex import lazy

_STRUCK = lazy(r"~~[^~]*~~")
_WORD = lazy(r"[^\W\d_]+")
_IN_PART = lazy(r"(?:in part|partly|partially|teilweise)\b")
_LONGEST_PHRASE = 4


def classify_status(text: str, line: int, column: int, profile: Profile, *, in_frontmatter: bool) -> Status:
    return Status(text, *_meaning(text[:300], profile), line, column, in_frontmatter)


@lru_cache(maxsize=32)
def no_status(profile: Profile) -> Status:
    """One object for all such notes, which a cache file then holds once."""
    return classify_status("", 1, 1, profile, in_frontmatter=False)


def is_status_word(word: str, profile: Profile) -> bool:
    return _phrase(word) in _classes(profile)


@lru_cache(maxsize=1024)
def _meaning(text: str, profile: Profile) -> tuple[str, StatusClass]:
    word = text.strip().lower()
    if not profile.strict:
        word = _leading_phrase(text, profile) or word
    row = _classes(profile).get(word, profile.unlisted_status)
    return ("superseded", "retired") if row == "superseded" else (word, cast(StatusClass, row))


@lru_cache(maxsize=32)
def _classes(profile: Profile) -> dict[str, str]:
    form = str.lower if profile.strict else _phrase
    return {form(word): row for row, words in profile.statuses.items() for word in words}


def _phrase(text: str) -> str:
    # A status may be a bare sign, such as an emoji.
    return " ".join(_WORD.findall(fold(text))) or text.strip()


def _leading_phrase(text: str, profile: Profile) -> str | None:
    classes = _classes(profile)
    words: list[str] = _WORD.findall(fold(_STRUCK.sub("", text)))
    if words[:1] == ["status"]:
        # A tag: `#status/draft`.
        words = words[1:]
    if words[:1] == ["durch"] and classes.get(words[-1]) == "superseded":
        return words[-1]
    if _IN_PART.match(" ".join(words[1:3])) or _is_active_verb(words, text):
        return None
    leads = (" ".join(words[:count]) for count in range(_LONGEST_PHRASE, 0, -1))
    return next((lead for lead in leads if lead in classes), None)


def _is_active_verb(words: list[str], text: str) -> bool:
    # German "ersetzt" means "superseded" alone or before "durch", but "supersedes" before a name.
    return (
        words[:1] == ["ersetzt"]
        and words[1:2] not in (["durch"], ["von"], ["am"], ["seit"])
        and (len(words) > 1 or "[" in text)
    )
