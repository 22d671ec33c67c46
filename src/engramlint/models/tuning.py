"""The description of an adapter (`adapter.json`), read without touching its weights."""

from __future__ import annotations

import json
import os
from pathlib import Path
from typing import Any, NamedTuple

from .errors import ModelError, summary

FORMAT = 1
LAYERS = 12


class Exit(NamedTuple):
    """A pair leaves after `layers` layers if the exit's logit is under `below`."""

    layers: int
    below: float


class Known(NamedTuple):
    """A pair and the logit that the unquantized reference gives it."""

    a: str
    b: str
    logit: float


class Blend(NamedTuple):
    """The second reader sees the pairs to which the first gives at least the logit `above`."""

    above: float
    factors: tuple[float, float]
    bias: float

    def logit(self, first: float, second: float) -> float:
        return self.factors[0] * first + self.factors[1] * second + self.bias


class Second(NamedTuple):
    """The second reader's adapter."""

    weights: Path
    weights_sha256: str
    known: tuple[Known, ...]
    blend: Blend


class Adapter(NamedTuple):
    weights: Path
    weights_sha256: str
    scale: float
    shift: float
    exits: tuple[Exit, ...]
    known: tuple[Known, ...]
    second: Second | None = None


def read_adapter(folder: Path | None = None) -> Adapter:
    """The adapter in `folder`, else in ENGRAMLINT_ADAPTER_DIR, else the one in this package."""
    folder = folder or Path(os.environ.get("ENGRAMLINT_ADAPTER_DIR") or Path(__file__).parent / "adapter")
    try:
        data = json.loads((folder / "adapter.json").read_bytes())
        if data["format"] != FORMAT:
            raise ValueError(f"format {data['format']} is not {FORMAT}")
        exits = sorted(Exit(int(item["layers"]), float(item["below"])) for item in data["exits"])
        if len({item.layers for item in exits if 0 < item.layers < LAYERS}) != len(exits):
            raise ValueError(f"exits must follow distinct layers from 1 to {LAYERS - 1}")
        return Adapter(
            folder / "adapter.safetensors",
            str(data["weights_sha256"]),
            float(data["scale"]),
            float(data["shift"]),
            tuple(exits),
            _known(data),
            _second(folder, data["second"]) if "second" in data else None,
        )
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise ModelError(
            f"cannot read the adapter in {folder} ({summary(error)}); "
            "correct ENGRAMLINT_ADAPTER_DIR or reinstall engramlint"
        ) from error


def _known(data: dict[str, Any]) -> tuple[Known, ...]:
    return tuple(Known(str(item["a"]), str(item["b"]), float(item["logit"])) for item in data["known"])


def _second(folder: Path, data: dict[str, Any]) -> Second:
    of_first, of_second = map(float, data["factors"])
    blend = Blend(float(data["above"]), (of_first, of_second), float(data["bias"]))
    return Second(folder / "second.safetensors", str(data["weights_sha256"]), _known(data), blend)
