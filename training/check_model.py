"""Compare our forward pass and its gradients with transformers', on the first reader's adapter."""

import sys
from pathlib import Path

import torch
from safetensors.torch import load_file
from transformers import AutoModelForSequenceClassification

from export import KNOWN
from model import Design, Judge
from recipe import Recipe

ADAPTER = Path(__file__).parent.parent / "src/engramlint/models/adapter/adapter.safetensors"


def main() -> None:
    design = Design(**Recipe("first").model)
    judge = Judge(design)
    judge.restore(load_file(ADAPTER))
    adapter = judge.adapter
    reference = AutoModelForSequenceClassification.from_pretrained(
        design.repository, revision=design.revision, dtype=torch.float32
    )
    weights = reference.requires_grad_(False).state_dict()
    for name in [name.removesuffix(".lora_a") for name in adapter if name.endswith(".lora_a")]:
        update = adapter[f"{name}.lora_b"] @ adapter[f"{name}.lora_a"]
        weights[f"{name}.weight"] = weights[f"{name}.weight"] + update
    weights["classifier.weight"] = adapter["head.weight"][None]
    weights["classifier.bias"] = adapter["head.bias"]

    batch = [judge.encode(a, b) for a, b in KNOWN]
    ids = torch.nn.utils.rnn.pad_sequence([torch.tensor(row) for row in batch], batch_first=True)
    expected = torch.func.functional_call(reference, weights, (ids, ids != 0)).logits[:, 0]
    updates = [tensor for name, tensor in adapter.items() if "lora" in name]

    def gradient(logits: torch.Tensor) -> torch.Tensor:
        return torch.cat([part.flatten() for part in torch.autograd.grad(logits.sum(), updates)])

    direction = gradient(expected)
    for exact in True, False:
        logits, _ = judge(batch, exact)
        gap = (logits - expected).abs().max().item()
        cosine = torch.cosine_similarity(gradient(logits), direction, 0).item()
        print(f"{'floats' if exact else '8 bits'}: logits within {gap:.5f}, gradient cosine {cosine:.3f}")
        if exact and gap > 1e-3:
            sys.exit("the forward pass differs from transformers'")


if __name__ == "__main__":
    main()
