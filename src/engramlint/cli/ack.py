"""`engramlint ack`: write, list and remove acknowledgments."""

import argparse
import os
from pathlib import Path

from engramlint.answers import authorship
from engramlint.answers.acknowledging import acknowledge, withdraw
from engramlint.answers.change import Change
from engramlint.answers.entries import Entry, entries_of
from engramlint.cli import arguments, editing
from engramlint.engine.lookup import find_by_id, looks_like_id
from engramlint.engine.workspace import Workspace
from engramlint.errors import EngramlintError
from engramlint.report.json_format import dumps
from engramlint.terminal import plural, printable, say


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("ids", nargs="*", metavar="ID", help="a finding's id, as `check` shows it")
    action = parser.add_mutually_exclusive_group()
    action.add_argument(
        "--note", type=editing.filled_in, default="", metavar="TEXT", help="why it is right; V302 needs one"
    )
    action.add_argument(
        "--list", nargs="*", metavar="PATH", help="list the acknowledgments, or those under these paths"
    )
    action.add_argument(
        "--remove", action="store_true", help="remove the acknowledgments with these ids, or at FILE:LINE"
    )
    editing.add_author(parser, "--by")
    editing.add_dry_run(parser)
    arguments.add_today(parser)
    arguments.add_data_format(parser)


def run(args: argparse.Namespace) -> int:
    workspace = editing.open_for_editing()
    if args.list is not None:
        return _list(workspace, args)
    if not args.ids:
        raise EngramlintError("give a finding's id, as in `engramlint ack 3f9c2a1b --note TEXT`, or --list")
    return _remove(workspace, args) if args.remove else _write(workspace, args)


def _write(workspace: Workspace, args: argparse.Namespace) -> int:
    change, by = Change(workspace.root), authorship.author(workspace.root, args.author)
    for wanted in args.ids:
        archive, _, finding = find_by_id(workspace, wanted, args.today)
        acknowledge(change, archive, finding, args.note, by)
        if finding.code == "V302" and (more := finding.data.get("more")):
            change.notes.append(f"these two notes have {plural(more, 'more open pair')} of lines")
    places = dict.fromkeys(f"{f.code} in {_shown(workspace, f.path)}" for f in change.fixed)
    return editing.conclude(change, args.dry_run, f"acknowledged {', '.join(places)}")


def _list(workspace: Workspace, args: argparse.Namespace) -> int:
    asked = [workspace.path_of(path) for path in (*args.ids, *args.list)]
    for path in asked:
        if not workspace.source.exists(path):
            raise EngramlintError(f"{path}: no such file or folder")
    rows = [
        {"id": ids[0], "path": _shown(workspace, engram.path), **entry._asdict()}
        for engram, entry, ids in entries_of(workspace.load(), workspace.settings, args.today)
        if not asked or any(Path(engram.path).is_relative_to(path) for path in asked)
    ]
    if args.format == "json":
        print(dumps({"version": 1, "acknowledgments": rows}))
        return 0
    for row in rows:
        who = ", ".join(filter(None, (row["by"], row["at"][:10])))
        about = " ".join(filter(None, (row["rule"], row["note"], who and f"({who})")))
        print(printable(f"{row['id']}  {row['path']}:{row['line']}: {about}"))
    say(plural(len(rows), "acknowledgment"))
    return 0


def _remove(workspace: Workspace, args: argparse.Namespace) -> int:
    entries = entries_of(workspace.load(), workspace.settings, args.today)
    chosen = [entry for wanted in args.ids for entry in _named(workspace, entries, wanted, args)]
    change = Change(workspace.root)
    for engram, entry, _ in chosen:
        withdraw(change.draft(engram), [entry])
    places = dict.fromkeys(f"{e.acknowledgment.rule} in {_shown(workspace, e.engram.path)}" for e in chosen)
    return editing.conclude(change, args.dry_run, f"removed the acknowledgment of {', '.join(places)}")


def _named(workspace: Workspace, entries: list[Entry], wanted: str, args: argparse.Namespace) -> list[Entry]:
    file, _, line = wanted.rpartition(":")
    found = []
    if file and line.isdecimal():
        place = (workspace.path_of(file), int(line))
        found = [e for e in entries if (e.engram.path, e.acknowledgment.line) == place]
    elif looks_like_id(wanted):
        ids = {full for entry in entries for full in entry.ids if full.startswith(wanted.lower())}
        if len(ids) > 1:
            raise EngramlintError(f"`{wanted}` can mean {', '.join(sorted(ids))}; give the whole id")
        found = [e for e in entries if ids.intersection(e.ids)] or _reported(workspace, entries, wanted, args)
    if not found:
        raise EngramlintError(f"`{wanted}` names no acknowledgment; `engramlint ack --list` shows their ids")
    return found


def _reported(
    workspace: Workspace, entries: list[Entry], wanted: str, args: argparse.Namespace
) -> list[Entry]:
    """The entry that a finding, such as an unused acknowledgment, is about."""
    try:
        finding = find_by_id(workspace, wanted, args.today)[2]
    except EngramlintError:
        return []
    in_file = [entry for entry in entries if entry.engram.path == finding.path]
    if "rule" in finding.data:
        return [
            e for e in in_file if e.acknowledgment[:2] == (finding.data["rule"], finding.data.get("scope"))
        ]
    return [e for e in in_file if e.acknowledgment[5:] == (finding.line, finding.column)]


def _shown(workspace: Workspace, path: str) -> str:
    return Path(os.path.relpath(workspace.root / path, Path.cwd().resolve())).as_posix()
