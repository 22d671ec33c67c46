"""A reader's forward pass: DeBERTa-v3 with a LoRA adapter, one logit and any early exits."""

import math
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn import functional

from linear import Linear


class Design(NamedTuple):
    """The `[model]` table of a recipe."""

    repository: str
    revision: str
    first_adapted: int
    rank: int
    exits: Sequence[int] = ()


HEAD_WIDTH, EXIT_WIDTH = 64, 128
MAX_TOKENS = 128  # Up to this length, a relative position is its own bucket.
QUERY, KEY, VALUE = (f"attention.self.{name}_proj" for name in ("query", "key", "value"))
MIX, UP, DOWN = "attention.output.dense", "intermediate.dense", "output.dense"

Tensors = dict[str, Tensor]


def _uniform(rows: int, columns: int) -> Tensor:
    return (torch.rand(rows, columns) * 2 - 1) / math.sqrt(columns)


def _norm(x: Tensor, base: Tensors, name: str) -> Tensor:
    return functional.layer_norm(x, x.shape[-1:], base[f"{name}.weight"], base[f"{name}.bias"], 1e-7)


def _depth(base: Tensors) -> int:
    return sum(name.endswith(f"{UP}.bias") for name in base)


class Layer:
    def __init__(
        self, index: int, design: Design, base: Tensors, adapter: Tensors, positions: Tensor
    ) -> None:
        self.prefix = prefix = f"deberta.encoder.layer.{index}"
        self.base, self.positions = base, positions
        self.width = positions.shape[1]
        self.heads = self.width // HEAD_WIDTH
        self.last = index == _depth(base) - 1
        self.updates: dict[str, tuple[Tensor, Tensor]] = {}
        for name in (QUERY, KEY, VALUE, MIX, UP, DOWN) if index >= design.first_adapted else ():
            outputs, inputs = base[f"{prefix}.{name}.weight"].shape
            self.updates[name] = _uniform(design.rank, inputs), torch.zeros(outputs, design.rank)
            adapter[f"{prefix}.{name}.lora_a"], adapter[f"{prefix}.{name}.lora_b"] = self.updates[name]
        self.projected = {
            name: functional.linear(positions, base[f"{prefix}.{name}.weight"], base[f"{prefix}.{name}.bias"])
            for name in (QUERY, KEY)
        }
        # Only the first token leaves the last layer, so only that one needs a query.
        self.query = self._linear(QUERY) if self.last else None
        self.fused = self._linear(KEY, VALUE) if self.last else self._linear(QUERY, KEY, VALUE)
        self.mix, self.up, self.down = self._linear(MIX), self._linear(UP), self._linear(DOWN)

    def _linear(self, *names: str) -> Linear:
        weight = torch.cat([self.base[f"{self.prefix}.{name}.weight"] for name in names])
        bias = torch.cat([self.base[f"{self.prefix}.{name}.bias"] for name in names])
        return Linear(weight, bias, [self.updates[name] for name in names if name in self.updates])

    def _relative(self, name: str, length: int) -> Tensor:
        """Project the distances 1 - length to length - 1: [heads, head width, distances]."""
        span = slice(MAX_TOKENS - length, MAX_TOKENS + length - 1)
        rows = self.projected[name][span]
        if name in self.updates:
            a, b = self.updates[name]
            rows = torch.addmm(rows, self.positions[span] @ a.T, b.T)
        return rows.view(len(rows), self.heads, -1).permute(1, 2, 0)

    def _attend(self, query: Tensor, key: Tensor, value: Tensor, padding: Tensor) -> Tensor:
        size, length, _ = key.shape
        query, key, value = (
            x.unflatten(2, (self.heads, -1)).permute(2, 0, 1, 3).contiguous() for x in (query, key, value)
        )
        distance = torch.arange(query.shape[2])[:, None] - torch.arange(length) + length - 1
        distance = distance.expand(self.heads, size, -1, -1)
        to_position = (query.flatten(1, 2) @ self._relative(KEY, length)).unflatten(1, (size, -1))
        from_position = (key.flatten(1, 2) @ self._relative(QUERY, length)).unflatten(1, (size, -1))
        scores = query @ key.mT + to_position.gather(3, distance) + from_position.gather(3, distance.mT).mT
        weights = torch.add(padding, scores, alpha=1 / math.sqrt(3 * HEAD_WIDTH)).softmax(3)
        return (weights @ value).permute(1, 2, 0, 3).flatten(2)

    def __call__(self, x: Tensor, padding: Tensor, exact: bool) -> Tensor:
        parts = self.fused(x, exact).split(self.width, 2)
        if self.query:
            x = x[:, :1]
            parts = (self.query(x, exact), *parts)
        x = x + self.mix(self._attend(*parts, padding), exact)
        x = _norm(x, self.base, f"{self.prefix}.attention.output.LayerNorm")
        x = x + self.down(functional.gelu(self.up(x, exact)), exact)
        return _norm(x, self.base, f"{self.prefix}.output.LayerNorm")


class Judge:
    """`adapter` holds all that is trained, under the names of the shipped file."""

    def __init__(self, design: Design) -> None:
        self.design = design
        fetch = partial(hf_hub_download, design.repository, revision=design.revision)
        self.tokenizer = Tokenizer.from_file(fetch("tokenizer.json"))
        self.tokenizer.no_padding()
        self.tokenizer.enable_truncation(MAX_TOKENS)
        stored = load_file(fetch("model.safetensors"))
        self.vocabulary = stored.pop("deberta.embeddings.word_embeddings.weight")
        self.base = base = {name: tensor.float() for name, tensor in stored.items()}
        positions = _norm(base["deberta.encoder.rel_embeddings.weight"], base, "deberta.encoder.LayerNorm")
        middle = len(positions) // 2
        positions = positions[middle - MAX_TOKENS + 1 : middle + MAX_TOKENS]
        self.adapter: Tensors = {}
        self.layers = [Layer(index, design, base, self.adapter, positions) for index in range(_depth(base))]
        # Contradiction against entailment and neutral, halved because the stock model is overconfident.
        contrast = torch.tensor([-0.25, -0.25, 0.5])
        self.adapter["head.weight"] = contrast @ base["classifier.weight"]
        self.adapter["head.bias"] = (contrast @ base["classifier.bias"]).view(1) - 1
        for depth in design.exits:
            self.adapter[f"exit.{depth}.hidden.weight"] = _uniform(EXIT_WIDTH, 2 * positions.shape[1])
            self.adapter[f"exit.{depth}.hidden.bias"] = torch.zeros(EXIT_WIDTH)
            self.adapter[f"exit.{depth}.out.weight"] = torch.zeros(EXIT_WIDTH)
            self.adapter[f"exit.{depth}.out.bias"] = torch.zeros(1)
        for tensor in self.adapter.values():
            tensor.requires_grad_()

    def encode(self, a: str, b: str) -> list[int]:
        return self.tokenizer.encode(a, b).ids

    @torch.no_grad()
    def restore(self, weights: Tensors) -> None:
        for name, tensor in self.adapter.items():
            tensor.copy_(weights[name])

    def __call__(self, batch: Sequence[list[int]], exact: bool = False) -> tuple[Tensor, list[Tensor]]:
        """Return the logits and each exit's input. `exact` computes in floats instead of 8 bits."""
        lengths = torch.tensor([len(ids) for ids in batch])
        longest = int(lengths.max())
        ids = torch.tensor([ids + [0] * (longest - len(ids)) for ids in batch])
        real = (torch.arange(longest) < lengths[:, None])[:, None]
        padding, mean = torch.where(real, 0.0, -1e9), real / lengths[:, None, None]
        x = _norm(self.vocabulary[ids].float(), self.base, "deberta.embeddings.LayerNorm")
        features = []
        for depth, layer in enumerate(self.layers, 1):
            x = layer(x, padding, exact)
            if depth in self.design.exits:
                features.append(torch.cat([x[:, 0], (mean @ x)[:, 0]], 1))
        pooled = functional.linear(x[:, 0], self.base["pooler.dense.weight"], self.base["pooler.dense.bias"])
        return functional.gelu(pooled) @ self.adapter["head.weight"] + self.adapter["head.bias"], features

    def exits(self, features: Sequence[Tensor]) -> Tensor:
        """Return the logits of the early exits: [pairs, exits]."""
        logits = []
        for depth, x in zip(self.design.exits, features, strict=True):
            weights, name = self.adapter, f"exit.{depth}"
            x = functional.linear(x, weights[f"{name}.hidden.weight"], weights[f"{name}.hidden.bias"])
            logits.append(functional.gelu(x) @ weights[f"{name}.out.weight"] + weights[f"{name}.out.bias"])
        return torch.stack(logits, 1)
