"""V301's embedding, beside other processes and under a budget."""

import time
from contextlib import contextmanager

import pytest
from meaning.conftest import WordEmbedder

from engramlint import models
from engramlint.scores import open_store
from engramlint.scores.local import LocalStore


@pytest.fixture
def batches(studio, judge, monkeypatch):
    """What the embedder is given, in an archive with long openings."""
    seen = []

    class Embedder(WordEmbedder):
        def embed(self, texts):
            seen.append(list(texts))
            return super().embed(texts)

    monkeypatch.setattr(models, "load_embedder", lambda **_: Embedder())
    for number in range(8):
        prose = f"Glaze number{number} is mixed by hand. " * 45
        studio.write({f"attic/{number}.md": f"# Glaze {number}\n\n- [fact] Jar{number} is blue\n\n{prose}\n"})
    return seen


def openings(batches):
    return [text for batch in batches for text in batch if "\n\n" in text]


def test_what_another_process_embedded_during_the_wait_is_not_repeated(studio, batches, monkeypatch):
    claim = LocalStore.claim

    @contextmanager
    def after_another(store, name, wait):
        monkeypatch.setattr(LocalStore, "claim", claim)
        studio.run("check", "--select", "V301")
        with claim(store, name, wait) as claimed:
            yield claimed

    monkeypatch.setattr(LocalStore, "claim", after_another)
    assert studio.report("--select", "V301")["summary"]["pending"] == 0
    assert LocalStore.claim is claim and len(openings(batches)) == len(set(openings(batches))) == 12


def test_it_does_not_hold_the_claim_that_v302_needs(studio, batches, monkeypatch):
    free = []

    def load(**_):
        with open_store(studio.root, "", use_cache=True, note=print) as store, store.claim("attic", 0) as got:
            free.append(got)
        return WordEmbedder()

    monkeypatch.setattr(models, "load_embedder", load)
    studio.report("--select", "V301", "attic")
    assert free == [True]


def test_a_budget_goes_to_v302_first_and_long_openings_hardly_overrun_it(studio, batches, monkeypatch):
    now = time.monotonic
    monkeypatch.setattr(time, "monotonic", lambda: now() + 1000 * len(openings(batches)))
    report = studio.report("--select", "V301,V302", "--budget", "900")
    assert [finding["code"] for finding in report["findings"]].count("V302") == 2
    assert 0 < len(openings(batches)) <= 3
    (note,) = report["notes"]
    assert note.startswith(f"V301 is pending for {report['summary']['pending']} engrams")
