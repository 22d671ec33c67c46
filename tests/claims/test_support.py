import subprocess
import sys

import pytest
from support import PROJECT


def build_on_hq(claims):
    claims.note("tax", "subject: Acme, relation: tax, value: 8, based_on: Acme.hq")
    claims.note("bill", "subject: Acme, relation: bill, value: 9, based_on: [Acme.tax]")


def test_a_dispute_blocks_what_is_built_on_it(claims):
    build_on_hq(claims)
    claims.hq("a", "Boston")
    assert (claims.codes(), claims.get("Acme.bill")) == ([], "9")
    claims.hq("b", "Paris")
    assert [finding["path"] for finding in claims.findings("C004")] == ["bill.md", "tax.md"]
    result = claims.run("claims", "get", "Acme.bill")
    assert (result.status, result.out) == (1, "")
    assert "rests on `Acme.hq`, which is disputed" in result.err


def test_a_claim_with_other_support_keeps_its_key_standing(claims):
    build_on_hq(claims)
    claims.note("audit", "subject: Acme, relation: tax, value: 8.0")
    assert [finding["path"] for finding in claims.findings()] == ["tax.md"]
    assert claims.get("Acme.bill") == "9"


@pytest.mark.parametrize(
    ("state", "keys"),
    [
        ("missing", None),
        ("expired", {"valid_to": "2025-01-01"}),
        ("retired", {"status": "archived"}),
        ("retracted", {"retractions": "[{claim: acme.hq, value: boston}]"}),
    ],
)
def test_a_lost_premise_cascades(claims, state, keys):
    build_on_hq(claims)
    if keys:
        claims.hq("a", "Boston", **keys)
    assert [(f["code"], f["data"]["state"]) for f in claims.findings()] == [("C005", state)] * 2
    assert claims.get("Acme.bill") is None


def test_a_succession_or_a_broken_constraint_blocks_nothing(claims):
    claims.configure("constraints: [{name: low, keys: {t: Acme.tax}, holds: t < 5}]")
    build_on_hq(claims)
    claims.hq("a", "Boston", "valid_from: 2020")
    claims.hq("b", "Paris", "valid_from: 2026")
    assert (claims.codes(), claims.get("Acme.bill")) == (["C002", "C003"], "9")


def test_a_premise_is_read_from_ordinary_writing(claims):
    claims.note("acme", "relation: tax, value: 8, based_on: [acme.founded]", body="founded:: 1999")
    assert claims.codes() == []


def test_explain_prints_each_side_with_its_whole_chain(claims):
    steps = [f"subject: S{n}, relation: r, value: v, based_on: [S{(n + 1) % 1200}.r]" for n in range(1200)]
    claims.note("chain", *steps)
    claims.hq("a", "Boston", 'source: "tool:x", confidence: 0.9, valid_to: 2030-01-01, based_on: [S0.r]')
    claims.hq("b", "Paris", "based_on: [Atlas.page]")
    lines = claims.run("explain", claims.id("C001")).out.splitlines()
    start = lines.index(
        "Acme.hq = Boston [disputed] at a.md:3: source tool:x, confidence 0.9, valid to 2030-01-01"
    )
    assert lines[start + 1].startswith("  based on S0.r = v [believed] at chain.md:3")
    assert "(1200) based on S1199.r = v" in lines[start + 1200]
    assert lines[start + 1201].endswith("based on S0.r (see above)")
    assert lines[start + 1203] == "  based on Atlas.page [missing]"


def test_a_deep_cycle_is_blocked_once_with_small_findings(claims):
    steps = [f"subject: S{n}, relation: r, value: v, based_on: [S{n - 1}.r]" for n in range(1, 1100)]
    claims.note("chain", "subject: S0, relation: r, value: v, based_on: [S1099.r, Acme.hq]", *steps)
    claims.hq("a", "Boston")
    claims.hq("b", "Paris")
    findings = claims.findings("C004")
    assert len(findings) == 1100
    assert max(len(finding["related"]) for finding in findings) == 3


def test_the_benchmark_runs():
    script = PROJECT / "benchmarks/claims.py"
    output = subprocess.check_output([sys.executable, script, "--sizes", "80", "--depth", "20"], text=True)
    assert "| chains | 80 | 40 |" in output
