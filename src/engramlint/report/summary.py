"""The closing line, and the counts by rule."""

from collections import Counter

from engramlint.engine.findings import SEVERITIES, Report
from engramlint.terminal import plural


def closing_line(report: Report) -> str:
    counts, summary = Counter(finding.severity for finding in report), report.summary
    found = ", ".join(plural(counts[severity], severity) for severity in SEVERITIES if counts[severity])
    parts = [f"{found or 'no findings'} in {plural(summary.files, 'file')}"]
    if summary.acknowledged:
        parts.append(f"{summary.acknowledged:,} acknowledged")
    if summary.lines_compared:
        lines, pairs = plural(summary.lines_compared, "line"), plural(summary.pairs_scored, "pair")
        parts.append(f"{lines} compared, {pairs} scored")
    if summary.pending:
        parts.append(f"{summary.pending:,} pending")
    if report.failures:
        parts.append("the check is incomplete")
    return "; ".join(parts)


def statistics(report: Report) -> str:
    counts = Counter((finding.code, finding.severity, finding.name) for finding in report)
    rows = sorted(counts.items(), key=lambda row: (-row[1], row[0]))
    return "".join(f"{count:>6}  {code}  {severity:<7}  {name}\n" for (code, severity, name), count in rows)
