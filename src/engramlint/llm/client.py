"""Getting one JSON answer from a model: from the cache, or within a bounded number of attempts."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from time import sleep
from typing import Any

from engramlint.errors import EngramlintError
from engramlint.files import write_atomically
from engramlint.llm.aliases import Alias
from engramlint.llm.json_values import Schema, digest, parse_json
from engramlint.llm.prompts import Messages, messages_for
from engramlint.llm.transport import Fault, Transport
from engramlint.llm.validation import schema_fault
from engramlint.terminal import plural

CACHE_VERSION = 1
LONGEST_WAIT = 120
# Local servers take any word as a key, and an answer may well use that word.
_SHORTEST_SECRET = 10
_LIMIT_NAMES = ("max_tokens", "max_completion_tokens")
_BAD_ANSWERS = ("refusal", "truncated reply", "empty reply", "invalid reply")
_STRICT_KEYWORDS = {
    *("type", "title", "description", "enum", "properties", "required", "additionalProperties", "items"),
    *("minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems"),
}
_THINKING = re.compile(r"\A\s*<think>.*?</think>", re.DOTALL)


class LlmError(EngramlintError):
    def __init__(self, message: str, fault: Fault) -> None:
        super().__init__(message)
        self.endpoint_works = fault.kind in _BAD_ANSWERS or fault.kind in ("HTTP 400", "HTTP 413")
        """Whether another prompt may still get an answer."""


@dataclass
class Attempt:
    outcome: str = "answered"
    detail: str = ""
    prompt_tokens: int = 0
    completion_tokens: int = 0


@dataclass
class Client:
    alias: Alias
    cache: Path | None
    """The folder for replies."""
    attempts: list[Attempt] = field(default_factory=list)
    """Of every question so far."""

    @cached_property
    def _transport(self) -> Transport:
        return Transport(self.alias)

    def close(self) -> None:
        if transport := vars(self).pop("_transport", None):
            transport.close()

    def ask(self, prompt: str, schema: Schema, max_tokens: int, accepts: Schema | None = None) -> Any:
        """An answer that fits `accepts`, by default the `schema` that is asked for. Raises `LlmError`."""
        accepts = accepts or schema
        messages = messages_for(prompt, schema)
        file = self.cache and self.cache / f"{digest(self.alias.identity, messages)[:32]}.json"
        if file and (answer := _cached(file, accepts)) is not None:
            self.attempts.append(Attempt("cached"))
            return answer
        answer = self._insist(self._body(messages, schema, max_tokens), accepts)
        if file:
            with suppress(OSError):
                entry = {"version": CACHE_VERSION, "answer": answer}
                write_atomically(file, json.dumps(entry).encode(), durable=False)
        return answer

    def _body(self, messages: Messages, schema: Schema, max_tokens: int) -> dict[str, Any]:
        wanted = {"name": "answer", "schema": schema, "strict": _can_be_strict(schema)}
        body = {
            "model": self.alias.model,
            "messages": messages,
            "temperature": 0,
            "max_tokens": max_tokens,
            "response_format": {"type": "json_schema", "json_schema": wanted},
            **self.alias.parameters,
        }
        return {name: value for name, value in body.items() if value is not None}

    def _insist(self, body: dict[str, Any], accepts: Schema) -> Any:
        system, question = body["messages"]
        transport, number = self._transport, 0
        while True:
            number += 1
            self.attempts.append(attempt := Attempt())
            try:
                return _answer(transport.post(body), accepts, attempt, transport)
            except Fault as fault:
                attempt.outcome, attempt.detail = fault.kind, fault.detail
                is_too_long = (fault.wait or 0) > LONGEST_WAIT
                if fault.final or is_too_long or number == self.alias.attempts:
                    why = f"{fault}; it asks for a wait of {fault.wait:.0f} s" if is_too_long else fault
                    gave_up = f"the model `{self.alias.name}` gave no answer in {plural(number, 'attempt')}"
                    raise LlmError(f"{gave_up}: {why}", fault) from None
                if fault.kind == "truncated reply":
                    body |= {name: body[name] * 2 for name in _LIMIT_NAMES if isinstance(body.get(name), int)}
                elif fault.kind in _BAD_ANSWERS:
                    # At temperature 0 the same prompt would get the same reply.
                    advice = f"\n\nAttempt {number} failed: {fault.kind}. Give JSON that fits the schema."
                    body["messages"] = [system, {**question, "content": question["content"] + advice}]
                else:
                    sleep(2 ** (number - 1) if fault.wait is None else fault.wait)


def _cached(file: Path, accepts: Schema) -> Any:
    with suppress(OSError, ValueError, KeyError, TypeError):
        entry = parse_json(file.read_bytes())
        if entry["version"] == CACHE_VERSION and not schema_fault(accepts, entry["answer"]):
            return entry["answer"]
    return None


def _answer(content: bytes, accepts: Schema, attempt: Attempt, transport: Transport) -> Any:
    try:
        reply = parse_json(content)
        choice = reply["choices"][0]
        text, refusal = choice["message"].get("content") or "", choice["message"].get("refusal")
        text = _THINKING.sub("", transport.without_key(text, _SHORTEST_SECRET)).strip()
    except (ValueError, LookupError, TypeError, AttributeError):
        raise Fault("no chat completion", "check that the endpoint ends as the API does, in /v1") from None
    for name in ("prompt_tokens", "completion_tokens"):
        if isinstance(usage := reply.get("usage"), dict) and isinstance(usage.get(name), int):
            setattr(attempt, name, usage[name])
    if refusal or choice.get("finish_reason") == "content_filter":
        raise Fault("refusal", transport.without_key(str(refusal or "")))
    if choice.get("finish_reason") == "length":
        raise Fault("truncated reply", "it reached the limit of output tokens")
    if not text:
        raise Fault("empty reply")
    if text.startswith("```"):
        text = text.strip("`").removeprefix("json")
    try:
        answer = parse_json(text)
    except ValueError as error:
        raise Fault("invalid reply", f"it is not JSON: {error}") from None
    if fault := schema_fault(accepts, answer):
        raise Fault("invalid reply", transport.without_key(fault))
    return answer


def _can_be_strict(schema: Any) -> bool:
    """OpenAI's strict mode takes only a part of JSON Schema, and refuses the request for any other."""
    if not isinstance(schema, dict) or "type" not in schema or not _STRICT_KEYWORDS.issuperset(schema):
        return False
    properties = schema.get("properties", {})
    is_closed = schema.get("additionalProperties") is False and {*schema.get("required", ())} == {*properties}
    if "object" in schema["type"] and not is_closed:
        return False
    parts = [*properties.values(), *[schema.get("items")] * ("array" in schema["type"])]
    return all(map(_can_be_strict, parts))
