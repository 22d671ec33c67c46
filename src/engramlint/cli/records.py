"""`engramlint records`: list what derivations have made."""

import argparse
import operator
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from engramlint.cli import arguments
from engramlint.derive.records import Record, Records
from engramlint.engine.workspace import open_workspace
from engramlint.errors import did_you_mean
from engramlint.files import shown_path
from engramlint.report.json_format import dumps
from engramlint.terminal import plural, printable, say

_CONDITION = re.compile(r"([^=!<>~]+)(!=|>=|<=|[=<>~])(.*)", re.DOTALL)
_OPERATORS: dict[str, Callable[[Any, Any], bool]] = {
    "=": operator.eq,
    "!=": operator.ne,
    ">": operator.gt,
    ">=": operator.ge,
    "<": operator.lt,
    "<=": operator.le,
}
Condition = tuple[str, str, str]


def _condition(text: str) -> Condition:
    if not (match := _CONDITION.fullmatch(text)):
        raise argparse.ArgumentTypeError(f"`{text}` is not a condition such as confidence>=0.9 or text~beta")
    return match[1].strip(), match[2], match[3].strip()


def configure(parser: argparse.ArgumentParser) -> None:
    for name in ("collection", "type", "derivation"):
        parser.add_argument(f"--{name}", action="append", metavar="NAME", help="only these; can be repeated")
    parser.add_argument(
        "--where",
        "--field",
        type=_condition,
        action="append",
        default=[],
        metavar="FIELD=VALUE",
        help="also !=, <, <=, >, >= and ~ (contains); all must hold",
    )
    parser.add_argument("--lapsed", action="store_true", help="list those that no longer stand instead")
    arguments.add_today(parser)
    arguments.add_data_format(parser)


def run(args: argparse.Namespace) -> int:
    workspace = open_workspace()
    records = Records(workspace.load(), args.today)
    rows, notes = [_row(record, workspace.root) for record in records.all], list(records.problems)
    fields = {name for row in rows for name in row["fields"]}
    for key in ("collection", "type", "derivation"):
        known = {row[key] for row in rows}
        notes += [_unknown(key, name, known) for name in getattr(args, key) or () if name not in known]
    notes += [
        _unknown("field", name, fields) for name, _, _ in args.where if name.split(".")[0] not in fields
    ]
    matching = [
        (record, row)
        for record, row in zip(records.all, rows, strict=True)
        if all(row[key] in (getattr(args, key) or [row[key]]) for key in ("collection", "type", "derivation"))
        and all(_holds(row["fields"], *condition) for condition in args.where)
    ]
    listed = [(record, row) for record, row in matching if bool(record.lapsed) == args.lapsed]
    if args.format == "json":
        print(dumps({"version": 1, "records": [row for _, row in listed], "notes": notes}))
    else:
        for record, row in listed:
            _print(record, row)
    lapsed = 0 if args.lapsed else len(matching) - len(listed)
    for note in (
        *notes,
        plural(len(listed), "record") + f"; {lapsed:,} more lapsed (--lapsed)" * bool(lapsed),
    ):
        say(note)
    return 0


def _unknown(key: str, name: str, known: set[str]) -> str:
    return f"no record has the {key} `{name[:60]}`{did_you_mean(name, sorted(known))}"


def _holds(value: Any, name: str, sign: str, wanted: str) -> bool:
    for step in name.split("."):
        if not isinstance(value, dict) or step not in value:
            return False
        value = value[step]
    if isinstance(value, int | float) and not isinstance(value, bool) and sign != "~":
        try:
            return _OPERATORS[sign](value, float(wanted))
        except ValueError:
            return sign == "!="
    text = value if isinstance(value, str) else dumps(value)
    return wanted.casefold() in text.casefold() if sign == "~" else _OPERATORS[sign](text, wanted)


def _row(record: Record, root: Path) -> dict[str, Any]:
    lines = [item.statement for item in record.lines or () if item.statement]
    return {
        **record.entry,
        "derivation": record.derivation,
        "lapsed": record.lapsed or None,
        "lines": [
            {"path": shown_path(root / line.engram.path, Path.cwd()), "line": line.line, "quote": line.text}
            for line in lines
        ],
    }


def _print(record: Record, row: dict[str, Any]) -> None:
    lines = [f"{row['id']} {row['collection']}/{row['type']}: {record.text}"]
    lines += [f"  {name}: {value}" for name, value in row["fields"].items() if name != "text"]
    lines += [f"  {line['path']}:{line['line']}: {line['quote']}" for line in row["lines"]]
    lines += [f"  run {row['run']}", *[f"  lapsed: {record.lapsed}"] * bool(record.lapsed)]
    print("\n".join(map(printable, lines)))
