"""Finding a finding again by its id."""

import re
from datetime import date

from engramlint.archive.archive import Archive
from engramlint.engine.context import Request
from engramlint.engine.findings import Finding, Report
from engramlint.engine.run import run_rules
from engramlint.engine.workspace import Workspace
from engramlint.errors import EngramlintError


def looks_like_id(text: str) -> bool:
    return bool(re.fullmatch(r"[0-9a-fA-F]{5,16}", text))


def find_by_id(workspace: Workspace, wanted: str, today: date) -> tuple[Archive, Report, Finding]:
    """An id or the start of one. Tries stored scores first, then rules that are off, then the models."""
    archive = workspace.load()
    requests = (
        Request(today=today, budget=0),
        Request(select=("ALL",), today=today, budget=0),
        Request(today=today, download=False),
    )
    for request in requests if looks_like_id(wanted) else ():
        report = run_rules(archive, workspace.settings, request, workspace.paths)
        matches = [finding for finding in report if finding.id.startswith(wanted.lower())]
        if len(matches) > 1:
            raise EngramlintError(
                f"`{wanted}` can mean {', '.join(f.id for f in matches)}; give the whole id"
            )
        if matches:
            return archive, report, matches[0]
    raise EngramlintError(
        f"no open finding in {workspace.root} has the id `{wanted}`; `engramlint check` lists them"
    )
