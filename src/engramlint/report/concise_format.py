"""`path:line:col: severity CODE message`, one line for each finding."""

from collections.abc import Iterator

from engramlint.engine.findings import Finding, Report
from engramlint.report.wording import place
from engramlint.terminal import printable

# Either line of these may be the one to change, so an editor's problem list must lead to both.
_TWO_SIDED = ("V302",)


def headline(finding: Finding) -> str:
    return printable(f"{place(finding.location)}: {finding.severity} {finding.code} {finding.message}")


def _lines(finding: Finding) -> Iterator[str]:
    yield headline(finding)
    for other in finding.related[:1] if finding.code in _TWO_SIDED else ():
        message = f'the other side of {finding.path} line {finding.line}: "{other.quote}"'
        yield printable(f"{place(other)}: notice {finding.code} {message}")


def render(report: Report) -> str:
    return "".join(f"{line}\n" for finding in report for line in _lines(finding))
