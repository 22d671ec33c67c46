"""Patterns in the syntax of `.gitignore`.

The usual library turns `*a*a*a*a*a*a*b` into a regular expression that backtracks for hours, and a
repository is untrusted. Here each wildcard takes its first fit and never gives it up, as in `fnmatch`.
"""

import re
from collections.abc import Iterable

from engramlint.regex import lazy

_TOKEN = lazy(
    r"""
      \*++ | \\.
    | \[ [!^]?+ \]?+ (?: \[:[a-z]++:\] | \\. | [^\]] )*+ \]    # a set of characters
    | .
    """,
    re.VERBOSE | re.DOTALL,
)
_SET_MEMBER = lazy(r"\[:([a-z]+):\]|\\?(.)(?:-\\?(.))?", re.DOTALL)
_CLASSES = {
    "alnum": "a-zA-Z0-9",
    "alpha": "a-zA-Z",
    "blank": r" \t",
    "digit": "0-9",
    "lower": "a-z",
    "space": r" \t-\r",
    "upper": "A-Z",
    "xdigit": "0-9a-fA-F",
}


class Patterns:
    """Like git, skips a pattern that is invalid, and lets the last one that fits decide."""

    def __init__(self, lines: Iterable[str]) -> None:
        self._ignores: list[bool] = []
        by_name: list[tuple[int, str]] = []
        by_path: list[tuple[int, str]] = []
        for line in lines:
            pattern = line.rstrip(" ")
            pattern += " " * (pattern.endswith("\\") and pattern != line)
            body = pattern.removeprefix("!").removesuffix("/")
            if body and not pattern.startswith("#") and (regex := _path_regex(body.removeprefix("/"))):
                ending = "/" if pattern.endswith("/") else "/?"
                (by_path if "/" in body else by_name).append((len(self._ignores), regex + ending))
                self._ignores.append(not pattern.startswith("!"))
        self._by_name, self._by_path = _Alternatives(by_name), _Alternatives(by_path)
        self._folders: dict[str, bool] = {"": False}

    def verdict(self, path: str) -> bool | None:
        """Whether this very file, or folder with a final `/`, is ignored; None if no pattern fits it."""
        # Each segment of the subject ends in a slash, and a folder's last one in two.
        subject = f"{path}/"
        name = subject[path.rfind("/", 0, -1) + 1 :]
        last = max(self._by_name.last_fit(name), self._by_path.last_fit(subject))
        return self._ignores[last] if last >= 0 else None

    def match_file(self, path: str) -> bool:
        """Whether a file is ignored, itself or with a folder that holds it."""
        folder = path[: path.rfind("/") + 1]
        if folder not in self._folders:
            above = (folder[: end + 1] for end, character in enumerate(folder) if character == "/")
            self._folders[folder] = any(map(self.verdict, above))
        return self._folders[folder] or bool(self.verdict(path))


class _Alternatives:
    """Many patterns, tried in one call."""

    def __init__(self, numbered: list[tuple[int, str]]) -> None:
        self._numbers = [-1, *(number for number, _ in reversed(numbered))]
        self._regex = re.compile("|".join(rf"{regex}\Z()" for _, regex in reversed(numbered)) or "(?!)")

    def last_fit(self, subject: str) -> int:
        match = self._regex.match(subject)
        return self._numbers[match.lastindex or 0] if match else -1


def _path_regex(pattern: str) -> str | None:
    segments = pattern.split("/")
    if segments[-1] == "**":
        segments.append("*")
    runs = [""]
    for segment in segments:
        if segment == "**":
            runs.append("")
        elif regex := _segment_regex(segment):
            runs[-1] += f"{regex}/"
        else:
            return None
    return _joined(runs, "(?:[^/]++/)*")


def _segment_regex(segment: str) -> str | None:
    runs = [""]
    for token in _TOKEN.finditer(segment):
        text = token[0]
        if text in ("[", "\\"):
            return None
        if text[0] == "*":
            runs.append("")
        elif text[0] == "[":
            runs[-1] += _set_regex(text[1:-1])
        else:
            runs[-1] += "[^/]" if text == "?" else re.escape(text[-1])
    # Once a segment fits up to its slash, no other way of fitting it can help what follows.
    return f"(?>(?!/){_joined(runs, '[^/]*')}(?=/))" if len(runs) > 1 else runs[0]


def _joined(runs: list[str], wildcard: str) -> str:
    """Fixed runs with a wildcard between each two."""
    if len(runs) == 1:
        return runs[0]
    return runs[0] + "".join(f"(?>{wildcard}?{run})" for run in runs[1:-1]) + wildcard + runs[-1]


def _set_regex(inner: str) -> str:
    negated = inner[0] in "!^"
    members = ""
    for name, low, high in _SET_MEMBER.findall(inner[negated:]):
        if name:
            members += _CLASSES.get(name, "")
        else:
            members += re.escape(low) + (f"-{re.escape(high)}" if high > low else "")
    return f"(?!/)[{'^' * negated}{members}]" if members else "(?!)"
