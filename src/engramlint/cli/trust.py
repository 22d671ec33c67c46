"""`engramlint trust`."""

import argparse

from engramlint.claims.ledger import LEDGER_NAME, read_ledger
from engramlint.cli import arguments
from engramlint.engine.workspace import open_workspace
from engramlint.report.json_format import dumps
from engramlint.terminal import printable, say


def configure(parser: argparse.ArgumentParser) -> None:
    arguments.add_data_format(parser)


def run(args: argparse.Namespace) -> int:
    ledger = read_ledger(open_workspace().load())
    records = sorted(ledger.records.values(), key=lambda record: (-record.trust, record.source))
    if args.format == "json":
        print(
            dumps(
                {"version": 1, "sources": [{**vars(each), "trust": round(each.trust, 4)} for each in records]}
            )
        )
    elif records:
        print("trust  right  wrong  source")
        for record in records:
            print(printable(f"{record.trust:5.2f}  {record.right:5}  {record.wrong:5}  {record.source}"))
    elif not ledger.malformed:
        say("no decision is recorded yet; `engramlint resolve ID --keep FILE --learn` records one")
    for fault in ledger.malformed:
        say(f"{LEDGER_NAME}:{fault.line}: {fault.message}")
    return 0
