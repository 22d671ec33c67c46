"""Train the judge's adapter as recipe.toml says, and write it into the package."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

import torch

import dataset
import export
import metrics
import workers
from model import Judge
from trainer import Stage, Trainer

HERE = Path(__file__).parent


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--recipe", type=Path, default=HERE / "recipe.toml")
    add("--checkpoints", type=Path, help="keep a checkpoint per stage here, and resume from the last one")
    add(
        "--out", type=Path, default=HERE.parent / "src/engramlint/models/adapter", help="the adapter's folder"
    )
    add("--no-export", action="store_true", help="stop after training")
    add("--no-calibration", action="store_true", help="write the adapter with its raw logits")
    add("--scores-out", type=Path, help="write the validation pairs with their logits as JSONL")
    add("--validation-out", type=Path, help="write the validation pairs as JSONL, and do nothing else")
    return parser.parse_args()


def write_rows(path: Path, rows: list[dict]) -> None:
    path.write_text("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows), encoding="utf-8")


def train(trainer: Trainer, stages: list[Stage], checkpoints: Path) -> None:
    checkpoints.mkdir(parents=True, exist_ok=True)
    paths = [checkpoints / f"{stage.name}.pt" for stage in stages]
    done = max((count for count, path in enumerate(paths, 1) if path.exists()), default=0)
    if done:
        trainer.resume(paths[done - 1])
    old: dict[str, dataset.Pair] = {}
    for index, stage in enumerate(stages):
        new = {pair.key: pair for pair in dataset.load(stage.files) if not pair.held_out}
        if index >= done:
            if stage.start_from:
                trainer.blend([checkpoints / f"{name}.pt" for name in stage.start_from])
            trainer.run(stage, list(new.values()), [pair for key, pair in old.items() if key not in new])
            trainer.save(paths[index])
        old |= new


def main() -> None:
    arguments = parse_arguments()
    sys.stdout.reconfigure(line_buffering=True)
    stages = [Stage(**table) for table in tomllib.loads(arguments.recipe.read_text("utf-8"))["stage"]]
    if len({stage.name for stage in stages}) < len(stages):
        sys.exit("each stage needs a name of its own")
    validation = [pair for pair in dataset.load(n for stage in stages for n in stage.files) if pair.held_out]
    if arguments.validation_out:
        write_rows(arguments.validation_out, [pair.as_row() for pair in validation])
        return
    torch.manual_seed(0)
    with workers.start() as pool, tempfile.TemporaryDirectory() as scratch:
        judge = Judge()
        trainer = Trainer(judge, pool)
        train(trainer, stages, arguments.checkpoints or Path(scratch))
        if arguments.no_export:
            return
        weights = {name: tensor.half() for name, tensor in trainer.result.items()}
        judge.restore(weights)
        logits, exits = export.score(judge, validation, pool)
        print(f"Validation pairs:\n{metrics.table(validation, logits)}")
        export.write(arguments.out, judge, weights)
    if not arguments.no_calibration:
        os.environ["ENGRAMLINT_ADAPTER_DIR"] = str(arguments.out)
        subprocess.run([sys.executable, HERE / "calibrate.py"], check=True)
    if arguments.scores_out:
        scored = zip(validation, logits.tolist(), exits.tolist(), strict=True)
        write_rows(arguments.scores_out, [p.as_row() | {"logit": z, "exits": e} for p, z, e in scored])


if __name__ == "__main__":
    main()
