"""The error that a user can act on."""

from collections.abc import Iterable


class EngramlintError(Exception):
    """Something could not run. The message is one line: the cause, then the next step."""


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """A suffix for a message about an unknown word, naming the nearest valid one."""
    import difflib

    by_folded = {choice.lower(): choice for choice in choices}
    nearest = difflib.get_close_matches(word.lower()[:100], by_folded, n=1, cutoff=0)
    return f"; did you mean `{by_folded[nearest[0]]}`?" if nearest else ""
