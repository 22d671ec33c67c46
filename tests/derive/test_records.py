import json
import shutil
import subprocess
import sys

import pytest
from derive.samples import FIRED, GLAZE, NEVER, definition, derive, kiln, note, records, relation


@pytest.fixture
def derived(vault, endpoint):
    endpoint.script = [{"records": [relation("S1", "S2")]}]
    derive(kiln(vault))
    return vault


def d001(vault, *arguments):
    return vault.findings("--select", "D001", *arguments)


def records_file(vault):
    (file,) = vault.root.glob(".engramlint/derived/*/*/records.jsonl")
    return file


def test_check_reports_the_chosen_types_at_the_cited_lines(derived):
    (finding,) = d001(derived)
    assert (finding["path"], finding["line"], finding["message"]) == ("a.md", 5, "contradiction: They clash")
    assert [(other["path"], other["quote"]) for other in finding["related"]] == [("b.md", NEVER)]
    assert finding["data"]["record"] == records(derived)[0]["id"]
    assert d001(derived.write({".engramlint.yaml": "rules: {D001: {types: [supports]}}"})) == []


def test_check_neither_calls_nor_loads_an_llm(derived, endpoint):
    derived.write({"c.md": note("Glaze", GLAZE)})
    script = (
        "import sys, engramlint; assert engramlint.check(select='D001');"
        "assert not {'openai', 'jinja2', 'jsonschema', 'numpy'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
    assert len(endpoint.requests) == 1


def test_an_acknowledgment_outlives_the_records_wording_but_not_its_evidence(derived, endpoint):
    assert derived.run("ack", d001(derived)[0]["id"], "--note", "two kilns").status == 0
    shutil.rmtree(derived.root / ".engramlint/derived")
    endpoint.script = [{"records": [relation("S2", "S1", text="Put otherwise")]}]
    derive(derived, "--no-cache")
    report = derived.report("--select", "D001")
    assert (report["findings"], report["summary"]["acknowledged"]) == ([], 1)
    shutil.rmtree(derived.root / ".engramlint/derived")
    derive(derived.write({"b.md": note("Rest", f"{NEVER} or Fridays")}))
    assert len(d001(derived)) == 1


@pytest.mark.parametrize(
    ("changed", "reason"),
    [
        (note("Rest", f"{NEVER} in May"), "changed or went away"),
        (note("Rest", f"{NEVER} (in May)"), "changed or went away"),
        (note("Rest", NEVER, head="status: superseded\n"), "no longer in force"),
        (note("Rest", NEVER, head="valid_to: 2020-01-01\n"), "no longer in force"),
        (None, "b.md is gone"),
    ],
)
def test_a_record_lapses_with_its_evidence_and_stands_again_with_it(derived, changed, reason):
    derived.write({"b.md": changed}) if changed else (derived.root / "b.md").unlink()
    report = derived.report("--select", "D001")
    assert (records(derived), report["findings"]) == ([], [])
    assert "1 lapsed record" in report["notes"][0]
    assert reason in records(derived, "--lapsed")[0]["lapsed"]
    assert len(records(derived.write({"b.md": note("Rest", GLAZE, NEVER).replace("\n", "\r\n")}))) == 1


@pytest.mark.parametrize(
    ("arguments", "count"),
    [
        ("--collection relations --type contradiction --derivation clash", 1),
        ("--type supports", 0),
        ("--collection risks", 0),
        ("--where confidence>=0.9 --where text~CLASH", 1),
        ("--where confidence=0.90", 1),
        ("--where confidence>0.9", 0),
        ("--where text=They", 0),
        ("--where text!=They", 1),
    ],
)
def test_records_are_filtered(derived, arguments, count):
    assert len(records(derived, *arguments.split())) == count


def test_a_misspelt_filter_is_said(derived):
    assert "did you mean `confidence`" in derived.run("records", "--where", "confidense>0").err


def test_records_can_be_a_source_and_lapse_in_turn(vault, endpoint):
    source = "new: {kind: changes, records: {collection: relations, types: contradiction}}"
    kiln(vault).write(
        {
            ".engramlint/derivations/agenda.yaml": definition(source).replace("n}\n", "n-topic}\n"),
            ".engramlint.yaml": "rules: {D001: {types: contradiction-topic}}",
        }
    )
    endpoint.script = [{"records": [relation("S1", "S2")]}, {"records": [relation("S1", text="Discuss")]}]
    assert [row["name"] for row in derive(vault)] == ["clash", "agenda"]
    assert "They clash" in endpoint.prompts[1]
    assert [finding["quote"] for finding in d001(vault)] == [FIRED]
    assert [row["due"] for row in derive(vault)] == [False, False]
    assert len(records(vault.write({"a.md": note("Days", GLAZE)}), "--lapsed")) == 2


def test_a_damaged_line_is_named_and_the_others_count(derived):
    file = records_file(derived)
    good = file.read_text()
    circular = {**json.loads(good), "id": "x", "evidence": [{"id": "record:x"}]}
    bad = ["<<<<<<< HEAD", '{"version": 2}', json.dumps({**circular, "evidence": [3]}), json.dumps(circular)]
    file.write_text("\r\n".join((*bad, good)), encoding="utf-16")
    report = derived.report("--select", "D001")
    assert len(report["findings"]) == 1
    for number, cause in enumerate(("not JSON", "newer engramlint", "`evidence`"), 1):
        assert f"records.jsonl:{number}:" in report["notes"][number - 1]
        assert cause in report["notes"][number - 1]


def test_a_damaged_run_is_an_error_with_its_path(derived):
    records_file(derived).with_name("run.json").write_text('{"version": 1,\n')
    for command in ("derive", "runs"):
        result = derived.run(command)
        assert (result.status, "run.json:2:" in result.err) == (2, True)


def test_staged_records_are_new_findings_once(derived):
    derived.git("init")
    derived.git("add", "a.md", "b.md")
    derived.git("commit", "--message", "Add notes")
    assert d001(derived, "--staged") == []
    derived.git("add", "--all")
    assert len(d001(derived, "--staged")) == 1
    derived.commit().write({"c.md": note("Glaze", GLAZE)}).git("add", "--all")
    assert (d001(derived, "--staged"), len(d001(derived))) == ([], 1)


def test_runs_of_two_branches_merge(derived, endpoint):
    endpoint.script = [{"records": []}]
    derived.commit().git("switch", "--create", "side")
    derive(derived.write({"c.md": note("Glaze", GLAZE)}))
    derived.commit().git("switch", "main")
    derive(derived.write({"d.md": note("Clay", "The clay is grey")}))
    derived.commit().git("merge", "side")
    assert derive(derived)[0]["due"] is False
    assert len(derived.run("runs").out.splitlines()) == 3
