"""`engramlint status`. It loads no model."""

import argparse
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, date, datetime
from typing import Any

from engramlint import models
from engramlint.archive.git import git_root
from engramlint.archive.layout import CONFIG_NAME, MANIFEST_NAME
from engramlint.cli import arguments
from engramlint.engine.context import Request
from engramlint.engine.workspace import Workspace, open_workspace
from engramlint.files import cache_dir
from engramlint.report.json_format import dumps
from engramlint.scanning import background
from engramlint.scanning.health import megabytes, needed_models, standing_failure
from engramlint.scanning.once import run_model_rules
from engramlint.scores.address import shown_url
from engramlint.scores.housekeeping import disk_used
from engramlint.terminal import plural, printable

Status = dict[str, Any]


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("path", nargs="?", default=".", metavar="PATH", help="take the archive around this")
    arguments.add_today(parser)
    arguments.add_data_format(parser)


def run(args: argparse.Namespace) -> int:
    status = gather(open_workspace(args.path), args.today)
    print(dumps(status) if args.format == "json" else as_text(status))
    return 0


def gather(workspace: Workspace, today: date) -> Status:
    root, settings, archive = workspace.root, workspace.settings, workspace.load()
    mode, failure = settings["evolve.contradictions"], standing_failure(root)
    report = run_model_rules(archive, settings, Request(today=today, budget=0, download=False))
    sizes = Counter(engram.domain for engram in archive.engrams)
    log = background.log_file(root)
    return {
        "version": 1,
        "root": str(root),
        "root_reason": _why_root(workspace),
        "domains": [
            {
                "name": d.name,
                "folder": d.folder,
                "profile": d.profile.name,
                "notes": sizes[d],
                "reason": d.reason,
            }
            for d in archive.domains
            if d.folder or sizes[d] or len(archive.domains) == 1
        ],
        "contradictions": {"value": mode, "origin": settings.origin("evolve.contradictions")},
        "models": [_model(name) for name in needed_models(settings)],
        "failure": None
        if mode == "off" or not failure
        else {"message": failure.message, "at": f"{datetime.fromtimestamp(failure.time, UTC):%FT%TZ}"},
        "device": _device(),
        "store": shown_url(settings["store"]) or "local",
        "cache_dir": str(cache_dir()),
        "model_dir": str(models.model_dir()),
        "bytes": {"archive": disk_used(root), "cache": disk_used(), "models": models.disk_used()},
        "lines_compared": report.summary.lines_compared,
        "pending": None if mode == "off" or report.failures else report.summary.pending,
        "watcher": background.watcher_of(root),
        "log": str(log) if log.is_file() else None,
        "notes": [*report.notes, *report.failures],
    }


def _why_root(workspace: Workspace) -> str:
    if workspace.source.exists(CONFIG_NAME):
        return f"it has {CONFIG_NAME}"
    if git_root(workspace.root):
        return "it is the top of the git repository"
    if workspace.source.exists(MANIFEST_NAME):
        return f"it has {MANIFEST_NAME}"
    return f"no folder above it has {CONFIG_NAME} or is a git repository"


def _model(name: str) -> dict[str, Any]:
    from engramlint.models import catalog

    checkpoint = catalog.EMBEDDER_CHECKPOINT if name == models.EMBEDDER else catalog.JUDGE_CHECKPOINT
    is_ours = name in catalog.BUILT_IN
    return {
        "name": name,
        "checkpoint": checkpoint.repository if is_ours else name,
        "precision": models.precision(name),
        "remedy": catalog.remedy(name),
    }


def _device() -> str:
    try:
        return models.device()
    except (models.ModelError, ImportError) as error:
        return f"none ({error})"


def as_text(status: Status) -> str:
    rows = list(_rows(status))
    width = max(len(label) for label, _ in rows)
    return "\n".join(printable(f"{label:<{width}}  {text}") for label, text in rows)


def _rows(status: Status) -> Iterator[tuple[str, str]]:
    yield "archive", f"{status['root']} ({status['root_reason']})"
    for domain in status["domains"]:
        size = f"{plural(domain['notes'], 'note')} in {domain['folder'] or './'}"
        yield "domain", f"{domain['name']}: {size}, profile {domain['profile']} ({domain['reason']})"
    yield "setting", "evolve.contradictions: {value} ({origin})".format(**status["contradictions"])
    for model in status["models"]:
        state = model["precision"] or f"not built; run {model['remedy']}"
        yield "model", f"{model['name']}: {model['checkpoint']}, {state}"
    if status["failure"]:
        yield "failure", "at {at}: {message}".format(**status["failure"])
    yield "device", status["device"]
    yield "store", status["store"]
    used = {name: megabytes(size) for name, size in status["bytes"].items()}
    yield "disk", f"{used['archive']} for this archive, of {used['cache']} in {status['cache_dir']}"
    yield "disk", f"{used['models']} of models in {status['model_dir']}"
    if status["pending"] is not None:
        yield "pending", f"{status['pending']:,}, with {plural(status['lines_compared'], 'line')} compared"
    yield "watcher", f"process {status['watcher']}" if status["watcher"] else "none"
    if status["log"]:
        yield "log", status["log"]
    yield from (("note", note) for note in status["notes"])
