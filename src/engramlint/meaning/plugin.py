"""The rules that need a model. Their stages are imported only when `evolve.contradictions` is on."""

from collections.abc import Iterator
from importlib import import_module
from typing import ClassVar

from engramlint.engine.context import Context
from engramlint.engine.findings import Finding
from engramlint.engine.plugins import hookimpl
from engramlint.engine.rule import Rule
from engramlint.errors import EngramlintError
from engramlint.scores import failures

SWITCH = "set `evolve.contradictions: full` or ENGRAMLINT_EVOLVE_CONTRADICTIONS=full"


class _ModelRule(Rule):
    module: ClassVar[str]

    def check(self, context: Context) -> Iterator[Finding]:
        if context.settings["evolve.contradictions"] == "off":
            context.is_complete = False
            if context.choice.selected or self.code == "V302":
                context.note(f"{self.code} is off, so no lines were compared; to turn it on, {SWITCH}")
            return
        try:
            yield from import_module(f"engramlint.meaning.{self.module}").findings(self, context)
            # `lite` scores pairs from stored vectors even when there is no time to try the model.
            has_run = context.run.report.summary.pairs_scored and context.run.request.budget != 0
            if has_run and "model-failure" not in context.run.shared:
                failures.forget_failure(context.archive.root)
        except EngramlintError as error:
            context.is_complete = False
            # One line says why, not one for each rule.
            if context.run.shared.setdefault("model-failure", self.code) != self.code:
                return
            if context.run.request.use_cache and context.run.request.download:
                failures.remember_failure(context.archive.root, str(error))
            if not context.run.request.models_optional:
                raise
            context.note(f"{self.code} did not run, so the other rules decide: {error}")


class PossibleContradiction(_ModelRule):
    code = "V302"
    name = "possible-contradiction"
    summary = "Lines of two engrams in force seem to contradict each other"
    priority = 85
    module = "contradiction"


class SemanticTwin(_ModelRule):
    code = "V301"
    name = "semantic-twin"
    summary = "Two engrams open with nearly the same meaning"
    severity = "notice"
    priority = 75
    module = "twins"
    # A budget goes to V302 first.
    runs_after = "V302"


@hookimpl
def engramlint_rules() -> list[type[Rule]]:
    return [SemanticTwin, PossibleContradiction]
