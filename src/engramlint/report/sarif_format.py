"""SARIF 2.1.0, as GitHub code scanning reads it."""

import re
from typing import Any
from urllib.parse import quote

from engramlint import __version__
from engramlint.engine.findings import Finding, Location, Report
from engramlint.engine.plugins import installed
from engramlint.report.json_format import dumps
from engramlint.report.wording import aside, fingerprint
from engramlint.terminal import printable

_SCHEMA = "https://json.schemastore.org/sarif-2.1.0.json"
_LEVELS = {"error": "error", "warning": "warning", "notice": "note"}
_MAX_DESCRIPTION = 1024
_MAX_RELATED = 100


def _text(text: str) -> str:
    """In a message, brackets make a link and braces a placeholder."""
    return re.sub(r"[\\\[\]<]", r"\\\g<0>", printable(text)).replace("{", "{{").replace("}", "}}")


def _location(at: Location) -> dict[str, Any]:
    end_line, end_column = max((at.end_line, at.end_column), (at.line, at.column))
    region = {"startLine": at.line, "startColumn": at.column, "endLine": end_line, "endColumn": end_column}
    uri = quote(at.path, errors="surrogateescape")
    return {"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}}


def _rule(finding: Finding) -> dict[str, Any]:
    rule = installed().rules.get(finding.code)
    summary = (rule.summary if rule else finding.name)[:_MAX_DESCRIPTION]
    page = rule.page() if rule else summary
    return {
        "id": finding.code,
        "name": finding.name,
        "shortDescription": {"text": summary},
        "fullDescription": {"text": summary},
        "help": {"text": page, "markdown": page},
        "defaultConfiguration": {"level": _LEVELS[rule.severity if rule else finding.severity]},
    }


def _result(finding: Finding, rule_index: int) -> dict[str, Any]:
    related = dict(enumerate(finding.related[:_MAX_RELATED], 1))
    # A related location is shown only if the message links to it.
    links = ", ".join(f"[{_text(other.path)}:{other.line}]({number})" for number, other in related.items())
    lines = (
        _text(finding.message),
        links and f"See {links}",
        finding.hint and f"Hint: {_text(finding.hint)}",
    )
    return {
        "ruleId": finding.code,
        "ruleIndex": rule_index,
        "level": _LEVELS[finding.severity],
        "message": {"text": "\n".join(filter(None, lines))},
        "locations": [_location(finding.location)],
        "relatedLocations": [
            {"id": number, **_location(other), "message": {"text": _text(aside(other) or other.path)}}
            for number, other in related.items()
        ],
        # `primaryLocationLineHash` is left to the upload, which warns of any value but its own.
        "partialFingerprints": {"engramlint/v1": fingerprint(finding)},
        "properties": {"id": finding.id},
    }


def render(report: Report) -> str:
    examples = dict(sorted({finding.code: finding for finding in report}.items()))
    indexes = {code: index for index, code in enumerate(examples)}
    remarks = [*(("error", line) for line in report.failures), *(("note", line) for line in report.notes)]
    driver = {"name": "engramlint", "version": __version__, "rules": list(map(_rule, examples.values()))}
    invocation = {
        "executionSuccessful": not report.failures,
        "toolExecutionNotifications": [
            {"level": level, "message": {"text": _text(line)}} for level, line in remarks
        ],
    }
    run = {
        "tool": {"driver": driver},
        "invocations": [invocation],
        "columnKind": "unicodeCodePoints",
        "results": [_result(finding, indexes[finding.code]) for finding in report],
    }
    return dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}) + "\n"
