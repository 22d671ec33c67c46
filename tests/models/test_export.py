"""`model export`, which needs the `export` extra."""

from __future__ import annotations

import argparse
import json
from pathlib import Path

import pytest

from engramlint import models
from engramlint.cli import model as command
from engramlint.models.exporting import contradiction_label

NAME = "cross-encoder/nli-deberta-v3-xsmall"


def run(*arguments: str) -> int:
    parser = argparse.ArgumentParser()
    command.configure(parser)
    return command.run(parser.parse_args(arguments))


@pytest.fixture
def extra(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    pytest.importorskip("optimum")
    monkeypatch.setenv("ENGRAMLINT_MODEL_DIR", str(tmp_path / "models"))


def test_label_order() -> None:
    assert contradiction_label({0: "CONTRADICTION", 1: "NEUTRAL", 2: "ENTAILMENT"}) == 0
    assert contradiction_label({0: "not_contradiction", 1: "contradiction"}) == 1
    with pytest.raises(models.ModelError, match="id2label"):
        contradiction_label({0: "entailment", 1: "not_entailment"})


@pytest.mark.export
@pytest.mark.usefixtures("extra")
def test_export_score_and_remove() -> None:
    absent = models.judge_id(NAME)
    assert run("export", NAME) == 0
    assert models.judge_id(NAME) != absent

    judge = models.load_judge(NAME, download=False)
    pairs = [("The shop is open.", "The shop is closed."), ("A red cat sleeps.", "A cat sleeps.")]
    logits = judge.logits([*pairs, ("word [SEP] " * 900, "other " * 900)])
    assert logits[0] > 3 > -3 > logits[1]
    assert judge.logits(pairs[:1]) == logits[:1]

    assert run("remove", NAME) == 0
    assert not models.is_built(NAME)


@pytest.mark.export
@pytest.mark.usefixtures("extra")
def test_a_folder_that_is_no_nli_model(tmp_path: Path) -> None:
    (tmp_path / "config.json").write_text(json.dumps({"model_type": "bert"}))
    with pytest.raises(models.ModelError, match="LABEL_0"):
        run("export", str(tmp_path))
