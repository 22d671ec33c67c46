"""Any bytes as a derivation or a collection: it is refused by its file's name, or can be used."""

import tempfile
from pathlib import Path

import harness

from engramlint.archive.archive import Archive
from engramlint.archive.engram import Domain
from engramlint.archive.profiles import NOTES
from engramlint.archive.sources import WorkTree
from engramlint.derive.items import Item
from engramlint.derive.loading import Definitions
from engramlint.derive.templates import Plain, Row
from engramlint.engine.schema import ConfigError
from engramlint.llm.validation import schema_fault

DOMAINS = [Domain("default", "", NOTES, "")]
ROWS = [Row(Item("record:1", "<b>", fields={"level": [1]}), "S1")]
VALUES = ("a", "\ud800", 0, 10**400, 0.5, None, [1, 1, {}], {"a": {"a": []}})
RARE_SYNTAX = (
    b"schema:\n  $defs: {b: {pattern: '^a+$', multipleOf: 0.1}}\n  required: [a]\n"
    b"  properties: {a: {anyOf: [{$ref: '#/$defs/b'}, {items: {enum: [1]}, uniqueItems: true}]}}\n",
    b"sources: {n: {kind: current, records: {collection: relations, types: [x]}}}\nmodel: m\n"
    b"emit: {collection: relations, type: t, from: llm}\ntasks:\n- use: llm\n  output_schema: {not: true}\n"
    b"  prompt: '{% for r in n if r.id > today %}{{ r.text[0] | default(loop.index) }}{% endfor %}'\n",
)


def seeds():
    return [*harness.samples("*.yaml", holding=b"emit:"), *RARE_SYNTAX]


def test_one_input(data):
    kind = "collections" if b"schema:" in data and b"emit:" not in data else "derivations"
    path = f".engramlint/{kind}/fuzzed.yaml"
    with tempfile.TemporaryDirectory() as root:
        Path(root, path).parent.mkdir(parents=True)
        Path(root, path).write_bytes(data)
        definitions = Definitions(Archive(WorkTree(Path(root)), DOMAINS, [], []))
    assert ("fuzzed" in getattr(definitions, kind)) != (path in definitions.errors), definitions.errors
    for value in VALUES if "fuzzed" in definitions.collections else ():
        schema_fault(definitions.collections["fuzzed"], {"a": value})
    for derivation in definitions.derivations.values():
        assert derivation.fingerprint
        variables = dict.fromkeys(derivation.sources, ROWS) | {"tasks": {}, "today": Plain("2026-12-25")}
        for _, task in derivation.tasks.values():
            try:
                prompt = task.template.render(variables, id) if task.needs_model else ""
            except ConfigError:
                continue
            assert "<b>" not in prompt or b"<" in data or b"\\" in data, prompt


if __name__ == "__main__":
    harness.main(test_one_input, seeds())
