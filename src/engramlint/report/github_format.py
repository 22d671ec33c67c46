"""GitHub Actions' workflow commands, which become annotations."""

from engramlint.engine.findings import Finding, Report
from engramlint.report.wording import aside, place
from engramlint.terminal import printable

_MAX_MESSAGE = 4096


def _data(text: str) -> str:
    return text.replace("%", "%25").replace("\n", "%0A")


def _property(value: object) -> str:
    # The prefix keeps `printable` from changing a name that starts with `::`, which is escaped here.
    return _data(printable(f"={value}")[1:]).replace(":", "%3A").replace(",", "%2C")


def _annotation(finding: Finding) -> str:
    at = finding.location
    properties: dict[str, object] = {"file": at.path, "line": at.line, "endLine": max(at.line, at.end_line)}
    if at.end_line <= at.line:
        properties |= {"col": at.column, "endColumn": max(at.column, at.end_column)}
    properties["title"] = f"{finding.code} {finding.name}"
    # GitHub shows only ten annotations of a kind, and its log drops the properties, so the place is repeated.
    lines = [
        f"{place(at)}: {finding.code} {finding.message}",
        *([f"hint: {finding.hint}"] if finding.hint else []),
        f"id: {finding.id}",
        *(f"see {place(other)} {aside(other)}".rstrip() for other in finding.related),
    ]
    written = ",".join(f"{name}={_property(value)}" for name, value in properties.items())
    message = "\n".join(map(printable, lines))[:_MAX_MESSAGE]
    return f"::{finding.severity} {written}::{_data(message)}\n"


def render(report: Report) -> str:
    failures = (f"::error title=engramlint::{_data(printable(line))}\n" for line in report.failures)
    return "".join((*failures, *map(_annotation, report)))
