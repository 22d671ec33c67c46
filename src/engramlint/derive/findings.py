"""D001: the records that stand, as findings. It reads files, and calls no model."""

from collections.abc import Iterator
from dataclasses import replace

from engramlint.archive.engram import leader
from engramlint.claims.model import short
from engramlint.derive.records import REDEFINED, Record, Records
from engramlint.engine.context import Context
from engramlint.engine.findings import Finding
from engramlint.engine.rule import Rule, set_scope
from engramlint.meaning.contradiction import place_of
from engramlint.terminal import plural

_SHOWN_CHARACTERS = 400
_PROBLEMS_NAMED = 10


def findings_of(rule: Rule, context: Context) -> Iterator[Finding]:
    records = Records(context.archive, context.today)
    for problem in records.problems[:_PROBLEMS_NAMED]:
        context.note(problem)
    if len(records.problems) > _PROBLEMS_NAMED:
        context.note(f"{plural(len(records.problems), 'record')} in all cannot be read")
    context.is_complete = not records.problems
    chosen = [record for record in records.all if record["type"] in context.options["types"]]
    if lapsed := sum(record.lapsed not in ("", REDEFINED) for record in chosen):
        context.note(f"D001 leaves out {plural(lapsed, 'lapsed record')}; see `engramlint records --lapsed`")
    # Two derivations that agree ask one question.
    findings = (_finding(rule, record) for record in chosen if not record.lapsed)
    yield from {(finding.path, finding.scope): finding for finding in findings}.values()


def _finding(rule: Rule, record: Record) -> Finding:
    lines = [item.statement for item in record.lines or () if item.statement]
    carrier = leader(*(line.engram for line in lines))
    lines.sort(key=lambda line: (line.engram is not carrier, line.engram.path, line.line))
    explanation = record["fields"].get("explanation")
    why = (
        f"{short(explanation, _SHOWN_CHARACTERS).rstrip('.')}. "
        if explanation and isinstance(explanation, str)
        else ""
    )
    return rule.finding(
        place_of(lines[0]),
        f"{record['type']}: {short(record.text, _SHOWN_CHARACTERS)}",
        hint=f"{why}Change a line that it cites, or acknowledge it (`engramlint ack`)",
        related=[replace(place_of(line), message="also cited") for line in lines[1:]],
        # Not the record's wording, which a model may put otherwise next time.
        scope=f"{record['type']}, {set_scope(line.hash[:16] for line in lines)}",
        data={
            "record": record["id"],
            "derivation": record.derivation,
            **{key: record[key] for key in ("run", "collection", "type", "fields")},
        },
    )
