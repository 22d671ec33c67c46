"""The tiny archives in tests/cases, through the command line."""

import json

import pytest
from support import PROJECT


def cases(name):
    lines = (PROJECT / "tests/cases" / name).read_text(encoding="utf-8").rstrip("\n").split("\n")
    return [pytest.param(case, id=case["name"]) for case in map(json.loads, lines)]


@pytest.mark.parametrize("case", cases("crystalline.jsonl"))
def test_a_rule_fires_on_exactly_the_expected_paths(vault, case):
    places = vault.write(case["files"]).places("--select", case["rule"], "--today", case["today"])
    assert {path for _, path, _ in places} == set(case["expect"])
    assert {code for code, _, _ in places} <= {case["rule"]}


@pytest.mark.parametrize("case", cases("notes.jsonl"))
def test_notes_as_people_write_them(vault, case):
    found = {
        ("PARSE" if code == "E001" else code, path) for code, path, _ in vault.write(case["files"]).places()
    }
    assert found >= set(map(tuple, case["must"]))
    assert {code for code, _ in found}.isdisjoint(case["must_not"])
