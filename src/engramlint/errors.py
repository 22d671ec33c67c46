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


def how_to_install(extra: str) -> str:
    """Names the extra's own packages: we are not on PyPI, so our name could fetch a stranger's."""
    from importlib import metadata

    declared = (line.replace('"', "'").partition(";") for line in metadata.requires("engramlint") or ())
    packages = [f'"{name.strip()}"' for name, _, marker in declared if f"extra == '{extra}'" in marker]
    return f"run `pip install {' '.join(packages)}` in engramlint's environment"
