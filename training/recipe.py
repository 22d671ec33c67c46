"""A reader's recipe: its model, and the stages of its training."""

import sys
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import dataset

HERE = Path(__file__).parent
READERS = ("first", "second")


@dataclass(frozen=True)
class Stage:
    """first-reader.toml describes the fields."""

    name: str
    learning_rate: Sequence[float]
    files: Sequence[str] = ()
    epochs: int = 1
    replay_hard: int = 0
    replay_random: int = 0
    average: float = 0.0
    start_from: Sequence[str] = ()
    new_repeats: int = 1
    new_at_most: int | None = None


class Recipe:
    def __init__(self, reader: str) -> None:
        tables = tomllib.loads((HERE / f"{reader}-reader.toml").read_text("utf-8"))
        self.model = tables["model"]
        self.stages = [Stage(**table) for table in tables["stage"]]
        self._shares = tables.get("shares", {})
        if len({stage.name for stage in self.stages}) < len(self.stages):
            sys.exit("each stage needs a name of its own")

    def pairs(self, stage: Stage) -> list[dataset.Pair]:
        """Those that the stage brings in to train on."""
        pairs = dataset.load(stage.files)
        return [pair for pair in pairs if not pair.held_out and pair.is_among(**self._shares)]

    def validation(self) -> list[dataset.Pair]:
        pairs = dataset.load(name for stage in self.stages for name in stage.files)
        return [pair for pair in pairs if pair.held_out]
