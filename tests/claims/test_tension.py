"""The policy's arithmetic and edits. The judge is a fake, which finds a clash between any two weekdays."""

import re

import numpy as np
import pytest

from engramlint import models

MONDAY, FRIDAY = (f"- [fact] The kiln is fired on {day}" for day in ("Mondays", "Fridays"))
OTHER = "\n- [fact] Glazes are kept in the cellar"


class Models:
    def embed(self, texts):
        return np.array([[1.0, 0.0] if "kiln" in text else [0.0, 1.0] for text in texts], dtype="float32")

    def logits(self, pairs):
        return [50.0 if len(set(re.findall(r"\w+days", " ".join(pair)))) > 1 else -50.0 for pair in pairs]


@pytest.fixture
def kiln(claims, monkeypatch):
    monkeypatch.setattr(models, "load_embedder", lambda **_: Models())
    monkeypatch.setattr(models, "load_judge", lambda *_, **__: Models())
    monkeypatch.setenv("ENGRAMLINT_EVOLVE_CONTRADICTIONS", "full")
    return claims


def apply_twice(kiln):
    """The first run's output, and both notes."""
    before = kiln.vault.read("old.md")
    assert kiln.run("resolve", "--policy", "tension").status == 0
    assert kiln.vault.read("old.md") == before
    result = kiln.run("resolve", "--policy", "tension", "--apply")
    texts = kiln.vault.read("old.md"), kiln.vault.read("new.md")
    assert "nothing to change" in kiln.run("resolve", "--policy", "tension", "--apply").err
    assert (kiln.vault.read("old.md"), kiln.vault.read("new.md")) == texts
    return result.out, *texts


@pytest.mark.parametrize(
    ("keys", "body", "left", "archived"),
    [
        ({"confidence": 0.88}, MONDAY, "0.68", False),
        ({}, MONDAY, "0.8", False),
        ({"confidence": 0.6}, MONDAY, "0.4", False),
        ({"confidence": 0.55}, MONDAY, "0.35", True),
        ({"confidence": 0.1}, MONDAY, "0.0", True),
        ({"confidence": 0.55}, MONDAY + OTHER, "0.35", False),
    ],
)
def test_hard_tension_lowers_the_older(kiln, keys, body, left, archived):
    kiln.note("old", body=body, created="2025-01-01", **keys)
    kiln.note("new", body=FRIDAY, created="2026-01-01", confidence=0.95)
    out, old, new = apply_twice(kiln)
    assert f"\nconfidence: {left}\n" in old
    assert "\nconfidence: 0.7\n" in new
    assert ("status: archived" in old) == archived
    assert "(only a hint)" in out
    assert len(kiln.findings("V302")) == (not archived)


def test_each_change_shows_in_history_with_its_reason(kiln):
    kiln.note("old", body=MONDAY, created="2025-01-01", confidence=0.88)
    kiln.note("new", body=FRIDAY, created="2026-01-01")
    kiln.vault.commit()
    apply_twice(kiln)
    history = kiln.vault.commit().run("history", "old.md").out
    assert "0.68" in history
    assert "hard tension between old.md and the newer new.md" in history


def test_temporal_tension_supersedes_the_older(kiln):
    kiln.note("old", body=MONDAY + OTHER, valid_from="2025-01-01")
    kiln.note("new", body=FRIDAY + OTHER, valid_from="2026-01-01", confidence=0.5)
    _, old, new = apply_twice(kiln)
    assert "status: superseded" in old
    assert "valid_to: 2025-12-31" in old
    assert "temporal tension" in old
    assert "\nconfidence: 1.0\n" in new
    assert kiln.vault.findings() == []


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        (
            {"body": MONDAY + OTHER, "valid_from": "2025-01-01"},
            {"body": FRIDAY, "valid_from": "2026-01-01"},
            "not retired, as it has 1 other statement",
        ),
        (
            {"body": MONDAY, "valid_from": "2025-01-01"},
            {"body": FRIDAY, "valid_from": "2027-06-01", "confidence": 0.5},
            "holds until 2027-05-31",
        ),
        ({"body": MONDAY}, {"body": FRIDAY}, "nothing says which"),
        (
            {"body": MONDAY, "created": "2025-01-01", "confidence": "high"},
            {"body": FRIDAY, "created": "2026-01-01"},
            "old.md:3: `confidence` is not a number",
        ),
        (
            {"body": MONDAY, "created": "2025-01-01"},
            {"body": "- [fact] As an exception the kiln is fired on Fridays", "created": "2026-01-01"},
            "contextual",
        ),
    ],
)
def test_what_stays_open_is_not_edited(kiln, old, new, reason):
    kiln.note("old", **old)
    kiln.note("new", **new)
    before = [kiln.vault.read("old.md"), kiln.vault.read("new.md")]
    out, *after = apply_twice(kiln)
    assert reason in out
    assert after == before


def test_lines_of_a_value_conflict_are_no_contradiction_before_or_after_it_is_settled(kiln):
    kiln.note("old", body=MONDAY)
    kiln.note("new", body=FRIDAY)
    assert [finding["code"] for finding in kiln.findings("C,V302")] == ["V302"]
    kiln.vault.write({".engramlint.yaml": "claims: {single_valued: [fired_on]}"})
    assert [finding["code"] for finding in kiln.findings("C,V302")] == ["C001"]
    kiln.run("resolve", kiln.id("C001"), "--keep", "new.md")
    assert kiln.findings("C,V302") == []


@pytest.mark.parametrize("selection", [(), ("--select", "V302"), ("--ignore", "C"), ("--select", "ALL")])
def test_v302_does_not_depend_on_the_selection(kiln, selection):
    def found():
        return [each["id"] for each in kiln.vault.findings(*selection) if each["code"] == "V302"]

    def configure(rules):
        kiln.vault.write({".engramlint.yaml": f"claims: {{single_valued: [fired_on]}}\nrules: {rules}"})

    kiln.note("old", body=MONDAY)
    kiln.note("new", body=FRIDAY)
    configure("{C001: off}")
    (finding,) = found()
    assert kiln.run("explain", finding).status == 0
    configure("{}")
    assert found() == []
    kiln.run("resolve", kiln.id("C001"), "--keep", "new.md")
    assert found() == []
    configure("{C: off}")
    assert found() == []


def test_v302_outlives_a_fault_in_the_settings_of_claims(kiln):
    kiln.note("old", body=MONDAY)
    kiln.note("new", body=FRIDAY)
    kiln.configure("nonsense: 1")
    assert len(kiln.findings("V302")) == 1
