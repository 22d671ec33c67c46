"""Rules about files that cannot be read as written."""

from collections.abc import Iterator

from engramlint import Context, Finding, Rule


class UnreadableFile(Rule):
    code = "E001"
    name = "unreadable-file"
    summary = "A file or its frontmatter cannot be read"
    severity = "error"
    priority = 100
    acknowledgeable = False
    reads_unreadable = True

    def check(self, context: Context) -> Iterator[Finding]:
        for engram in context.engrams:
            for problem in engram.problems:
                if problem.kind == "unreadable":
                    hint = "until this is mended, no other rule checks the file"
                    yield self.finding(engram, problem.message, at=problem, hint=hint, evidence="")


RULES: list[type[Rule]] = [UnreadableFile]
