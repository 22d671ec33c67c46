"""The published way to judge pairs, as a peer for other benchmarks. Needs the `export` extra.

It is optimum's fp32 export of the stock model, run on padded batches, reading the second order only
where the first passes. As a program, it prints the probability of each pair on stdin (a JSON list of
two-item lists) in the given order, so that it can serve a process in another environment.
"""

from __future__ import annotations

import json
import os
import shutil
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import platformdirs

REPOSITORY = "MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7"
REVISION = "b5113eb38ab63efdd7f280f8c144ea8b13f978ce"
BATCH = 16
SECOND_ORDER_FROM = 0.5

Pairs = Sequence[tuple[str, str]]


def exported_folder() -> Path:
    """The export, made on first use. ENGRAMLINT_PUBLISHED_DIR moves it."""
    default = platformdirs.user_cache_path("engramlint", appauthor=False) / "published-judge"
    folder = Path(os.environ.get("ENGRAMLINT_PUBLISHED_DIR") or default)
    if not (folder / "model.onnx").exists():
        from huggingface_hub import hf_hub_download
        from optimum.onnxruntime import ORTModelForSequenceClassification

        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            staged = Path(scratch, "export")
            model = ORTModelForSequenceClassification.from_pretrained(
                REPOSITORY, revision=REVISION, export=True
            )
            model.save_pretrained(staged)
            shutil.copyfile(
                hf_hub_download(REPOSITORY, "tokenizer.json", revision=REVISION), staged / "tokenizer.json"
            )
            staged.rename(folder)
    return folder


class PublishedJudge:
    def __init__(self) -> None:
        from optimum.onnxruntime import ORTModelForSequenceClassification
        from transformers import PreTrainedTokenizerFast

        folder = exported_folder()
        self._model = ORTModelForSequenceClassification.from_pretrained(folder)
        self._tokenizer = PreTrainedTokenizerFast(
            tokenizer_file=str(folder / "tokenizer.json"),
            pad_token="[PAD]",
            model_input_names=["input_ids", "attention_mask"],
        )
        self._label = self._model.config.label2id["contradiction"]

    def probabilities(self, pairs: Pairs) -> list[float]:
        """The probability of a contradiction, in the given order only."""
        found: list[float] = []
        for start in range(0, len(pairs), BATCH):
            inputs = self._tokenizer(
                list(pairs[start : start + BATCH]),
                padding=True,
                truncation=True,
                max_length=512,
                return_tensors="np",
            )
            odds = np.exp(self._model(**inputs).logits)
            found += (odds[:, self._label] / odds.sum(1)).tolist()
        return found

    def decide(self, pairs: Pairs) -> list[float]:
        """The lower probability of the two orders, or that of the first if it already fails."""
        scores = self.probabilities(pairs)
        passed = [number for number, score in enumerate(scores) if score >= SECOND_ORDER_FROM]
        reverse = self.probabilities([(pairs[number][1], pairs[number][0]) for number in passed])
        for number, score in zip(passed, reverse, strict=True):
            scores[number] = min(scores[number], score)
        return scores


if __name__ == "__main__":
    print(json.dumps(PublishedJudge().probabilities([(a, b) for a, b in json.load(sys.stdin)])))
