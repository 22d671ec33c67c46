"""`use: llm`: fill in a prompt, and ask the derivation's model."""

from collections.abc import Mapping
from typing import Any

from engramlint.derive.items import SHOWN_KEYS
from engramlint.derive.schemas import read_schema
from engramlint.derive.task import Scope, Task, TaskContext
from engramlint.derive.templates import Plain, Row, Template
from engramlint.engine.schema import Node
from engramlint.llm.json_values import Schema
from engramlint.llm.prompts import delimited_rows

VARIABLES = ("tasks", "conflicts", "today")
_OUR_KEYS = ("records", "citations", "claim", "sides", "value")
_CONFLICTS = "The notes disagree about the following. None of these values is a fact, and none can be cited:"
# One bad record is the runner's to reject, and no reason to lose the others.
_ANY_RECORDS = {"type": "object", "properties": {"records": {"type": "array"}}, "required": ["records"]}


class LlmTask(Task):
    keys = ("prompt", "output_schema", "max_output_tokens")
    needs_model = True

    def __init__(self, options: Mapping[str, Node], scope: Scope) -> None:
        if "prompt" not in options:
            raise scope.node.error("a task with `use: llm` needs a `prompt`")
        self._scope = scope
        self.template = Template(
            options["prompt"],
            (*scope.sources, *VARIABLES),
            {*SHOWN_KEYS, *_OUR_KEYS, *scope.earlier_tasks, *scope.field_names},
        )
        if self.template.variables.isdisjoint((*scope.sources, "tasks")):
            raise options["prompt"].error(f"the prompt shows no source; add `{{{{ {scope.sources[0]} }}}}`")
        schema, limit = options.get("output_schema"), options.get("max_output_tokens")
        self.options = {
            "prompt": options["prompt"].text(),
            "output_schema": read_schema(schema) if schema else None,
            "max_output_tokens": limit.integer(1, 1_000_000) if limit else 2000,
        }

    def run(self, context: TaskContext) -> Mapping[str, Any]:
        variables = {
            **{name: [Row(i, context.label(i)) for i in context.peek(name)] for name in context.source_names},
            "tasks": {name: _with_rows(output, context) for name, output in context.outputs.items()},
            "conflicts": list(context.conflicts),
            "today": Plain(context.services.run.request.today),
        }
        prompt = self.template.render(variables, context.show)
        if context.conflicts and "conflicts" not in self.template.variables:
            prompt += f"\n\n{_CONFLICTS}\n{delimited_rows(context.conflicts)}"
        if not context.shown and all(output == {"records": []} for output in context.outputs.values()):
            # There is nothing to judge, as when an earlier task let nothing through.
            return {"records": []}
        own, limit = self.options["output_schema"], self.options["max_output_tokens"]
        schema = own or _records_schema(
            self._scope.record_schema, list(map(context.label, context.shown.values()))
        )
        answer: Mapping[str, Any] = context.ask(prompt, schema, limit, own or _ANY_RECORDS)
        return answer


def _with_rows(output: Mapping[str, Any], context: TaskContext) -> dict[str, Any]:
    """An earlier task's records bring what they cite along, so that this task can cite it too."""

    def expanded(record: Any) -> Any:
        if not (isinstance(record, dict) and isinstance(record.get("citations"), list)):
            return record
        cited = filter(None, (context.find(str(citation)) for citation in record["citations"]))
        return {**record, "citations": [Row(item, context.label(item)) for item in cited]}

    records = output.get("records")
    return {**output, "records": list(map(expanded, records))} if isinstance(records, list) else dict(output)


def _records_schema(record: Schema, labels: list[str]) -> Schema:
    label = {"type": "string", "enum": labels} if labels else {"type": "string"}
    cited = {
        **record,
        "properties": {
            "citations": {"type": "array", "items": label, "minItems": 1},
            **record.get("properties", {}),
        },
        "required": ["citations", *record.get("required", ())],
    }
    records = {"records": {"type": "array", "items": cited}}
    return {**_ANY_RECORDS, "properties": records, "additionalProperties": False}
