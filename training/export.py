"""Write a reader's adapter."""

import hashlib
import json
from pathlib import Path

import torch
from safetensors.torch import save

from engramlint.files import write_atomically
from model import Judge, Tensors

NEVER = -99.0
WEIGHTS = {"first": "adapter.safetensors", "second": "second.safetensors"}
# Whoever builds a model from the adapter can check it against the logits of these pairs.
KNOWN = [
    ("Backups: The backup runs every night.", "Operations: We back up only once a week."),
    ("Logs: Access logs are kept for 30 days.", "Audit: Audit logs are kept for 400 days."),
    ("Home: I live in Porto.", "Notes: I moved to Leipzig and live there now."),
    ("Trial: The trial lasts two weeks.", "Pricing: Customers can try it for 14 days."),
    ("Büro: Hunde sind im Büro verboten.", "Team: Jeder darf seinen Hund ins Büro mitbringen."),
    ("Küche: Der Kaffee ist kostenlos.", "Kantine: Das Mittagessen kostet fünf Euro."),
    ("Server: Der Dienst läuft auf Port 8080.", "Server: The service listens on port 9000 only."),
    ("The cache is stored on disk.", "The cache survives a restart."),
]


@torch.no_grad()
def write(folder: Path, judge: Judge, weights: Tensors, reader: str) -> None:
    """Put `weights` into `judge` as they will be read back, and write them for calibrate.py to finish."""
    stored = {name: tensor.half() for name, tensor in weights.items()}
    if reader == "second":  # Both adapters together must stay under 10 MB.
        stored |= _in_8_bits({name: tensor for name, tensor in weights.items() if "lora" in name})
    judge.restore({name: stored[name].float() * stored.get(f"{name}.step", 1) for name in weights})
    blob = save(stored)
    logits, _ = judge([judge.encode(a, b) for a, b in KNOWN], exact=True)
    facts = {
        "weights_sha256": hashlib.sha256(blob).hexdigest(),
        "known": [
            {"a": a, "b": b, "logit": round(logit, 4)}
            for (a, b), logit in zip(KNOWN, logits.tolist(), strict=True)
        ],
    }
    path = folder / "adapter.json"
    description = json.loads(path.read_bytes()) if path.exists() or reader == "second" else {}
    if reader == "second":
        description["second"] = {"above": NEVER, "factors": [0, 1], "bias": 0, **facts}
    else:
        exits = [{"layers": depth, "below": NEVER} for depth in judge.design.exits]
        description |= {"format": 1, "scale": 1.0, "shift": 0.0, "exits": exits, **facts}
    folder.mkdir(parents=True, exist_ok=True)
    write_atomically(folder / WEIGHTS[reader], blob)
    write_atomically(path, (json.dumps(description, indent=2, ensure_ascii=False) + "\n").encode())


def _in_8_bits(weights: Tensors) -> Tensors:
    stored = {}
    for name, tensor in weights.items():
        step = tensor.abs().max().clamp_min(1e-12) / 127
        stored |= {name: (tensor / step).round().to(torch.int8), f"{name}.step": step.view(1)}
    return stored
