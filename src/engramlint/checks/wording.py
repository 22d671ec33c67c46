"""Phrases that the messages of several rules share."""

from collections.abc import Iterable

_NAMED = 3
_QUOTED_LENGTH = 80


def quoted(text: str) -> str:
    """The author's words, cut to fit a message."""
    return f"`{text}`" if len(text) <= _QUOTED_LENGTH else f"`{text[: _QUOTED_LENGTH - 3]}...`"


def listed(texts: Iterable[str]) -> str:
    """`a`, `b`, `c` and 2 more."""
    distinct = list(dict.fromkeys(texts))
    parts = [quoted(text) for text in distinct[:_NAMED]]
    if len(distinct) > _NAMED:
        parts.append(f"{len(distinct) - _NAMED} more")
    return " and ".join(filter(None, (", ".join(parts[:-1]), parts[-1])))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
