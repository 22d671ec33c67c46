"""The JSON report."""

import json
from typing import Any

from engramlint.engine.findings import Finding, Location, Report

VERSION = 1


def _place(location: Location) -> dict[str, Any]:
    return {name: getattr(location, name) for name in ("path", "line", "column", "end_line", "end_column")}


def finding_as_json(finding: Finding) -> dict[str, Any]:
    return {
        "id": finding.id,
        "code": finding.code,
        "name": finding.name,
        "severity": finding.severity,
        **_place(finding.location),
        "message": finding.message,
        "hint": finding.hint,
        "quote": finding.quote,
        "related": [
            {**_place(other), "message": other.message, "quote": other.quote} for other in finding.related
        ],
        "data": dict(finding.data),
        "priority": finding.priority,
        "class": "mechanical" if finding.mechanical else "judgment",
        "scope": finding.scope,
        "answers": [vars(answer) for answer in finding.answers],
    }


def dumps(data: Any) -> str:
    """ASCII only, and with no `##[`, which a CI runner would take for a command."""
    return json.dumps(data, default=str).replace("##[", "#\\u0023[").replace("##vso[", "#\\u0023vso[")


def render(report: Report) -> str:
    findings = ",".join(f"\n  {dumps(finding_as_json(finding))}" for finding in report)
    notes, summary = dumps([*report.failures, *report.notes]), dumps(vars(report.summary))
    return (
        f'{{"version": {VERSION},\n "findings": [{findings}],\n "notes": {notes},\n "summary": {summary}}}\n'
    )
