"""Derivations under `scan --watch`, for a user who has opted in."""

from dataclasses import replace

from engramlint.derive.loading import Definitions
from engramlint.derive.pool import Pool
from engramlint.derive.runner import Plan, sole_runner, summary
from engramlint.engine.context import Run
from engramlint.errors import EngramlintError

_SOON = 1.0


def derive_what_is_due(run: Run) -> float | None:
    """One run of each. Returns the seconds after which there is more to do."""
    definitions, delays = Definitions(run.archive), []
    run.report.failures += definitions.errors.values()
    if definitions.errors or not definitions.derivations:
        return None
    if run.request.budget == 0:
        return _SOON
    # A run that is cut short commits nothing, so it gets the time that it needs.
    pool = Pool(replace(run, request=replace(run.request, budget=None)))
    with sole_runner(run):
        for name, derivation in definitions.derivations.items():
            if derivation.manual:
                continue
            try:
                plan = Plan(derivation, pool)
                if plan.is_due:
                    log = plan.execute()
                    if log["status"] != "done":
                        raise EngramlintError(summary(log))
                    run.note(f"{name}: {summary(log)}")
                    plan = Plan(derivation, pool)
            except EngramlintError as error:
                run.report.failures.append(f"{name}: {error}")
                continue
            if plan.is_due or plan.wait:
                delays.append(max(plan.wait, _SOON))
    return min(delays, default=None)
