"""Files as version 1 of each format wrote them. Never edit a sample: a new version gets a new folder."""

import shutil
from pathlib import Path

import pytest

V1 = Path(__file__).parent / "frozen/v1"
RUN = ".engramlint/derived/contradiction/20261225T144240.938Z-ae344381"


@pytest.fixture
def old(vault, tmp_path, monkeypatch):
    shutil.copy(V1 / "config.yaml", tmp_path)
    monkeypatch.setenv("ENGRAMLINT_CONFIG_DIR", str(tmp_path))
    return vault.copy(V1 / "archive")


def listed(vault, key, *arguments):
    return vault.run(*arguments, "--format", "json").json[key]


def test_settings(old):
    settings = {key: row["value"] for key, row in listed(old, "settings", "config", "get").items()}
    assert (settings["evolve.threshold"], settings["evolve.judge"]) == (0.9, "stock")
    (expired,) = old.findings("--select", "V001")
    assert (expired["path"], expired["severity"]) == ("offer.md", "warning")


def test_an_acknowledgment_and_the_baseline_each_hide_their_finding(old):
    assert old.findings("--select", "V102,A") == []
    assert [finding["scope"] for finding in old.findings("--select", "V102", "--no-baseline")] == ["Runbook"]


@pytest.mark.model
def test_an_acknowledged_contradiction(old, monkeypatch):
    monkeypatch.setenv("ENGRAMLINT_EVOLVE_CONTRADICTIONS", "full")
    report = old.report("--select", "V302", "firing.md")
    assert (report["findings"], report["summary"]["acknowledged"]) == ([], 1)


def test_claims_and_retractions(old):
    assert old.run("claims", "get", "Acme.headquartered_in").out == "New York\n"
    assert old.places("--select", "C") == [("C005", "brochure.md", 6), ("C003", "brochure.md", 11)]


def test_the_ledger(old):
    records = [(row["source"], row["right"], row["wrong"]) for row in listed(old, "sources", "trust")]
    assert records == [("tool:filings", 1, 0), ("document:brochure", 0, 1)]


def test_the_log(old):
    assert "sold" in {change["why"] for change in listed(old.commit(), "changes", "history", "gas.md")}


def test_definitions_runs_and_records(old):
    definitions = {
        row["name"]: row["definition"] for row in listed(old, "derivations", "derive", "--explain")
    }
    assert definitions["risks"]["emit"]["collection"] == "risks"
    assert [run["status"] for run in listed(old, "runs", "runs")] == ["done"]
    assert old.places("--select", "D001") == [("D001", "planning.md", 1)]


@pytest.mark.parametrize(
    ("file", "command"),
    [
        (".engramlint.yaml", "check"),
        (".engramlint-baseline", "check"),
        (".engramlint-trust.jsonl", "check"),
        (".engramlint/derivations/risks.yaml", "derive --explain"),
        (".engramlint/collections/risks.yaml", "derive --explain"),
        (f"{RUN}/run.json", "runs"),
        (f"{RUN}/records.jsonl", "records"),
    ],
)
def test_a_later_version_is_named_and_not_guessed_at(old, file, command):
    text = old.read(file)
    for mark in ("version: ", "version ", '"version": '):
        text = text.replace(f"{mark}1", f"{mark}2")
    result = old.write({file: text}).run(*command.split())
    (line, *_) = (line for line in (result.out + result.err).splitlines() if file in line)
    assert "newer" in line or "upgrade" in line
