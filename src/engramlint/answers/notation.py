"""Writing a value on one line of YAML or JSON."""

import io
import json
import re
from collections.abc import Callable, Mapping, Sequence
from datetime import date
from typing import Any, TypeAlias

Data: TypeAlias = "str | int | float | bool | date | Sequence[Data] | Mapping[str, Data]"

# Text that no YAML version takes for anything but a string, in a block or in a flow collection.
_BARE = re.compile(r"(?!(?i:y|n|yes|no|on|off|true|false|null)\Z)[^\W\d_][\w./-]*(?: [\w./-]+)*\Z")
# Readers take these for line breaks or ordinary spaces, or refuse them.
_FRAGILE = re.compile("[\x7f-\xa0\u2028\u2029\u202f\ufeff\ufffe\uffff]")


class Notation:
    def __init__(self, *, is_json: bool, can_hold: Callable[[str], bool]) -> None:
        self._is_json = is_json
        self._can_hold = can_hold

    def write(self, data: Data, quote: str = "") -> str:
        """`quote` is the style of the scalar that this one replaces."""
        if isinstance(data, Mapping):
            entries = ", ".join(f"{self.write(key)}: {self.write(item)}" for key, item in data.items())
            return f"{{ {entries} }}" if entries else "{}"
        if isinstance(data, str):
            return self._string(data, quote)
        if isinstance(data, Sequence):
            return f"[{', '.join(map(self.write, data))}]"
        if isinstance(data, date) and (self._is_json or quote in ("'", '"')):
            return self._string(data.isoformat(), quote)
        return str(as_read(data))

    def _string(self, text: str, quote: str) -> str:
        fits = self._can_hold(text)
        if self._is_json:
            return escape_fragile(json.dumps(text, ensure_ascii=False), self._can_hold)
        from ruamel.yaml import YAML, scalarstring

        scalar: str = scalarstring.DoubleQuotedScalarString(text)
        if fits and quote == "'" and text.isprintable():
            scalar = scalarstring.SingleQuotedScalarString(text)
        elif fits and quote != '"' and _BARE.match(text):
            scalar = text
        yaml, stream = YAML(), io.StringIO()
        yaml.width, yaml.allow_unicode = 2**30, fits and not _FRAGILE.search(text)
        yaml.dump([scalar], stream)
        return stream.getvalue()[2:-1]


def escape_fragile(quoted: str, can_hold: Callable[[str], bool]) -> str:
    """A double-quoted JSON or TOML string, with escapes for what the file or a reader would spoil."""

    def escaped(character: str) -> str:
        is_safe = can_hold(character) and not _FRAGILE.match(character)
        if is_safe:
            return character
        return f"\\u{ord(character):04x}" if ord(character) <= 0xFFFF else f"\\U{ord(character):08x}"

    return "".join(map(escaped, quoted))


def as_read(data: Data) -> Any:
    """What `Value.plain` gives for this data, once it is written."""
    if isinstance(data, str):
        return data
    if isinstance(data, Mapping):
        return {key: as_read(item) for key, item in data.items()}
    if isinstance(data, Sequence):
        return [as_read(item) for item in data]
    return data.isoformat() if isinstance(data, date) else json.dumps(data)
