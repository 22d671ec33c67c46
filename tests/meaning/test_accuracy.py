"""Guards the figures of docs/accuracy.md. The margins allow for rounding on other processors."""

from importlib import import_module

import pytest
from support import PROJECT

pytestmark = pytest.mark.model


@pytest.fixture
def measure(monkeypatch, tmp_path):
    monkeypatch.syspath_prepend(PROJECT / "benchmarks")
    trials, product, tally = (import_module(f"v302.{name}") for name in ("trials", "product", "tally"))

    def run(name, mode="full"):
        monkeypatch.setenv("ENGRAMLINT_EVOLVE_CONTRADICTIONS", mode)
        if name == "bookshelf":
            trial = trials.of_bookshelf(tmp_path)
        else:
            trial = trials.of_pairs(trials.DATA / f"{name}.jsonl", tmp_path, separate=name == "memories")
        flagged = {product.pair_of(finding): finding for finding in product.check(trial)["findings"]}
        return tally.tally(trial.cases, flagged), trial.cases, flagged

    return run


@pytest.mark.parametrize(
    ("name", "mode", "least_found", "most_false"),
    [("dev", "full", 62, 6), ("memories", "full", 60, 3), ("test", "lite", 24, 4)],
)
def test_recall_and_false_alarms(measure, name, mode, least_found, most_false):
    counts, _, _ = measure(name, mode)
    assert counts.found >= least_found
    assert counts.false_alarms + counts.stray <= most_false


def test_the_bookshelf_has_its_stories_with_their_tensions_and_no_false_alarm(measure):
    _, cases, flagged = measure("bookshelf")
    assert {pair: finding["data"]["tension"] for pair, finding in flagged.items()} == {
        frozenset((case.first, case.second)): case.tension for case in cases
    }


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("The backup runs every night", "The backup never runs at night"),
        ("The shop is open on Sundays", "The shop is not open on Sundays"),
        ("Summaries must include section references", "Summaries must never include section references"),
        ("Der Dienst läuft auf Port 8080", "Der Dienst läuft auf Port 9090"),
    ],
)
def test_blunt_flips_are_found(vault, monkeypatch, first, second):
    monkeypatch.setenv("ENGRAMLINT_EVOLVE_CONTRADICTIONS", "full")
    vault.write({"a.md": f"# Operations\n\n- [fact] {first}\n", "b.md": f"# Handbook\n\n- [fact] {second}\n"})
    assert vault.places("--select", "V302") == [("V302", "a.md", 3)]
