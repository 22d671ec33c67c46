"""`path:line:col: severity CODE message`, one line for each finding."""

from engramlint.engine.findings import Finding, Report
from engramlint.terminal import printable


def headline(finding: Finding) -> str:
    return printable(
        f"{finding.path}:{finding.line}:{finding.column}: {finding.severity} {finding.code} {finding.message}"
    )


def render(report: Report) -> str:
    return "".join(f"{headline(finding)}\n" for finding in report)
