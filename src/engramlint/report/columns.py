"""Columns in the units that an editor counts: bytes for Vim, UTF-16 for VS Code."""

from dataclasses import replace

from engramlint.engine.findings import Location, Report

CODE_POINTS = "utf-32"
_BYTES_OF_A_UNIT = {"utf-8": 1, "utf-16": 2, CODE_POINTS: 4}
UNITS = tuple(_BYTES_OF_A_UNIT)


def counted_in(report: Report, unit: str) -> Report:
    if unit == CODE_POINTS:
        return report

    def column(number: int, line: str) -> int:
        before = line[: max(0, number - 1)]
        encoded = before.encode(unit if unit == "utf-8" else f"{unit}-le", errors="replace")
        return number + len(encoded) // _BYTES_OF_A_UNIT[unit] - len(before)

    def move(at: Location) -> Location:
        lines = at.source or ("",)
        return replace(at, column=column(at.column, lines[0]), end_column=column(at.end_column, lines[-1]))

    findings = [replace(f, location=move(f.location), related=tuple(map(move, f.related))) for f in report]
    return replace(report, findings=findings)
