"""A job summary or a comment, in GitHub's and GitLab's Markdown."""

import re
from collections import defaultdict
from collections.abc import Iterator

from engramlint.engine.findings import SEVERITIES, Finding, Report
from engramlint.report.summary import closing_line
from engramlint.terminal import plural, printable

# GitHub drops a step's summary that is over 1 MiB.
_MAX_BYTES = 1_000_000
_CODE_SPAN = re.compile(r"`([^`]+)`")
_MARKUP = re.compile(r"[\\`*_\[\]<>&|~!$#{}]|:(?=\S)|(?<=www)\.", re.IGNORECASE)
# Mentions, addresses and issue numbers are linked after escapes are read, so a zero-width space parts them.
_REFERENCE = re.compile(r"(?<=[@#!])(?=\w)")


def _code(text: str) -> str:
    text = printable(text).strip()
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{fence} {text} {fence}" if len(fence) > 1 else f"`{text}`" if text else ""


def _prose(text: str) -> str:
    """What stands in backticks becomes code; nothing else is markup."""
    return "".join(
        f"`{piece}`" if index % 2 else _REFERENCE.sub("&#8203;", _MARKUP.sub(r"\\\g<0>", piece))
        for index, piece in enumerate(_CODE_SPAN.split(printable(text)))
    )


def _item(finding: Finding) -> Iterator[str]:
    yield f"- {_code(f'{finding.path}:{finding.line}')}: {_prose(finding.message)} (id `{finding.id}`)"
    if finding.related:
        for at in finding.locations:
            yield f"  - {_code(f'{at.path}:{at.line}')} {_prose(at.message)} {_code(at.quote)}".rstrip()
    if finding.hint:
        yield f"  - Hint: {_prose(finding.hint)}"


def render(report: Report) -> str:
    remarks = [*(f"Error: {line}" for line in report.failures), *(f"Note: {line}" for line in report.notes)]
    summary = closing_line(report)
    blocks = ["## engramlint\n", f"\n{summary[0].upper()}{summary[1:]}.\n"]
    blocks += (f"\n> {_prose(remark)}\n" for remark in remarks)
    groups = defaultdict(list)
    for finding in report:
        groups[SEVERITIES.index(finding.severity), finding.code].append(finding)
    size, left_out = sum(len(block.encode()) for block in blocks), 0
    for _, findings in sorted(groups.items()):
        first = findings[0]
        heading = f"\n### {first.code} {_prose(first.name)}: {plural(len(findings), first.severity)}\n\n"
        for finding in findings:
            block = heading * (finding is first) + "".join(f"{line}\n" for line in _item(finding))
            size += len(block.encode())
            if size > _MAX_BYTES:
                left_out += 1
            else:
                blocks.append(block)
    if left_out:
        blocks.append(f"\n{left_out:,} more did not fit; `engramlint check` lists them all.\n")
    return "".join(blocks)
