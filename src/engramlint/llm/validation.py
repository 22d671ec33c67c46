"""Whether a value fits a JSON Schema. The schema may be a stranger's, so it can neither fetch nor stall."""

from collections.abc import Iterator
from functools import cache
from typing import Any

from engramlint.llm.json_values import Schema

_FAULT_LENGTH = 200


def schema_fault(schema: Schema, value: object) -> str:
    """Why a value does not fit; empty if it does."""
    from jsonschema.exceptions import best_match
    from referencing import Registry

    try:
        # Without a registry of our own, jsonschema would fetch a remote `$ref`.
        error = best_match(_validator_class()(schema, registry=Registry()).iter_errors(value))
    except OverflowError:
        return "a number is too large"
    if error is None:
        return ""
    where = ".".join(map(str, error.absolute_path))
    fault: str = f"`{where}`: {error.message}" if where else error.message
    half = _FAULT_LENGTH // 2
    return fault if len(fault) <= _FAULT_LENGTH else f"{fault[:half]} ... {fault[-half:]}"


def compile_pattern(pattern: str) -> Any:
    """For UTF-8 bytes. RE2 takes linear time, where `re` can take years. Raises `ValueError`."""
    import re2  # type: ignore[import-untyped, unused-ignore]

    options = re2.Options()
    options.log_errors = False
    try:
        return re2.compile(pattern.encode(), options)
    except re2.error as error:
        raise ValueError(error.args[0].decode(errors="replace")) from None


@cache
def _validator_class() -> Any:
    from jsonschema import Draft202012Validator, ValidationError, validators

    def pattern(validator: Any, expression: str, value: object, schema: Schema) -> Iterator[ValidationError]:
        if isinstance(value, str) and not compile_pattern(expression).search(value.encode(errors="replace")):
            yield ValidationError(f"{value!r} does not match {expression!r}")

    return validators.extend(Draft202012Validator, {"pattern": pattern})  # type: ignore[no-untyped-call]
