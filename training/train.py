"""Train the adapters of the judge's two readers as their recipes say, and write them into the package."""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import torch

import dataset
import export
import workers
from model import Design, Judge
from recipe import HERE, READERS, Recipe
from trainer import Trainer


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--reader", choices=READERS, help="train only this one (default: both, in turn)")
    add("--checkpoints", type=Path, help="keep a checkpoint per stage here, and resume from the last one")
    add(
        "--out", type=Path, default=HERE.parent / "src/engramlint/models/adapter", help="the adapter's folder"
    )
    add("--no-export", action="store_true", help="stop after training")
    add("--no-calibration", action="store_true", help="write the adapter with its raw logits")
    return parser.parse_args()


def train(trainer: Trainer, recipe: Recipe, checkpoints: Path) -> None:
    stages = recipe.stages
    checkpoints.mkdir(parents=True, exist_ok=True)
    paths = [checkpoints / f"{stage.name}.pt" for stage in stages]
    done = max((count for count, path in enumerate(paths, 1) if path.exists()), default=0)
    if done:
        trainer.resume(paths[done - 1])
    old: dict[str, dataset.Pair] = {}
    for index, stage in enumerate(stages):
        new = {pair.key: pair for pair in recipe.pairs(stage)}
        if index >= done:
            if stage.start_from:
                trainer.blend([checkpoints / f"{name}.pt" for name in stage.start_from])
            trainer.run(stage, list(new.values()), [pair for key, pair in old.items() if key not in new])
            trainer.save(paths[index])
        old |= new


def main() -> None:
    arguments = parse_arguments()
    sys.stdout.reconfigure(line_buffering=True)
    with workers.start() as pool, tempfile.TemporaryDirectory() as scratch:
        for reader in [arguments.reader] if arguments.reader else READERS:
            torch.manual_seed(0)
            recipe = Recipe(reader)
            trainer = Trainer(Judge(Design(**recipe.model)), pool)
            train(trainer, recipe, (arguments.checkpoints or Path(scratch)) / reader)
            if not arguments.no_export:
                export.write(arguments.out, trainer.judge, trainer.result, reader)
    if not (arguments.no_export or arguments.no_calibration):
        os.environ["ENGRAMLINT_ADAPTER_DIR"] = str(arguments.out)
        only = ["--reader", "second"] if arguments.reader == "second" else []
        subprocess.run([sys.executable, HERE / "calibrate.py", *only], check=True)


if __name__ == "__main__":
    main()
