"""`engramlint explain`: a rule's page, or one finding followed by its rule's page."""

import argparse
import sys
from dataclasses import replace
from pathlib import Path

from engramlint.cli import arguments
from engramlint.engine.lookup import find_by_id, looks_like_id
from engramlint.engine.plugins import installed
from engramlint.engine.selection import matching
from engramlint.engine.workspace import open_workspace
from engramlint.errors import EngramlintError
from engramlint.report import render
from engramlint.report.json_format import dumps, finding_as_json
from engramlint.terminal import printable, wants_colour


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("subject", metavar="CODE|ID", help="a rule's code or name, or a finding's id")
    arguments.add_today(parser)
    arguments.add_data_format(parser)


def run(args: argparse.Namespace) -> int:
    rules = installed().rules
    shown = None
    details: list[str] = []
    if looks_like_id(args.subject) and args.subject.upper() not in rules:
        workspace = open_workspace()
        archive, report, finding = find_by_id(workspace, args.subject, args.today)
        if finding.code.startswith("C0"):
            from engramlint.claims.explain import details as claim_details

            details = claim_details(archive, workspace.settings, finding, args.today)
        shown = replace(report, findings=[finding]).relative_to(Path.cwd().resolve())
        rule = rules[finding.code]
    else:
        codes = matching(args.subject, rules)
        if len(codes) > 1 and args.subject.upper() not in codes:
            raise EngramlintError(f"`{args.subject}` can mean {', '.join(codes)}; name one")
        rule = rules[codes[0]]
    if args.format == "json":
        about = {"finding": finding_as_json(shown[0]), "details": details} if shown else {}
        print(dumps({"version": 1, "code": rule.code, "name": rule.name, "page": rule.page(), **about}))
        return 0
    if shown:
        sys.stdout.write(render(shown, "full", colour=wants_colour(sys.stdout)))
        sys.stdout.writelines(f"{printable(line)}\n" for line in (*details, *([""] if details else ())))
    if wants_colour(sys.stdout):
        from rich.console import Console
        from rich.markdown import Markdown

        Console().print(Markdown(rule.page()))
    else:
        sys.stdout.write(rule.page())
    return 0
