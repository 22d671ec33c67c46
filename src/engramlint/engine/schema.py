"""Validating settings, with errors that name the file, the line and the nearest valid word."""

import math
from collections.abc import Collection, Mapping
from typing import NamedTuple

from engramlint.archive.values import Value
from engramlint.errors import EngramlintError, did_you_mean

_BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


class ConfigError(EngramlintError):
    pass


class Node(NamedTuple):
    """A value from a settings or definition file, which knows where it came from."""

    value: Value
    origin: str
    """A file's name, or an environment variable's."""
    key: str = ""
    in_file: bool = True

    @property
    def place(self) -> str:
        return f"{self.origin}:{self.value.line}:{self.value.column}" if self.in_file else self.origin

    def error(self, message: str) -> ConfigError:
        return ConfigError(f"{self.place}: {message}")

    def _needs(self, expected: str, advice: str = "") -> ConfigError:
        subject = f"`{self.key}`" if self.key else "the file"
        found = f", not `{self.value.text[:60]}`" if self.value.text else ""
        return self.error(f"{subject} must be {expected}{found}{advice}")

    def mapping(self, keys: Collection[str] | None = None) -> "Mapping[str, Node]":
        """With `keys`, any other key is an error. Null is an empty mapping."""
        if self.value.data is not None and not isinstance(self.value.data, dict):
            raise self._needs("a mapping of `key: value` lines")
        children = {}
        for name, value in self.value.mapping.items():
            child = self._replace(value=value, key=f"{self.key}.{name}".lstrip("."))
            if keys is not None and name not in keys:
                raise child.error(f"unknown key `{child.key[:80]}`{did_you_mean(name, keys)}")
            children[name] = child
        return children

    def items(self) -> "list[Node]":
        """A lone value counts as a list of one."""
        return [self._replace(value=item) for item in self.value.items]

    def text(self) -> str:
        if not isinstance(self.value.data, str):
            raise self._needs("text")
        return self.value.text

    def texts(self) -> tuple[str, ...]:
        return tuple(item.text() for item in self.items())

    def choice(self, choices: Collection[str]) -> str:
        word = self.value.text.strip("“”„‘’").lower()
        if word not in choices:
            raise self._needs(f"one of {', '.join(choices)}")
        return word

    def boolean(self) -> bool:
        return _BOOLEANS[self.choice(_BOOLEANS)]

    def number(self, low: float = -math.inf, high: float = math.inf) -> float:
        try:
            number = float(self.value.text)
        except ValueError:
            raise self._needs("a number") from None
        if not (math.isfinite(number) and low <= number <= high):
            raise self._needs(f"a number from {low:g} to {high:g}")
        return number

    def integer(self, low: float = 0, high: float = math.inf) -> int:
        number = self.number(low, high)
        if number != int(number):
            raise self._needs("a whole number")
        return int(number)
