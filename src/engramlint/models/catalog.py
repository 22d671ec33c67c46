"""Which models exist, where they come from, where they are kept and what identifies them."""

from __future__ import annotations

import hashlib
import os
import re
from pathlib import Path
from typing import NamedTuple

from .errors import ModelError
from .tuning import Adapter, read_adapter

EMBEDDER = "embedder"
TUNED = "tuned"
STOCK = "stock"
BUILT_IN = (EMBEDDER, TUNED, STOCK)
SECOND_FOLDER = "second"

# Raise this with any change to graphs, quantization, samples or tokenization: it retires builds and scores.
RECIPE = 3


class Checkpoint(NamedTuple):
    repository: str
    revision: str
    sha256: dict[str, str]


JUDGE_CHECKPOINT = Checkpoint(
    "MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7",
    "b5113eb38ab63efdd7f280f8c144ea8b13f978ce",
    {
        "tokenizer.json": "e23095eb61ba944c7be3a5d3e8ec19e37ce7ced0daa03550bde03e83c21b3f8a",
        "model.safetensors": "7c8e29f1115986d032e92b0fbaa0bdef1062a46f658b08705f237c05014a8541",
    },
)
SECOND_CHECKPOINT = Checkpoint(
    "MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli",
    "b3546ea6b0346eb6f8d5d68b13c7dc6d0376b3d7",
    {
        "tokenizer.json": "7aa118770f066a74530d161c7d0b994d0629cc0ff3a0df213f184192773f960a",
        "model.safetensors": "c03cd208bf920b4fbbb182a0535859a566e8acc3477d2b536bf87b769978524b",
    },
)
EMBEDDER_CHECKPOINT = Checkpoint(
    "ibm-granite/granite-embedding-97m-multilingual-r2",
    "d0638e6c9b1f30388df3fd3187951b547c422883",
    {
        "tokenizer.json": "4f2842d568e2724370aec203652a42ac783c7937f8347a1a2cc7506d71f1582f",
        "model.safetensors": "f3ea88b230492811046145513710e76b4cc8c2ad49e8708da0e7247e548903be",
    },
)


def model_dir() -> Path:
    """Where built models are kept."""
    if chosen := os.environ.get("ENGRAMLINT_MODEL_DIR"):
        return Path(chosen).expanduser()
    import platformdirs

    return platformdirs.user_cache_path("engramlint", appauthor=False) / "models"


def fingerprint(*parts: object) -> str:
    return hashlib.sha256(repr((RECIPE, *parts)).encode()).hexdigest()[:12]


def tuned_name(adapter: Adapter) -> str:
    # Thresholds and calibration are applied at run time, so they are no part of a build's name.
    cuts = [item.layers for item in adapter.exits]
    second = (SECOND_CHECKPOINT.revision, adapter.second.weights_sha256) if adapter.second else ()
    return f"{TUNED}-{fingerprint(JUDGE_CHECKPOINT.revision, adapter.weights_sha256, cuts, *second)}"


def folder_of(name: str) -> Path:
    """The folder of a model's current build, whether or not it exists."""
    if name == TUNED:
        return model_dir() / tuned_name(read_adapter())
    if name in BUILT_IN:
        checkpoint = EMBEDDER_CHECKPOINT if name == EMBEDDER else JUDGE_CHECKPOINT
        return model_dir() / f"{name}-{fingerprint(checkpoint.revision)}"
    if not name.strip():
        raise ModelError("the judge's name is empty; use `tuned`, `stock` or the name of an exported model")
    return model_dir() / ("exported-" + re.sub(r"[^\w.-]", "--", name))


def remedy(name: str) -> str:
    """The command that provides a model."""
    if name not in BUILT_IN:
        return f"`engramlint model export {name}`"
    return "`engramlint model pull --judge stock`" if name == STOCK else "`engramlint model pull`"
