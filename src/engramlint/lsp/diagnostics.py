"""Findings and failures as the editor shows them."""

import os
import re
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path

from lsprotocol import types
from pygls.workspace import PositionCodec

from engramlint.archive.layout import CONFIG_NAME
from engramlint.engine.findings import Finding, Location
from engramlint.engine.plugins import installed
from engramlint.files import user_config_file
from engramlint.lsp.analysis import Analysis
from engramlint.lsp.plans import REASON_TO_COME
from engramlint.lsp.positions import range_of
from engramlint.report.wording import aside
from engramlint.terminal import printable

SOURCE = "engramlint"
_SEVERITIES = {
    "error": types.DiagnosticSeverity.Error,
    "warning": types.DiagnosticSeverity.Warning,
    "notice": types.DiagnosticSeverity.Information,
}
_PLACE = re.compile(r"(.+?):([1-9]\d{0,8})(?::\d+)?: (.+)")

Diagnostics = dict[Path, list[types.Diagnostic]]


def of_analysis(analysis: Analysis, uri_of: Callable[[Path], str], codec: PositionCodec) -> Diagnostics:
    root = analysis.archive.root
    found = {
        root / path: [diagnostic(finding, place, root, uri_of, codec) for finding, place in sides]
        for path, sides in analysis.sides.items()
    }
    for path in analysis.documents:
        for place in _missing_reasons(analysis, path):
            reminder = _plain(range_of(place, codec), "warning", "put your reason in place of this text")
            found.setdefault(root / path, []).append(reminder)
    return found


def diagnostic(
    finding: Finding, place: Location, root: Path, uri_of: Callable[[Path], str], codec: PositionCodec
) -> types.Diagnostic:
    related = [
        types.DiagnosticRelatedInformation(
            types.Location(uri_of(root / other.path), range_of(other, codec)), printable(aside(other))
        )
        for other in finding.locations
        if other is not place
    ]
    return types.Diagnostic(
        range_of(place, codec),
        "\n".join(map(printable, filter(None, (finding.message, finding.hint)))),
        _SEVERITIES[finding.severity],
        finding.code,
        _page_of(finding.code),
        SOURCE,
        related_information=related or None,
        data={"id": finding.id},
    )


def of_failure(message: str, root: Path, open_files: Iterable[Path]) -> Diagnostics:
    """On each open note, so that none looks clean, and on the line of the settings that is at fault."""
    found = {path: [_plain(_line(1), "error", f"not checked: {message}")] for path in open_files}
    if match := _PLACE.fullmatch(message):
        file = Path(os.path.abspath(match[1]))
        if file in (root / CONFIG_NAME, user_config_file()):
            found[file] = [_plain(_line(int(match[2])), "error", match[3])]
    return found


def _missing_reasons(analysis: Analysis, path: str) -> Iterable[Location]:
    engram = analysis.archive.engram(path)
    for number, line in enumerate(engram.lines[: engram.body_line - 1] if engram else (), 1):
        if column := line.find(REASON_TO_COME) + 1:
            yield Location(path, number, column, number, column + len(REASON_TO_COME), source=(line,))


@cache
def _page_of(code: str) -> types.CodeDescription | None:
    rule = installed().rules.get(code)
    folder = rule.folder() if rule else None
    return types.CodeDescription((folder / "README.md").absolute().as_uri()) if folder else None


def _line(number: int) -> types.Range:
    return types.Range(types.Position(number - 1, 0), types.Position(number, 0))


def _plain(span: types.Range, severity: str, message: str) -> types.Diagnostic:
    return types.Diagnostic(span, printable(message), _SEVERITIES[severity], source=SOURCE)
