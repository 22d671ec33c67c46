"""JSON from YAML, from a model and from a file."""

import hashlib
import json
import math
import re
from collections.abc import Mapping
from typing import Any, NoReturn

from engramlint.archive.values import Value

Schema = Mapping[str, Any]

_NUMBER = re.compile(r"[-+]?(?:[0-9]{1,30}(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]{1,2})?")


def as_json(value: Value) -> Any:
    """Plain scalars become numbers and booleans, as in YAML 1.2."""
    if isinstance(value.data, tuple):
        return [as_json(item) for item in value.data]
    if isinstance(value.data, dict):
        return {key: as_json(item) for key, item in value.data.items()}
    if value.data is None or value.style not in ("", "*"):
        return value.data
    if _NUMBER.fullmatch(value.data):
        return int(value.data) if value.data.lstrip("+-").isdigit() else float(value.data)
    return {"true": True, "false": False}.get(value.data.lower(), value.data)


def parse_json(text: str | bytes) -> Any:
    """Raises `ValueError`, also for NaN and infinity, which pass any range check or none."""
    try:
        return json.loads(text, parse_constant=_refuse, parse_float=_finite)
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def _refuse(word: str) -> NoReturn:
    raise ValueError(f"{word[:20]} is not a finite number")


def _finite(text: str) -> float:
    return number if math.isfinite(number := float(text)) else _refuse(text)


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()
