"""One scan: score what is pending, then give plugins their turn."""

import os
import time
import traceback
from contextlib import suppress
from dataclasses import replace

from engramlint.archive.archive import Archive
from engramlint.changes.earlier import MODEL_RULES
from engramlint.engine.context import Progress, Request
from engramlint.engine.findings import Report
from engramlint.engine.plugins import installed
from engramlint.engine.run import run_rules
from engramlint.engine.settings import KEYS, Settings
from engramlint.engine.workspace import Workspace, open_workspace
from engramlint.errors import EngramlintError
from engramlint.scanning.outcome import Outcome
from engramlint.scanning.stamps import settings_stamps
from engramlint.scores.housekeeping import forget_scores, forgotten_at


class _SettingsChanged(BaseException):
    """No `Exception`, which the engine would take for a rule's crash."""


def scan(path: str, request: Request, *, watching: bool = False) -> Outcome:
    """A change of the settings takes effect after the batch at hand."""
    started, clock = time.time(), time.monotonic()
    while True:
        workspace = open_workspace(path)
        archive = workspace.load()
        if workspace.settings["evolve.contradictions"] == "off" and forgotten_at(workspace.root) > started:
            forget_scores(workspace.root)  # The last batch may have come after `config set` deleted the rest.
        with suppress(_SettingsChanged):
            guarded = replace(_rest_of(request, clock), progress=_minding_settings(workspace, request))
            report = run_model_rules(archive, workspace.settings, guarded)
            return _after_scan(archive, workspace.settings, _rest_of(request, clock), report, watching)


def run_model_rules(
    archive: Archive, settings: Settings, request: Request, paths: tuple[str, ...] = ()
) -> Report:
    # Not `select`, which would also run a rule that the settings switch off.
    others = tuple(code for code in installed().rules if code not in MODEL_RULES)
    return run_rules(archive, settings, replace(request, ignore=(*request.ignore, *others)), paths)


def _rest_of(request: Request, since: float) -> Request:
    if request.budget is None:
        return request
    return replace(request, budget=max(0.0, request.budget - (time.monotonic() - since)))


def _minding_settings(workspace: Workspace, request: Request) -> Progress:
    seen: object = None

    def after_batch(label: str, done: int, total: int) -> None:
        nonlocal seen
        if request.progress:
            request.progress(label, done, total)
        if (stamps := settings_stamps(workspace.root)) != seen:
            seen = stamps
            with suppress(EngramlintError):  # Half typed; the next save counts.
                settings = workspace.with_source(workspace.source).settings
                if any(settings[key] != workspace.settings[key] for key in KEYS):
                    raise _SettingsChanged

    return after_batch


def _after_scan(
    archive: Archive, settings: Settings, request: Request, report: Report, watching: bool
) -> Outcome:
    """One plugin at a time, so that a broken one is named and the others still run."""
    manager = installed().manager
    delays: list[float] = []
    for implementation in manager.hook.engramlint_after_scan.get_hookimpls():
        others = manager.get_plugins() - {implementation.plugin}
        call = manager.subset_hook_caller("engramlint_after_scan", others)
        try:
            asked = call(
                archive=archive, settings=settings, request=request, report=report, watching=watching
            )
            delays += map(float, asked)
        except EngramlintError as error:
            report.failures.append(str(error))
        except Exception as error:
            if os.environ.get("ENGRAMLINT_DEBUG"):
                traceback.print_exc()
            report.failures.append(
                f"the plugin {implementation.plugin_name} crashed after the scan: "
                f"{type(error).__name__}: {error}; report it with ENGRAMLINT_DEBUG=1"
            )
    counts = report.summary.lines_compared, report.summary.pairs_scored, report.summary.pending
    return Outcome(*counts, report.notes, report.failures, min(delays, default=None))
