"""Rules about files that cannot be read as written."""

import unicodedata
from collections.abc import Iterator
from typing import ClassVar

from engramlint import Context, Engram, Finding, Rule, locate
from engramlint.checks.crystalline_config import VerifyRule
from engramlint.regex import lazy

_LINE_NUMBER = lazy(r"\bline \d+")


class ProblemRule(VerifyRule):
    """Reports one kind of thing that the reader could not take as written."""

    kind: ClassVar[str]
    advice: ClassVar[str]
    reads_unreadable = True

    def faults(self, context: Context) -> Iterator[Finding]:
        for engram in context.engrams:
            for problem in engram.problems:
                if problem.kind == self.kind:
                    location = locate(engram, problem)
                    yield self.finding(
                        location,
                        problem.message,
                        hint=self.advice + self._consequence(engram),
                        evidence=self.evidence(_LINE_NUMBER.sub("line", problem.message), location.quote),
                    )

    def evidence(self, message: str, quote: str) -> str:
        return message

    def _consequence(self, engram: Engram) -> str:
        return "" if engram.readable else "; until then, no other rule checks the file"


class UnreadableFile(ProblemRule):
    code = "E001"
    name = "unreadable-file"
    summary = "A file or its frontmatter cannot be read"
    severity = "error"
    priority = 100
    kind = "unreadable"
    advice = "mend this"

    def evidence(self, message: str, quote: str) -> str:
        return ""


class StrayBytes(ProblemRule):
    code = "E006"
    name = "stray-bytes"
    summary = "A file holds a NUL, or a byte order mark that Crystalline refuses"
    severity = "error"
    priority = 95
    kind = "encoding"
    advice = "save the file as plain UTF-8, without these bytes"


class RepeatedKey(ProblemRule):
    code = "E010"
    name = "repeated-key"
    summary = "The frontmatter sets a key twice"
    severity = "error"
    priority = 95
    kind = "repeated-key"
    advice = "keep one of the two values"


class IgnoredFrontmatter(ProblemRule):
    code = "E012"
    name = "ignored-frontmatter"
    summary = "A block looks like frontmatter, but is read as body text"
    priority = 95
    kind = "ignored-frontmatter"
    advice = "put `---` alone on the first line, and on the line after the last key"


class MalformedDate(ProblemRule):
    code = "T003"
    name = "malformed-date"
    summary = "A date cannot be read, or can be read in two ways"
    severity = "error"
    priority = 85
    kind = "date"
    advice = "correct it, as the rules treat it as absent; a date is written YYYY-MM-DD"


class MalformedBullet(ProblemRule):
    code = "Q005"
    name = "malformed-bullet"
    summary = "A slip keeps a bullet from being read as an observation or a link"
    severity = "notice"
    priority = 40
    kind = "bullet"
    advice = "write `- [category] text` or `- relation [[Title]]`"

    def evidence(self, message: str, quote: str) -> str:
        return quote


class CaseCollision(VerifyRule):
    code = "E009"
    name = "case-collision"
    summary = "Two paths differ only in case"
    severity = "error"
    priority = 95
    reads_unreadable = True

    def faults(self, context: Context) -> Iterator[Finding]:
        seen: dict[str, Engram] = {}
        for engram in context.engrams:
            first = seen.setdefault(unicodedata.normalize("NFC", engram.path).lower(), engram)
            if first is not engram:
                yield self.finding(
                    engram,
                    f"this path and `{first.path}` are one file on macOS or Windows",
                    hint="rename or merge one of them",
                    related=[locate(first, message="the other file")],
                    evidence="",
                )


RULES: list[type[Rule]] = [
    UnreadableFile,
    StrayBytes,
    CaseCollision,
    RepeatedKey,
    IgnoredFrontmatter,
    MalformedDate,
    MalformedBullet,
]
