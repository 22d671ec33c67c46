"""D001 and the hooks. Loaded on every run, so the work is imported only where there is some."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, ClassVar

from engramlint.archive.archive import Archive
from engramlint.engine.context import Context, Request, Run
from engramlint.engine.findings import Finding, Report
from engramlint.engine.plugins import hookimpl, hookspec
from engramlint.engine.rule import Rule
from engramlint.engine.run import start_run
from engramlint.engine.settings import Settings
from engramlint.errors import EngramlintError

if TYPE_CHECKING:
    from engramlint.derive.task import Task
    from engramlint.meaning.pipeline import Judged

FOLDER = ".engramlint"
DERIVED = f"{FOLDER}/derived"


class DeriveHooks:
    @hookspec
    def engramlint_tasks(self) -> "Mapping[str, type[Task]]":
        """Return task classes, by the name that a derivation's `use` gives."""
        raise NotImplementedError


class DerivedFinding(Rule):
    code = "D001"
    name = "derived-finding"
    summary = "A derivation made a record of a type that is to be reported"
    priority = 80
    options: ClassVar = {"types": ("contradiction",)}

    def check(self, context: Context) -> Iterable[Finding]:
        if not context.archive.exists(DERIVED):
            # Another clone may have the records that an acknowledgment answers.
            context.is_complete = False
            if self.code in context.run.request.select:
                context.note("D001 has no records to report; `engramlint derive` makes them")
            return ()
        from engramlint.derive.findings import findings_of

        return findings_of(self, context)


@hookimpl
def engramlint_rules() -> list[type[Rule]]:
    return [DerivedFinding]


@hookimpl
def engramlint_hookspecs() -> list[type]:
    return [DeriveHooks]


@hookimpl
def engramlint_tasks() -> "dict[str, type[Task]]":
    from engramlint.derive.llm_task import LlmTask
    from engramlint.derive.nli_task import NliTask

    return {"llm": LlmTask, "nli": NliTask}


@hookimpl
def engramlint_revise_clashes(run: Run, clashes: "list[Judged]") -> None:
    if run.settings["evolve.second_opinion"]:
        from engramlint.derive.opinions import revise

        revise(run, clashes)


@hookimpl
def engramlint_annotate_clash(run: Run, clash: "Judged", finding: Finding) -> Finding | None:
    if not run.settings["evolve.second_opinion"]:
        return None
    from engramlint.derive.opinions import annotated

    return annotated(run, clash, finding)


@hookimpl
def engramlint_after_scan(
    archive: Archive, settings: Settings, request: Request, report: Report, watching: bool
) -> float | None:
    run = replace(start_run(archive, settings, request), report=report)
    if settings["evolve.second_opinion"] and settings["evolve.contradictions"] != "off":
        from engramlint.derive.consulting import consult

        try:
            consult(run, again=not watching)
        except EngramlintError as error:
            report.failures.append(f"the second opinion stopped: {error}")
    if not (watching and settings["derive.watch"]):
        return None
    from engramlint.derive.watching import derive_what_is_due

    return derive_what_is_due(run)
