"""Brings in any NLI checkpoint through optimum, which only the `export` extra installs."""

from __future__ import annotations

import importlib
import importlib.util
import logging
import shutil
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from engramlint.errors import how_to_install

from . import catalog, store
from .errors import ModelError, summary
from .exported import FILE, ExportedJudge
from .judge import SIDE_TOKENS
from .samples import CALIBRATION, STOCK_KNOWN
from .selfcheck import scores_agree
from .store import Facts, Progress
from .tokens import write_tokenizer

_PAIRS = [*CALIBRATION, *((known.a, known.b) for known in STOCK_KNOWN)]


def export_checkpoint(source: str, say: Progress) -> str:
    """A hub checkpoint keeps its name; one from a folder takes the folder's."""
    name = Path(source).resolve().name if Path(source).is_dir() else source
    if name in catalog.BUILT_IN:
        raise ModelError(f"`{name}` is the name of a built-in model; export from a folder with another name")
    folder = catalog.folder_of(name)
    if not all(importlib.util.find_spec(package) for package in ("optimum", "transformers", "torch")):
        raise ModelError(f"exporting needs optimum and torch; {how_to_install('export')}")
    store.install(folder, lambda staged: _build(source, staged, say), say, replace=True)
    return name


def contradiction_label(labels: Mapping[int, str]) -> int:
    found = [int(number) for number, label in labels.items() if label.lower().startswith("contradict")]
    if len(found) != 1 or len(labels) < 2:
        raise ModelError(
            f"the checkpoint's labels ({', '.join(list(labels.values())[:5])}) do not tell `contradiction` "
            "from the others; choose an NLI model, or name the labels under id2label in its config.json"
        )
    return found[0]


def _build(source: str, folder: Path, say: Progress) -> Facts:
    say(f"exporting {source}")
    work = folder / "work"
    try:
        with _quiet():
            facts, reference = _export(source, work)
    except ModelError:
        raise
    except Exception as error:  # Anything from the hub, transformers, torch or optimum.
        if isinstance(error, OSError) and error.errno in store.FULL_DISK:
            raise
        raise ModelError(
            f"cannot export {source} ({summary(error)}); check the name or folder, and the network"
        ) from error
    write_tokenizer(work / "tokenizer.json", folder)
    full, small = work / "onnx" / FILE, work / "int8.onnx"
    logits = ExportedJudge(folder, facts, full).logits(_PAIRS)
    if not scores_agree(logits, reference, mean=0.05):
        raise ModelError(f"the export of {source} does not score like the checkpoint; choose another model")

    # Nobody has measured this model on a large set, so it gets less room than ours.
    if _quantize(full, small) and scores_agree(
        ExportedJudge(folder, facts, small).logits(_PAIRS), logits, mean=0.25
    ):
        facts["precision"] = "int8"
        small.rename(folder / FILE)
    else:
        say("quantizing would change this model's scores, so it stays in fp32")
        facts["precision"] = "fp32"
        for path in full.parent.glob(f"{FILE}*"):  # Above 2 GB, the weights are a second file.
            path.rename(folder / path.name)
    shutil.rmtree(work)
    return facts


def _export(source: str, work: Path) -> tuple[Facts, list[float]]:
    """Write the fp32 graph and the tokenizer. Returns how to feed them, and torch's sample scores."""
    transformers: Any = importlib.import_module("transformers")
    exporter: Any = importlib.import_module("optimum.exporters.onnx")
    config = transformers.AutoConfig.from_pretrained(source, trust_remote_code=False)
    label = contradiction_label(config.id2label)
    tokenizer = transformers.AutoTokenizer.from_pretrained(source, trust_remote_code=False)
    model = transformers.AutoModelForSequenceClassification.from_pretrained(source, trust_remote_code=False)
    model = model.float().eval().requires_grad_(False)

    reference = []
    for a, b in _PAIRS:
        labels = model(**tokenizer(a, b, return_tensors="pt")).logits[0].numpy()
        reference.append(float(labels[label] - np.logaddexp.reduce(np.delete(labels, label))))

    exporter.onnx_export_from_model(model, work / "onnx", task="text-classification", do_validation=False)
    tokenizer.backend_tokenizer.save(str(work / "tokenizer.json"))
    template = _template(tokenizer)
    longest = min(tokenizer.model_max_length, getattr(config, "max_position_embeddings", 512))
    side = min(SIDE_TOKENS, (longest - (len(template) - 2)) // 2)
    return {"source": source, "contradiction": label, "template": template, "side_tokens": side}, reference


def _template(tokenizer: Any) -> list[tuple[int | str, int]]:
    """How the model wants a pair laid out: special ids, "A" and "B", each with its token type."""
    probe = tokenizer("a", "b", return_token_type_ids=True)
    parts = zip(probe["input_ids"], probe.sequence_ids(), probe["token_type_ids"], strict=True)
    template: list[tuple[int | str, int]] = []
    for token, side, token_type in parts:
        part = (token if side is None else "AB"[side], token_type)
        if side is None or part not in template:
            template.append(part)
    return template


def _quantize(source: Path, target: Path) -> bool:
    quantization: Any = importlib.import_module("onnxruntime.quantization")
    try:
        with _quiet():
            # Seven-bit weights, for the reason given at linear.quantize_weight.
            quantization.quantize_dynamic(
                source, target, op_types_to_quantize=["MatMul"], per_channel=True, reduce_range=True
            )
    except Exception:  # The fp32 graph is still good.
        return False
    return True


@contextmanager
def _quiet() -> Iterator[None]:
    """Tracing and quantizing warn about things that the self-check settles."""
    before = logging.root.manager.disable
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(before)
