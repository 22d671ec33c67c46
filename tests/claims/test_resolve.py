import io
import subprocess
import sys

import pytest

import engramlint

LEDGER = ".engramlint-trust.jsonl"


@pytest.fixture
def dispute(claims):
    claims.hq("a", "Boston", 'source: "tool:web", confidence: 0.9', created="2026-01-01")
    claims.note("b", body="- [fact] Acme hq: Paris", source="human:ida", confidence=0.7, created="2025-01-01")
    return claims


def files(claims):
    return {path: path.read_bytes() for path in claims.vault.root.rglob("*") if path.is_file()}


def records(claims):
    sources = claims.vault.run("trust", "--format", "json").json["sources"]
    return {each["source"]: (each["right"], each["wrong"]) for each in sources}


@pytest.mark.parametrize("ref", ["a.md", "a.md:4", "./a.md:4", "boston", "tool:web"])
def test_keep_retracts_the_others_and_leaves_their_text(dispute, ref):
    before = dispute.vault.read("b.md")
    assert (
        dispute.run("resolve", dispute.id("C001"), "--keep", ref, "--reason", 'it says: "no", #1').status == 0
    )
    after = dispute.vault.read("b.md").splitlines()
    assert [
        line for line in after if not line.startswith(("retractions:", "- { claim:"))
    ] == before.splitlines()
    assert [claim["retraction"] for claim in dispute.listed()] == [None, 'it says: "no", #1']
    assert (dispute.codes(), dispute.get("Acme.hq")) == ([], "Boston")
    assert not (dispute.vault.root / LEDGER).exists()


def test_a_ref_is_read_from_the_current_folder(dispute, monkeypatch):
    dispute.hq("sub/a", "Rome")
    monkeypatch.chdir("sub")
    dispute.run("resolve", dispute.id("C001"), "--keep", "a.md:3")
    assert dispute.get("Acme.hq") == "Rome"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--retract", "a.md"], "needs its `--reason`"),
        (["--keep", "c.md"], "choose from a.md:4 (Boston), b.md:6 (Paris)"),
        (["--keep", "Acme.hq"], "can mean"),
        (["--policy", "prefer-confidence", "--learn", "--apply"], "reinforce itself"),
        (["--policy", "prefer-newst"], "did you mean `prefer-newest`"),
        (["--policy", "prefer-newest", "--margin", "0.1"], "`--margin` goes with"),
        (["--policy", "tension"], "settles V302"),
    ],
)
def test_a_mistake_writes_nothing(dispute, arguments, cause):
    before = files(dispute)
    result = dispute.run("resolve", dispute.id("C001"), *arguments)
    assert result.status == 2
    assert cause in result.err
    assert files(dispute) == before


def test_dependents_of_the_losing_claim_cascade(claims):
    for name, city, tax in (("a", "Boston", 8), ("b", "Paris", 9)):
        hq = f"relation: hq, value: {city}"
        claims.note(name, hq, f"relation: tax, value: {tax}, based_on: [Acme.hq]", title="Acme")
    claims.note("c", "relation: rent, value: 1, based_on: [Acme.hq]")
    hq = next(finding for finding in claims.findings("C001") if finding["data"]["key"] == "Acme.hq")
    result = claims.run("resolve", hq["id"], "--retract", "a.md", "--reason", "moved")
    assert "1 claim left without support (C005)" in result.err
    assert "1 claim now based on the value that remains" in result.err
    assert [(f["code"], f["path"], f["line"]) for f in claims.findings()] == [("C005", "a.md", 5)]
    assert claims.get("Acme.tax") == "9"
    claims.run("resolve", claims.id("C005"), "--retract", "Acme.tax", "--reason", "moved")
    assert claims.codes() == []


def test_keeping_a_value_leaves_its_predecessor_alone(claims):
    claims.hq("a", "Boston", "valid_from: 2020")
    claims.hq("b", "Paris", "valid_from: 2026")
    claims.hq("c", "Rome", "valid_from: 2026")
    claims.run("resolve", claims.id("C001"), "--keep", "Paris")
    assert (claims.retracted(), claims.codes()) == (["c.md"], ["C002"])


@pytest.mark.parametrize(
    ("arguments", "losers"),
    [
        (["prefer-confidence"], ["b.md"]),
        (["prefer-confidence", "--margin", "0.2"], ["b.md"]),
        (["prefer-confidence", "--margin", "0.21"], []),
        (["prefer-newest"], ["b.md"]),
        (["prefer-source"], ["a.md"]),
        (["prefer-source", "--sources", "tool,human"], ["b.md"]),
        (["prefer-source", "--sources", "tool,human,tool:web"], ["a.md"]),
        (["prefer-source", "--sources", "too,document"], []),
        (["prefer-trusted"], []),
    ],
)
def test_a_policy_previews_then_applies(dispute, arguments, losers):
    before = files(dispute)
    preview = dispute.run("resolve", "--policy", *arguments, "--format", "json").json
    assert files(dispute) == before
    assert [side["ref"][:4] for side in preview["decisions"][0]["retracted"]] == losers
    dispute.run("resolve", "--policy", *arguments, "--apply")
    assert dispute.retracted() == losers
    after = files(dispute)
    assert after.keys() == before.keys()
    dispute.run("resolve", "--policy", *arguments, "--apply")
    assert files(dispute) == after


def test_prefer_newest_says_when_it_has_only_a_hint(dispute):
    assert "created 2026-01-01 (only a hint)" in dispute.run("resolve", "--policy", "prefer-newest").out
    dispute.hq("c", "Rome")
    assert "c.md:3 has no date" in dispute.run("resolve", "--policy", "prefer-newest").out


def test_only_prefer_newest_settles_a_succession(claims):
    claims.hq("a", "Boston", "valid_from: 2020, confidence: 1")
    claims.hq("b", "Paris", "valid_from: 2026, confidence: 0.5")
    for policy, losers in (("prefer-confidence", []), ("prefer-newest", ["a.md"])):
        claims.run("resolve", "--policy", policy, "--apply")
        assert claims.retracted() == losers


@pytest.mark.parametrize(("confidence", "losers"), [(0.9, ["a.md"]), (0.5, []), (0.1, ["b.md"])])
def test_for_a_constraint_the_worst_is_retracted(claims, confidence, losers):
    claims.configure("constraints: [{name: order, keys: {m: Acme.margin, t: Acme.tax}, holds: m > t}]")
    claims.note("a", title="Acme", margin=1, confidence=0.5)
    claims.note("b", title="Acme", tax=2, confidence=confidence)
    claims.run("resolve", "--policy", "prefer-confidence", "--apply")
    assert claims.retracted() == losers


def test_a_policy_settles_premises_before_what_rests_on_them(claims):
    for name, city, sure, tax, tax_sure in (("a", "Boston", 0.5, 8, 0.9), ("b", "Paris", 0.9, 9, 0.5)):
        claims.note(
            name,
            f"subject: Acme, relation: tax, value: {tax}, confidence: {tax_sure}, based_on: Acme.hq",
            f"subject: Acme, relation: hq, value: {city}, confidence: {sure}",
        )
    assert "2 settled, 0 open" in claims.run("resolve", "--policy", "prefer-confidence", "--apply").err
    assert (claims.retracted(), claims.get("Acme.tax")) == (["a.md"], "9")


def test_a_plugin_adds_a_policy(dispute, plugin):
    class Brevity:
        @engramlint.hookimpl
        def engramlint_resolvers(self):
            return {"prefer-short": lambda claim: -len(claim.value), "broken": lambda claim: 1 / 0}

    plugin(Brevity())
    assert "the policy broken failed on a.md:4" in dispute.run("resolve", "--policy", "broken").err
    dispute.run("resolve", "--policy", "prefer-short", "--apply")
    assert dispute.get("Acme.hq") == "Paris"


def test_a_decision_teaches_the_ledger_and_a_policy_only_reads_it(dispute):
    dispute.run("resolve", dispute.id("C001"), "--keep", "b.md", "--learn")
    assert records(dispute) == {"human:ida": (1, 0), "tool:web": (0, 1)}
    ledger = dispute.vault.read(LEDGER)
    dispute.note("c", title="Globex", margin=1, source="tool:web")
    dispute.note("d", title="Globex", margin=2, source="tool:new")
    dispute.run("resolve", "--policy", "prefer-trusted", "--apply")
    assert dispute.get("Globex.margin") == "2"
    assert dispute.vault.read(LEDGER) == ledger


@pytest.mark.parametrize(("typed", "value"), [("7\n2 Ida saw it\n", "Paris"), ("\n", None), ("", None)])
def test_ask_takes_a_persons_answer(dispute, monkeypatch, typed, value):
    monkeypatch.setattr("sys.stdin", io.StringIO(typed))
    assert dispute.run("resolve", "--policy", "ask", "--apply").status == 0
    assert dispute.get("Acme.hq") == value
    assert records(dispute) == ({"human:ida": (1, 0), "tool:web": (0, 1)} if value else {})


def test_decisions_on_two_branches_merge(dispute):
    vault = dispute.vault
    dispute.note("c", title="Globex", margin=1, source="tool:web")
    dispute.note("d", title="Globex", margin=2, source="human:ida")
    vault.commit().git("branch", "other")
    for branch, index, ref in (("other", 0, "b.md"), ("main", 1, "d.md")):
        vault.git("switch", branch)
        dispute.run("resolve", dispute.findings()[index]["id"], "--keep", ref, "--learn")
        vault.commit()
    vault.git("merge", "other")
    assert records(dispute) == {"human:ida": (2, 0), "tool:web": (0, 2)}


def test_a_malformed_ledger_line_is_a_finding_and_the_rest_counts(claims):
    good = '{"version": 1, "source": "a", "outcome": "right"}'
    lines = [good, "<<<<<<< HEAD", "[]", good.replace("right", "ok"), good.replace("1", "2"), "", good]
    claims.note("a")
    claims.vault.write({LEDGER: "\r\n".join(lines).encode("utf-16")})
    assert claims.vault.places("--select", "C") == [("C008", LEDGER, line) for line in (2, 3, 4, 5)]
    assert records(claims) == {"a": (1, 0)}


def test_a_ledger_that_cannot_be_read_is_not_called_empty(vault):
    assert vault.write({LEDGER: "[]\n"}).run("trust").err.count("\n") == 1


def test_a_no_break_space_after_the_bullet_leaves_the_place_as_it_is(claims):
    claims.note("a", body="-\xa0[fact] Acme hq: Paris")
    assert [claim["ref"] for claim in claims.listed()] == ["a.md:1"]


def test_a_disk_that_fills_up_leaves_no_half_line_in_the_ledger(dispute):
    resource = pytest.importorskip("resource", reason="Windows cannot limit a file's size")
    ledger = '{"version": 1, "source": "a", "outcome": "right"}'.ljust(100_000) + "\n"
    dispute.vault.write({".engramlint-trust.jsonl": ledger})
    finding, limits = dispute.id("C001"), resource.getrlimit(resource.RLIMIT_FSIZE)
    done = subprocess.run(
        [sys.executable, "-m", "engramlint", "resolve", finding, "--keep", "a.md", "--learn"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (len(ledger) + 20, limits[1])),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 2
    assert "were retracted, but .engramlint-trust.jsonl is not written" in done.stderr
    assert dispute.vault.read(".engramlint-trust.jsonl") == ledger


def test_a_linked_ledger_is_not_written_through(dispute, tmp_path):
    outside = tmp_path / "outside"
    outside.write_text("")
    try:
        (dispute.vault.root / LEDGER).symlink_to(outside)
    except OSError:
        pytest.skip("symbolic links are not allowed here")
    result = dispute.run("resolve", dispute.id("C001"), "--keep", "a.md", "--learn")
    assert (result.status, outside.read_text(), dispute.retracted()) == (2, "", [])


def test_the_default_reason_names_the_claim_that_was_chosen(dispute):
    dispute.hq("c", "boston")
    assert "boston was kept, at c.md:3" in dispute.run("resolve", dispute.id("C001"), "--keep", "c.md").out
