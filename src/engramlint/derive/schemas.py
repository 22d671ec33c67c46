"""Reading a JSON Schema from a definition. It comes back self-contained, with every `$ref` spelt out."""

from collections.abc import Iterator, Mapping
from typing import Any

from engramlint.engine.schema import Node
from engramlint.errors import did_you_mean
from engramlint.llm.json_values import Schema, as_json
from engramlint.llm.validation import compile_pattern

MAX_PARTS = 2_000
MAX_DEPTH = 32
_TYPES = ("object", "array", "string", "number", "integer", "boolean", "null")
_NAMED = ("properties", "dependentSchemas")
_LISTED = ("allOf", "anyOf", "oneOf", "prefixItems")
_SINGLE = ("items", "contains", "additionalProperties", "propertyNames", "not", "if", "then", "else")
# jsonschema gives the first to Python's `re`, and with the others each level of nesting doubles its work.
_UNBOUNDED = {
    "patternProperties": "`propertyNames` with a `pattern`",
    "unevaluatedItems": "`items`",
    "unevaluatedProperties": "`additionalProperties`",
}
_DROPPED = ("$schema", "$id", "$comment", "$defs", "definitions")
_PLAIN = (
    *("type", "enum", "const", "required", "dependentRequired"),
    *("title", "description", "default", "examples"),
    *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "format", "pattern"),
    *("minLength", "maxLength", "minItems", "maxItems", "uniqueItems", "minContains", "maxContains"),
    *("minProperties", "maxProperties", "deprecated", "readOnly", "writeOnly"),
)
_KEYWORDS = (*_NAMED, *_LISTED, *_SINGLE, *_UNBOUNDED, *_DROPPED, *_PLAIN, "$ref")


def read_schema(node: Node) -> dict[str, Any]:
    """Raises `ConfigError`. JSON Schema ignores a misspelt keyword; we do not."""
    schema = _Reader(node).read(node, 0)
    if not isinstance(schema, dict) or schema.setdefault("type", "object") != "object":
        raise node.error(f"`{node.key}` must describe an object: `type: object`, with `properties`")
    return schema


class _Reader:
    def __init__(self, root: Node) -> None:
        self._root = root
        self._parts = 0

    def read(self, node: Node, depth: int) -> Any:
        self._parts += 1
        if depth > MAX_DEPTH or self._parts > MAX_PARTS:
            limit = f"{MAX_DEPTH} levels or {MAX_PARTS:,} parts"
            raise node.error(f"the schema refers to itself, or passes the limit of {limit}")
        if isinstance(truth := as_json(node.value) if node.value.text else None, bool):
            return truth
        entries, schema = node.mapping(_KEYWORDS), dict[str, Any]()
        for keyword, child in entries.items():
            if keyword in _UNBOUNDED:
                raise child.error(f"`{keyword}` can take unbounded time; use {_UNBOUNDED[keyword]}")
            if keyword in _NAMED:
                schema[keyword] = {name: self.read(part, depth + 1) for name, part in child.mapping().items()}
            elif keyword in _LISTED:
                schema[keyword] = [self.read(part, depth + 1) for part in child.items()]
            elif keyword in _SINGLE:
                schema[keyword] = self.read(child, depth + 1)
            elif keyword in _PLAIN:
                schema[keyword] = _plain(keyword, child)
        _check_required(entries, schema)
        if "$ref" not in entries:
            return schema
        target = self.read(self._target(entries["$ref"]), depth + 1)
        return {**schema, "allOf": [*schema.get("allOf", ()), target]} if schema else target

    def _target(self, reference: Node) -> Node:
        start, *steps = reference.text().split("/")
        if start != "#":
            raise reference.error("a `$ref` must point into this schema, as `#/$defs/name` does")
        node = self._root
        for step in steps:
            children, name = node.mapping(), step.replace("~1", "/").replace("~0", "~")
            if name not in children:
                raise reference.error(f"the schema has no `{name[:60]}`{did_you_mean(name, children)}")
            node = children[name]
        return node


def _plain(keyword: str, node: Node) -> Any:
    from jsonschema import Draft202012Validator, SchemaError

    if keyword == "pattern":
        return _pattern(node)
    value = as_json(node.value)
    if keyword == "type":
        names = [item.value.text or "null" for item in node.items()] or ["null"]
        if unknown := next((name for name in names if name not in _TYPES), ""):
            raise node.error(f"no type is called `{unknown[:60]}`{did_you_mean(unknown, _TYPES)}")
        value = names if isinstance(value, list) else names[0]
    try:
        Draft202012Validator.check_schema({keyword: value})
    except SchemaError as error:
        raise node.error(f"`{keyword}` is wrong: {error.message[:200]}") from None
    return value


def _pattern(node: Node) -> str:
    # A space at either end counts.
    pattern = node.text() and str(node.value.data)
    try:
        compile_pattern(pattern)
    except ValueError as error:
        advice = "it is run by RE2, which has no look-around or back-references"
        raise node.error(f"`pattern` is wrong ({str(error)[:200]}); {advice}") from None
    return pattern


def _check_required(entries: Mapping[str, Node], schema: Schema) -> None:
    if schema.get("additionalProperties") is False:
        known = schema.get("properties", {})
        for name in schema.get("required", ()):
            if name not in known:
                raise entries["required"].error(f"`{name[:60]}` is no property{did_you_mean(name, known)}")


def property_names(schema: object) -> Iterator[str]:
    """At any depth."""
    if isinstance(schema, dict) and isinstance(schema.get("properties"), dict):
        yield from schema["properties"]
    for part in schema.values() if isinstance(schema, dict) else schema if isinstance(schema, list) else ():
        yield from property_names(part)
