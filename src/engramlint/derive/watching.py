"""Derivations under `scan --watch`, for a user who has opted in."""

from dataclasses import replace

from engramlint.derive.definitions import Derivation
from engramlint.derive.loading import Definitions
from engramlint.derive.pool import Pool
from engramlint.derive.runner import Busy, Plan, sole_runner, summary
from engramlint.engine.context import Run
from engramlint.errors import EngramlintError

_SOON, _WHEN_BUSY, _AFTER_FAILURE = 1.0, 30.0, 300.0


def derive_what_is_due(run: Run) -> float | None:
    """One run of each. Returns the seconds after which there is more to do."""
    definitions = Definitions(run.archive)
    run.report.failures += definitions.errors.values()
    chosen = [derivation for derivation in definitions.derivations.values() if not derivation.manual]
    if definitions.errors or not chosen:
        return None
    if run.request.budget == 0:
        return _SOON
    # A run that is cut short commits nothing, so it gets the time that it needs.
    pool = Pool(replace(run, request=replace(run.request, budget=None)))
    try:
        with sole_runner(run):
            return min(filter(None, [_advance(derivation, pool) for derivation in chosen]), default=None)
    except Busy:
        return _WHEN_BUSY


def _advance(derivation: Derivation, pool: Pool) -> float | None:
    try:
        plan = Plan(derivation, pool)
        if plan.is_due:
            log = plan.execute()
            if log["status"] != "done":
                raise EngramlintError(summary(log))
            pool.run.note(f"{derivation.name}: {summary(log)}")
            plan = Plan(derivation, pool)
    except EngramlintError as error:
        pool.run.report.failures.append(f"{derivation.name}: {error}")
        return max(derivation.min_interval, _AFTER_FAILURE)
    return max(plan.wait, _SOON) if plan.is_due or plan.wait else None
