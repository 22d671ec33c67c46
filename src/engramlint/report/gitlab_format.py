"""GitLab's Code Quality report."""

from typing import Any

from engramlint.engine.findings import Finding, Report
from engramlint.report.json_format import dumps
from engramlint.report.wording import fingerprint, place
from engramlint.terminal import printable

_SEVERITIES = {"error": "major", "warning": "minor", "notice": "info"}


def _issue(finding: Finding) -> dict[str, Any]:
    others = f" (see {place(finding.related[0])})" if finding.related else ""
    return {
        "description": printable(f"{finding.code} {finding.message}{others}"),
        "check_name": finding.code,
        "fingerprint": fingerprint(finding),
        "severity": _SEVERITIES[finding.severity],
        "location": {"path": finding.path, "lines": {"begin": finding.line}},
    }


def render(report: Report) -> str:
    return "[" + ",\n ".join(dumps(_issue(finding)) for finding in report) + "]\n"
