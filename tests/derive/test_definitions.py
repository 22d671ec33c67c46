import re

import pytest
from derive.samples import DEFINITION, definition, derive, kiln, records
from hypothesis import given
from hypothesis import strategies as st
from support import PROJECT

from engramlint.archive.yaml_file import read_yaml
from engramlint.derive.schemas import read_schema
from engramlint.engine.schema import ConfigError, Node
from engramlint.llm.json_values import as_json
from engramlint.llm.validation import schema_fault

GOOD = """\
version: 1
trigger:
  domains: [default]
  min_interval: 15m
sources:
  new: {kind: changes, max_records: 5}
  near: {kind: related, to: new}
model: local
tasks:
  - use: llm
    prompt: |
      Judge these.
      {% for line in new %}{{ line.id }} {{ line.text }}{% endfor %}
      {{ near }}
    output_schema:
      type: object
      properties: {records: {type: array, maxItems: 3}}
emit: {collection: relations, type: contradiction}
"""


@pytest.mark.parametrize(
    ("right", "wrong", "line", "message"),
    [
        ("version: 1", "version: 2\nnovelty: 1", 1, "for a newer engramlint"),
        ("trigger:", "triger:", 2, "did you mean `trigger`?"),
        ("[default]", "[defualt]", 3, "did you mean `default`?"),
        ("15m", "15 kg", 4, "a time such as"),
        ("kind: changes", "kind: change", 6, "did you mean `changes`?"),
        ("kind: changes", "knd: changes", 6, "did you mean `kind`?"),
        ("max_records: 5", "max_record: 5", 6, "did you mean `max_records`?"),
        ("max_records: 5", "max_records: 0", 6, "a number from 1"),
        ("max_records: 5", "neighbours: 5", 6, "unknown key"),
        ("kind: changes", "kind: current", 7, "needs statements from one of kind `changes`"),
        ("to: new", "to: news", 7, "did you mean `new`?"),
        ("model: local", "model: {endpoint: elsewhere}", 8, "must be an alias"),
        ("model: local\n", "\n", 9, "needs `model: ALIAS`"),
        ("use: llm", "use: lm", 10, "did you mean `llm`?"),
        ("use: llm", "uses: llm", 10, "did you mean `use`?"),
        ("prompt:", "promt:", 11, "did you mean `prompt`?"),
        ("line.text", "line.txet", 13, "did you mean `text`?"),
        ("{{ near }}", "{{ naer }}", 14, "did you mean `near`?"),
        ("{{ near }}", "{{ near | lenght }}", 14, "did you mean `length`?"),
        ("{{ near }}", "{{ near", 14, "no template"),
        ("{{ near }}", "{{ near.__class__ }}", 14, "no key `__class__`"),
        ("{{ near }}", "{{ near | attr('x') }}", 14, "no filter `attr`"),
        ("{{ near }}", "{{ range(9) }}", 14, "no Call"),
        ("{{ near }}", "{{ 'a' * 9999999999 }}", 14, "no Mul"),
        ("{{ near }}", "{% include 'a.md' %}", 14, "no Include"),
        ("type: object", "type: objet", 16, "did you mean `object`?"),
        ("maxItems: 3", "maxItem: 3", 17, "did you mean `maxItems`?"),
        ("maxItems: 3", "maxItems: few", 17, "`maxItems` is wrong"),
        ("maxItems: 3", "$ref: 'URL'", 17, "must point into this schema"),
        ("maxItems: 3", "pattern: '(a)(?=b)'", 17, "no look-around"),
        ("maxItems: 3", "pattern: '(a{999}){999}'", 17, "`pattern` is wrong"),
        ("maxItems: 3", "patternProperties: {a: true}", 17, "use `propertyNames`"),
        ("maxItems: 3", "unevaluatedItems: false", 17, "unbounded time"),
        ("maxItems: 3", "$ref: '#'", 17, "refers to itself"),
        ("collection: relations", "collection: relation", 18, "did you mean `relations`?"),
        ("type: contradiction", "type: a, from: lm", 18, "did you mean `llm`?"),
        ("type: contradiction", "", 18, "`emit` needs `type`"),
        ("emit: {", "emit: {{", 18, "invalid YAML"),
    ],
)
def test_a_mistake_is_named_before_any_model_runs(vault, endpoint, judge, right, wrong, line, message):
    assert right in GOOD
    kiln(vault, GOOD.replace(right, wrong.replace("URL", endpoint.url)))
    result = vault.write({".engramlint/derivations/also.yaml": GOOD}).run("derive")
    assert result.status == 2
    assert f"{DEFINITION}:{line}:" in result.err
    assert message in result.err
    assert (endpoint.requests, judge.loads) == ([], 0)


@pytest.mark.parametrize(
    "saved",
    [GOOD.replace("\n", "\r\n").encode("utf-8-sig"), GOOD.encode("utf-16"), f"# Ours\n{GOOD}\n\n".encode()],
    ids=["bom-crlf", "utf-16", "comment"],
)
def test_explain_gives_one_normal_form_however_the_file_is_saved(vault, judge, saved):
    (clean,) = derive(kiln(vault, GOOD), "--explain")
    assert derive(kiln(vault, saved), "--explain") == [clean]
    assert (clean["due"], clean["reason"]) == (True, "it never ran, and `new` has 2 unseen")
    assert clean["definition"]["trigger"]["min_interval"] == 900
    assert clean["definition"]["sources"]["near"]["neighbours"] == 3
    assert "since: last_run" in vault.run("derive", "--explain").out
    assert judge.loads == 0


def test_an_empty_description_is_none(vault):
    assert derive(kiln(vault, definition(more="description:")), "--explain")[0]["due"]


def test_a_collection_of_ones_own(vault, endpoint):
    schema = """\
schema:
  $defs: {level: {enum: [S1, S2]}}
  properties: {severity: {$ref: "#/$defs/level"}, days: {type: [integer, null]}}
  required: [severity]
"""
    kiln(vault, definition().replace("relations", "risks")).write(
        {".engramlint/collections/risks.yml": schema}
    )
    fitting = {"severity": "S2", "days": None}
    endpoint.script = [{"records": [{"citations": ["S1"], **fitting}, {"citations": ["S2"], "severity": 3}]}]
    assert derive(vault)[0]["rejected"] == 1
    (record,) = records(vault, "--collection", "risks")
    assert (record["fields"], len(record["evidence"])) == (fitting, 1)


def test_the_manuals_definitions_are_valid(vault):
    manual = (PROJECT / "docs/derivations.md").read_text(encoding="utf-8")
    derivation, collection = re.findall(r"```yaml\n(.*?)```", manual, re.DOTALL)
    kiln(vault, derivation.replace("relations", "risks")).write(
        {".engramlint/collections/risks.yaml": collection}
    )
    assert derive(vault, "--explain")[0]["definition"]["emit"]["collection"] == "risks"


def test_derivations_cannot_feed_each_other_in_a_circle(vault):
    result = kiln(vault, definition("new: {kind: changes, records: {collection: relations}}")).run("derive")
    assert (result.status, "feed itself" in result.err) == (2, True)


def test_a_template_that_runs_away_is_stopped(vault, endpoint):
    loops = "{% for a in new[0].text %}" * 5 + "{% endfor %}" * 5
    result = kiln(vault, definition(task=f"use: llm, prompt: '{loops}'")).run("derive")
    assert (result.status, "200,000 turns" in result.err, endpoint.requests) == (2, True, [])


def test_a_template_reaches_no_python_object(vault, endpoint):
    result = kiln(vault, definition(task="""use: llm, prompt: '{{ new["__class__"] }}'""")).run("derive")
    assert (result.status, "cannot be filled in" in result.err) == (2, True)


@pytest.mark.parametrize("link", [".engramlint/derived", ".engramlint/derived/clash"])
def test_no_link_takes_a_run_out_of_the_archive(vault, endpoint, tmp_path, link):
    (outside := tmp_path / "outside").mkdir()
    (kiln(vault).root / link).parent.mkdir(exist_ok=True)
    (vault.root / link).symlink_to(outside)
    assert "symbolic link" in vault.run("derive").err
    assert list(outside.iterdir()) == []


def test_a_pattern_that_would_backtrack_for_years_is_answered():
    schema = read_schema(Node(read_yaml(b"properties: {a: {pattern: '^(a+)+ '}}"), "s.yaml"))
    assert "does not match" in schema_fault(schema, {"a": "a" * 100 + "\ud800"})
    assert schema_fault(schema, {"a": "a" * 100 + " b"}) == ""


def test_a_number_beyond_any_float_does_not_fit():
    assert schema_fault({"multipleOf": 0.1}, 10**400) == "a number is too large"


def test_scalars_are_typed_as_in_yaml_1_2():
    value = read_yaml(b"[1, -2.5, 1e3, '1', true, no, null, 12:30, .inf]")
    assert as_json(value) == [1, -2.5, 1000.0, "1", True, "no", None, "12:30", ".inf"]


KEYWORDS = [
    "type",
    "properties",
    "items",
    "anyOf",
    "required",
    "$ref",
    "$defs",
    "enum",
    "pattern",
    "minimum",
    "a",
]
SCHEMAS = st.recursive(
    st.sampled_from(["object", "string", "true", "1", "'#'", "'#/$defs/a'", "'('", "null", "a"]),
    lambda inner: (
        st.lists(inner, max_size=2).map(lambda items: f"[{', '.join(items)}]")
        | st.dictionaries(st.sampled_from(KEYWORDS), inner, max_size=3).map(
            lambda entries: f"{{{', '.join(f'{key}: {value}' for key, value in entries.items())}}}"
        )
    ),
)


@given(SCHEMAS)
def test_any_schema_is_refused_with_a_place_or_can_be_used(text):
    try:
        schema = read_schema(Node(read_yaml(f"properties: {{a: {text}}}".encode()), "s.yaml"))
    except ConfigError as error:
        assert str(error).startswith("s.yaml:1:")
    else:
        assert all(isinstance(schema_fault(schema, {"a": value}), str) for value in ("x", 1, [1], {"a": 1}))
