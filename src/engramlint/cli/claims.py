"""`engramlint claims`: list what was read, or get one value."""

import argparse

from engramlint.claims.api import NoValue, believed_claims, read_beliefs, shown_value
from engramlint.claims.beliefs import Beliefs
from engramlint.claims.findings import describe
from engramlint.claims.model import Claim
from engramlint.claims.suggestions import suggest
from engramlint.cli import arguments
from engramlint.errors import EngramlintError
from engramlint.report.json_format import dumps
from engramlint.terminal import plural, printable, say

_SUGGESTIONS_SHOWN = 10


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("action", nargs="?", choices=("list", "get"), default="list", help="default: list")
    parser.add_argument("key", nargs="?", metavar="KEY", help="for `get`: Subject.relation")
    arguments.add_today(parser)
    arguments.add_data_format(parser)


def run(args: argparse.Namespace) -> int:
    if (args.action == "get") != (args.key is not None):
        raise EngramlintError("give a key only, and always, to `get`: `engramlint claims get Acme.margin`")
    beliefs = read_beliefs(today=args.today)
    if skipped := len(beliefs.reading.malformed):
        say(f"skipped {plural(skipped, 'malformed claim')}; `engramlint check --select C006` shows where")
    if args.action == "get":
        return _get(beliefs, args.key, as_json=args.format == "json")
    _list(beliefs, as_json=args.format == "json")
    return 0


def _get(beliefs: Beliefs, key: str, *, as_json: bool) -> int:
    try:
        claims = believed_claims(beliefs, key)
    except NoValue as refusal:
        if as_json:
            print(dumps({"version": 1, "key": key, "value": None, "refused": str(refusal)}))
        say(str(refusal))
        return 1
    conflict = beliefs.conflicts.get(claims[0].key)
    if conflict and conflict.is_succession:
        say("this is the value that began last; another was never ended (C002)")
    if as_json:
        rows = [_as_json(beliefs, claim) for claim in claims]
        print(
            dumps(
                {"version": 1, "key": claims[0].name, "value": shown_value(beliefs, claims), "claims": rows}
            )
        )
    else:
        print(printable(shown_value(beliefs, claims)))
    return 0


def _list(beliefs: Beliefs, *, as_json: bool) -> None:
    suggestions = suggest(beliefs)
    if as_json:
        claims = [_as_json(beliefs, claim) for claim in beliefs.claims]
        print(
            dumps({"version": 1, "claims": claims, "suggestions": [each._asdict() for each in suggestions]})
        )
        return
    for claim in sorted(beliefs.claims, key=lambda claim: claim.key):
        print(printable(f"{claim.statement}  [{describe(beliefs, claim)}]  {claim.ref}"))
    if suggestions:
        print(
            "\n" * bool(beliefs.claims)
            + "These look single-valued; declare them under `claims: single_valued:`"
        )
    for relation, engrams, subjects, disagreements in suggestions[:_SUGGESTIONS_SHOWN]:
        clash = f", {disagreements:,} with different values" if disagreements else ""
        print(printable(f"  {relation}  ({plural(engrams, 'engram')}, {plural(subjects, 'subject')}{clash})"))
    if len(suggestions) > _SUGGESTIONS_SHOWN:
        print(f"  ... and {len(suggestions) - _SUGGESTIONS_SHOWN:,} more (--format json lists them all)")
    undeclared = "; ordinary writing is read only for declared relations" * (not beliefs.config.relations)
    say(f"{plural(len(beliefs.claims), 'claim')} about {plural(len(beliefs.by_key), 'key')}{undeclared}")


def _as_json(beliefs: Beliefs, claim: Claim) -> dict[str, object]:
    return {
        **claim.as_json(),
        "subject": claim.subject,
        "relation": claim.relation,
        "path": claim.engram.path,
        "line": claim.place.line,
        "form": claim.form,
        "state": beliefs.state(claim),
        "based_on": [name for _, name in claim.based_on],
        "retraction": claim.retraction or None,
    }
