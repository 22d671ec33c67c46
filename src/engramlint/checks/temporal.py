"""Rules about dates."""

from collections.abc import Iterator

from engramlint import Context, Finding, Rule


class ExpiredWindow(Rule):
    code = "V001"
    name = "expired-window"
    summary = "An engram is still in force after its last valid day"
    severity = "error"
    priority = 85

    def check(self, context: Context) -> Iterator[Finding]:
        for engram in context.engrams:
            end = engram.valid_to
            if not (end and engram.is_current and engram.is_expired(context.today)):
                continue
            # Where a successor says that it took over, V005 asks the better question.
            if any(
                link.reference.link.relation == "supersedes" and link.has_begun(context.today)
                for link in context.archive.successors(engram)
            ):
                continue
            yield self.finding(
                engram,
                f"`{end.key}` passed on {end.date}, but the engram is still in force",
                at=end,
                hint="extend the date, retire the engram, or link the one that replaces it",
                data={"valid_to": end.date.isoformat()},
                evidence=end.date.isoformat(),
                scope="" if engram.profile.strict else end.date.isoformat(),
            )


RULES: list[type[Rule]] = [ExpiredWindow]
