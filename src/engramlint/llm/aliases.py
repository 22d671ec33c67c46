"""Model aliases. Only the user's own file and the environment define them, never a repository."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

from engramlint.archive.values import EMPTY
from engramlint.engine.schema import Node
from engramlint.engine.settings import Settings, environment_name
from engramlint.errors import EngramlintError, did_you_mean
from engramlint.files import user_config_file
from engramlint.llm.json_values import as_json

_SCALAR_KEYS = ("endpoint", "model", "key_env", "proxy", "timeout", "attempts")
_KEYS = (*_SCALAR_KEYS, "parameters")
_VARIABLE = re.compile(r"[A-Z_][A-Z0-9_]*")
_OURS_TO_SET = ("model", "messages", "stream")


@dataclass(frozen=True)
class Alias:
    name: str
    endpoint: str
    model: str
    key_env: str = ""
    proxy: str = ""
    timeout: float = 120
    attempts: int = 3
    parameters: Mapping[str, Any] = field(default_factory=dict)
    """More fields for each request. None takes one of ours out."""

    @property
    def identity(self) -> tuple[object, ...]:
        """What a reply depends on, besides the prompt."""
        return self.endpoint, self.model, self.parameters

    def key(self) -> str:
        if not self.key_env:
            return ""
        key = os.environ.get(self.key_env, "").strip()
        if not key:
            raise EngramlintError(
                f"the model `{self.name}` needs its key in {self.key_env}, which is not set"
            )
        if not (key.isascii() and key.isprintable()):
            raise EngramlintError(f"{self.key_env} holds characters that no key has")
        return key


def resolve_alias(settings: Settings, name: str) -> Alias:
    """Raises `EngramlintError`. No message quotes a value, as a key may have been pasted there."""
    defined = {key: node for part in settings.section("models") for key, node in part.mapping().items()}
    entries = dict(defined[name].mapping(_KEYS)) if name in defined else {}
    for key in _SCALAR_KEYS:
        if text := os.environ.get(_variable(name, key)):
            entries[key] = Node(EMPTY._replace(data=text), _variable(name, key), key, in_file=False)
    if not entries:
        raise EngramlintError(
            f"no model is called `{name[:60]}`: define it under `models` in {user_config_file()}, or set "
            f"{_variable(name, 'endpoint')} and {_variable(name, 'model')}{did_you_mean(name, defined)}"
        )
    for key in ("endpoint", "model"):
        if key not in entries:
            beside = next(iter(entries.values()))
            raise beside.error(f"the model `{name}` also needs `{key}` (or {_variable(name, key)})")
    return Alias(name, **_read(entries))


def check_aliases(settings: Settings) -> None:
    """For `config set`, which writes one key at a time, so an alias may still lack some."""
    for part in settings.section("models"):
        for node in part.mapping().values():
            _read(node.mapping(_KEYS))


def _read(entries: Mapping[str, Node]) -> dict[str, Any]:
    readers: dict[str, Any] = {
        "endpoint": _url,
        "model": Node.text,
        "key_env": _variable_name,
        "proxy": _url,
        "timeout": lambda node: node.number(0.01, 3600),
        "attempts": lambda node: node.integer(1, 10),
        "parameters": _parameters,
    }
    return {key: readers[key](node) for key, node in entries.items()}


def _variable(alias: str, key: str) -> str:
    return environment_name(f"models.{alias}.{key}".replace("-", "_"))


def _url(node: Node) -> str:
    text = node.text()
    try:
        parts = urlsplit(text)
        is_plain = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_plain = False
    if not is_plain or not text.isprintable() or " " in text:
        raise node.error(f"`{node.key}` must be a URL such as http://127.0.0.1:8080/v1")
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise node.error(
            f"`{node.key}` cannot hold a password or a query; name the key's variable in `key_env`"
        )
    return text.rstrip("/").removesuffix("/chat/completions")


def _variable_name(node: Node) -> str:
    if not _VARIABLE.fullmatch(node.text()):
        raise node.error(
            f"`{node.key}` must be the name of a variable, such as MY_KEY, and not the key itself"
        )
    return node.text()


def _parameters(node: Node) -> dict[str, Any]:
    for name, child in node.mapping().items():
        if name in _OURS_TO_SET:
            raise child.error(f"`{name}` cannot be set as a parameter")
    return {name: as_json(child.value) for name, child in node.mapping().items()}
