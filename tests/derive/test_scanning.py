"""What `scan` does for us: the second opinion, and a watcher's derivations."""

import pytest
from derive.samples import DEFINITION, FIRED, GLAZE, NEVER, definition, kiln, note, records, relation

from engramlint import models
from engramlint.engine.context import Request
from engramlint.scanning.once import scan

YES = {"explanation": "One bans\nwhat the other plans", "verdict": "contradiction", "tension": "temporal"}
NO = {"explanation": "There are two kilns", "verdict": "compatible", "tension": "soft"}


@pytest.fixture
def notes(vault, judge, endpoint, monkeypatch):
    monkeypatch.setenv("ENGRAMLINT_EVOLVE_SECOND_OPINION", "local")
    return vault.write({"a.md": note("Days", FIRED) + "\nThe gas one.\n", "b.md": note("Rest", NEVER)})


def v302(vault):
    return vault.report("--select", "V302")


def opinions(vault, *arguments):
    return vault.run("opinions", "--format", "json", *arguments).json["opinions"]


def test_scan_asks_once_and_findings_show_the_answer(notes, endpoint):
    endpoint.script = [YES]
    before = v302(notes)
    assert (endpoint.requests, "is missing for 1 line pair" in before["notes"][0]) == ([], True)
    result = notes.run("scan")
    assert (result.status, "is missing" in result.err) == (0, False)
    notes.run("scan")
    (prompt,) = endpoint.prompts
    assert all(part in prompt for part in (FIRED, NEVER, "The gas one."))
    (finding,) = v302(notes)["findings"]
    assert finding["id"] == before["findings"][0]["id"]
    assert finding["message"].endswith("second opinion (temporal): One bans what the other plans")
    assert finding["data"]["second_opinion"]["verdict"] == "contradiction"


def test_what_it_dismissed_is_counted_and_listed_until_an_engram_changes(notes, endpoint):
    endpoint.script = [NO]
    assert "dismissed 1 line pair" in notes.run("scan").err
    report = v302(notes)
    assert (report["findings"], "dismissed 1 line pair" in report["notes"][0]) == ([], True)
    assert "There are two kilns" in notes.run("opinions", "--dismissed").out
    notes.write({"a.md": note("Days", FIRED) + "\nWe have only one.\n"})
    assert (len(v302(notes)["findings"]), opinions(notes)) == (1, [])


@pytest.mark.parametrize("name", ["ENGRAMLINT_EVOLVE_SECOND_OPINION", "ENGRAMLINT_MODELS_LOCAL_MODEL"])
def test_a_dismissal_counts_only_for_the_model_that_gave_it(notes, endpoint, monkeypatch, name):
    endpoint.script = [NO]
    notes.run("scan")
    monkeypatch.setenv(name, "other")
    assert len(v302(notes)["findings"]) == 1


@pytest.mark.parametrize(("answer", "found"), [(YES, 1), (NO, 0)])
def test_a_near_miss_becomes_a_finding_if_it_is_confirmed(notes, endpoint, judge, monkeypatch, answer, found):
    monkeypatch.setattr(models, "calibration", lambda name: (0.05, 0.0))
    endpoint.script = [answer]
    assert v302(notes)["findings"] == []
    notes.run("scan")
    assert [opinion["near_miss"] for opinion in opinions(notes)] == [True]
    assert (len(v302(notes)["findings"]), opinions(notes, "--dismissed")) == (found, [])
    assert v302(notes.write({"b.md": note("Rest", NEVER, head="status: superseded\n")}))["findings"] == []


def test_an_acknowledged_pair_is_not_sent(notes, endpoint):
    notes.run("ack", v302(notes)["findings"][0]["id"], "--note", "two kilns")
    assert (notes.run("scan").status, endpoint.requests) == (0, [])


@pytest.mark.parametrize(("reply", "status"), [((503, {}, {}), 2), ({"verdict": "maybe"}, 0)])
def test_a_finding_stays_if_the_model_gives_no_answer(notes, endpoint, reply, status):
    endpoint.script = [reply]
    assert notes.run("scan").status == status
    assert len(v302(notes)["findings"]) == 1
    endpoint.script = [NO]
    notes.run("scan")
    assert v302(notes)["findings"] == []


def test_a_spent_budget_leaves_opinions_pending(notes, endpoint):
    v302(notes)
    assert (scan(".", Request(budget=0)).pending, endpoint.requests) == (1, [])


def test_a_watcher_derives_only_for_a_user_who_opted_in(vault, endpoint, monkeypatch):
    endpoint.script = [{"records": [relation("S1", "S2")]}]
    kiln(vault, definition(more="trigger: {min_interval: 1d}"))
    scan(".", Request(), watching=True)
    monkeypatch.setenv("ENGRAMLINT_DERIVE_WATCH", "true")
    vault.run("scan")
    assert endpoint.requests == []
    assert "clash: 1 record" in scan(".", Request(), watching=True).notes
    vault.write({"c.md": note("Glaze", GLAZE)})
    assert 80_000 < scan(".", Request(), watching=True).again_in <= 86_400
    assert (len(endpoint.requests), len(records(vault))) == (1, 1)
    vault.write({DEFINITION: "sorces: {}"})
    assert "did you mean `sources`" in scan(".", Request(), watching=True).failures[0]
