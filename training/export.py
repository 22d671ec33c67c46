"""Score the validation pairs, and write the adapter's two files."""

import hashlib
import json
from collections.abc import Sequence
from concurrent.futures import Executor
from pathlib import Path

import torch
from safetensors.torch import save
from torch import Tensor

from dataset import Pair
from model import EXITS, Judge, Tensors

BATCH = 12
NEVER = -99.0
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


def score(judge: Judge, pairs: Sequence[Pair], pool: Executor) -> tuple[Tensor, Tensor]:
    """Return each pair's final logit and its exits' logits, computed in 8 bits."""
    ids = [judge.encode(str(pair.a), str(pair.b)) for pair in pairs]
    order = torch.tensor([len(row) for row in ids]).argsort(stable=True)

    @torch.no_grad()
    def run(batch: Tensor) -> Tensor:
        logits, features = judge([ids[index] for index in batch])
        return torch.cat([logits[:, None], judge.exits(features)], 1)

    scores = torch.cat(list(pool.map(run, order.split(BATCH))))[order.argsort()]
    return scores[:, 0], scores[:, 1:]


@torch.no_grad()
def write(folder: Path, judge: Judge, weights: Tensors) -> None:
    """Write `weights`, which `judge` must hold, with a description that is yet to be calibrated."""
    blob = save(weights)
    logits, _ = judge([judge.encode(a, b) for a, b in KNOWN], exact=True)
    description = {
        "format": 1,
        "weights_sha256": hashlib.sha256(blob).hexdigest(),
        "scale": 1.0,
        "shift": 0.0,
        "exits": [{"layers": k, "below": NEVER} for k in EXITS],
        "known": [
            {"a": a, "b": b, "logit": round(logit, 4)}
            for (a, b), logit in zip(KNOWN, logits.tolist(), strict=True)
        ],
    }
    text = json.dumps(description, indent=2, ensure_ascii=False) + "\n"
    files = {"adapter.safetensors": blob, "adapter.json": text.encode()}
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (folder / f"{name}.partial").write_bytes(content)
    for name in files:
        (folder / f"{name}.partial").replace(folder / name)
