"""Run the stages of a recipe, with a checkpoint after each."""

import random
import time
from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

import metrics
from dataset import Pair
from model import Judge, Tensors
from recipe import Stage

PART, PARTS = 10, 2  # A step is PARTS batches of PART pairs, side by side.
SORTED_STEPS = 30  # This many steps' pairs are sorted by length together.
WARM_UP_STEPS = 15
SMOOTHING = 0.01
EXIT_WEIGHT = 0.1
SURE_ERROR, LEAST_CHANCE = 0.15, 0.1
UNTITLED_SHARE = 0.1
NEED_TITLES = {"different_subject", "different_scope", "different_events", "neighbour", "sibling", "stray"}
RATE_FACTORS = {"lora_a": 0.3, "lora_b": 1.0, "head": 0.3, "exit": 1.0}


@dataclass(frozen=True)
class Example:
    pair: Pair
    ids: list[int]
    draw: float  # Drawn ahead, so that the result does not depend on the threads' timing.


class Trainer:
    def __init__(self, judge: Judge, pool: Executor) -> None:
        self.judge, self.pool = judge, pool
        self.parameters = list(judge.adapter.values())
        groups = [
            {"params": [tensor for name, tensor in judge.adapter.items() if kind in name], "factor": factor}
            for kind, factor in RATE_FACTORS.items()
        ]
        self.optimizer = torch.optim.AdamW(groups, betas=(0.9, 0.99), weight_decay=0.01, fused=True)
        self.steps = 0
        self.errors: dict[str, float] = {}  # Each pair's error when it was last seen.
        self.result: Tensors = {}  # The averaged weights at the end of the last stage.

    def save(self, path: Path) -> None:
        state = {"steps": self.steps, "errors": self.errors, "result": self.result}
        state |= {"weights": self.judge.adapter, "optimizer": self.optimizer.state_dict()}
        torch.save(state, path.with_suffix(".partial"))
        path.with_suffix(".partial").replace(path)

    def resume(self, path: Path) -> None:
        state = torch.load(path)
        self.judge.restore(state["weights"])
        self.optimizer.load_state_dict(state["optimizer"])
        self.steps, self.errors, self.result = state["steps"], state["errors"], state["result"]

    def blend(self, paths: Sequence[Path]) -> None:
        """Go on from the mean of these stages' results. The exits' heads stay as they are."""
        results = [torch.load(path)["result"] for path in paths]
        shared = [name for name in self.result if not name.startswith("exit")]
        means = {name: sum(result[name] for result in results) / len(results) for name in shared}
        self.judge.restore(self.result | means)

    def run(self, stage: Stage, new: list[Pair], old: list[Pair]) -> None:
        rng = random.Random(stage.name)
        old = sorted(rng.sample(old, len(old)), key=lambda pair: -self.errors.get(pair.key, 1.0))
        hard, rest = old[: stage.replay_hard], old[stage.replay_hard :]
        if stage.new_at_most is not None:
            new = rng.sample(new, stage.new_at_most)
        pairs = new * stage.new_repeats + hard + rng.sample(rest, min(stage.replay_random, len(rest)))
        steps = [step for _ in range(stage.epochs) for step in self._epoch(pairs, rng)]
        first, last = stage.learning_rate
        average_from = min(int(len(steps) * (1 - stage.average)), len(steps) - 1)
        self.result = {name: torch.zeros_like(tensor) for name, tensor in self.judge.adapter.items()}
        unseen: dict[Pair, float] = {}
        started, errors = time.monotonic(), []
        for index, step in enumerate(steps):
            logits = self._step(step, first + (last - first) * index / len(steps))
            for example, logit in zip(step, logits, strict=True):
                if example.pair.key not in self.errors:
                    unseen[example.pair] = float(logit)
                errors.append(abs(float(logit.sigmoid()) - example.pair.contradiction))
                self.errors[example.pair.key] = errors[-1]
            if index >= average_from:
                for name, tensor in self.judge.adapter.items():
                    self.result[name].lerp_(tensor.detach(), 1 / (index - average_from + 1))
            if index % 25 == 24 or index == len(steps) - 1:
                recent, speed = errors[-500:], len(errors) / (time.monotonic() - started)
                error = sum(recent) / len(recent)
                print(f"{stage.name} {index + 1}/{len(steps)}: error {error:.3f}, {speed:.1f} pairs/s")
        if unseen:
            print("Training pairs at first sight:")
            print(metrics.table(list(unseen), torch.tensor(list(unseen.values()))))

    def _epoch(self, pairs: list[Pair], rng: random.Random) -> list[list[Example]]:
        examples = [self._example(pair, rng) for pair in rng.sample(pairs, len(pairs))]
        size, steps = PART * PARTS, []
        for start in range(0, len(examples), size * SORTED_STEPS):
            run = sorted(examples[start : start + size * SORTED_STEPS], key=lambda example: len(example.ids))
            alike = [run[index : index + size] for index in range(0, len(run), size)]
            steps += rng.sample(alike, len(alike))
        return steps

    def _example(self, pair: Pair, rng: random.Random) -> Example:
        untitled = rng.random() < UNTITLED_SHARE and pair.kind not in NEED_TITLES
        sides = [side.text if untitled else str(side) for side in rng.sample([pair.a, pair.b], 2)]
        return Example(pair, self.judge.encode(*sides), rng.random())

    def _step(self, step: list[Example], rate: float) -> Tensor:
        parts = [step[start : start + PART] for start in range(0, len(step), PART)]
        logits, gradients = zip(*self.pool.map(self._gradients, parts), strict=True)
        for parameter, terms in zip(self.parameters, zip(*gradients, strict=True), strict=True):
            parameter.grad = sum(terms[1:], terms[0]).contiguous()
        torch.nn.utils.clip_grad_norm_(self.parameters, 1.0)
        self.steps += 1
        for group in self.optimizer.param_groups:
            group["lr"] = rate * group["factor"] * min(1, self.steps / WARM_UP_STEPS)
        self.optimizer.step()
        return torch.cat(logits)

    def _gradients(self, part: list[Example]) -> tuple[Tensor, tuple[Tensor, ...]]:
        logits, features = self.judge([example.ids for example in part])
        labels = torch.tensor([abs(example.pair.contradiction - SMOOTHING) for example in part])
        scores = logits.detach().sigmoid()
        # A pair with a small error goes backward only by chance, and then weighs more to make up for it.
        chance = ((scores - labels).abs() / SURE_ERROR).clamp(LEAST_CHANCE, 1)
        kept = torch.tensor([example.draw for example in part]) < chance
        loss = cross_entropy(logits, labels, kept / chance, reduction="sum")
        # The exits learn from every pair, but only the kept ones pull on the layers below.
        if features:
            exits = self.judge.exits([x.detach().lerp(x, EXIT_WEIGHT * kept[:, None]) for x in features])
            loss += cross_entropy(exits, ((labels + scores) / 2)[:, None].expand_as(exits), reduction="sum")
        return logits.detach(), torch.autograd.grad(loss / (PART * PARTS), self.parameters)
