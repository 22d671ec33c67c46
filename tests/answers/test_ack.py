import re

import pytest
from support import TODAY

EXPIRED = "---\nvalid_to: 2026-01-01\n---\n# Offer\n"


def ack(vault, *arguments):
    return vault.run("ack", "--today", TODAY, *arguments)


def only_id(vault):
    (finding,) = vault.findings()
    return finding["id"]


def test_the_entry_is_written_as_crystalline_would(vault):
    vault.write({"a.md": EXPIRED})
    assert ack(vault, only_id(vault), "--note", "kept: it's history").out == "acknowledged V001 in a.md\n"
    assert re.fullmatch(
        r'evolve_ack: \{ rule: V001, scope: "2026-01-01", note: "kept: it\'s history", by: "human:Ida", '
        r"at: \d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\+00:00 \}",
        vault.read("a.md").split("\n")[2],
    )
    assert vault.findings() == []


@pytest.mark.parametrize(
    "head", ["", '+++\ntitle = "A"\n+++\n', '{\n  "title": "A"\n}\n', "---\ntitle: A\n---\n"]
)
def test_several_are_written_listed_and_removed_by_their_findings_ids(vault, head):
    original = f"{head}See [[Gone]].\n\nAnd [[Lost]].\n".replace("\n", "\r\n")
    vault.write({"a.md": original})
    ids = [finding["id"] for finding in vault.findings()]
    assert ack(vault, *ids, "--note", "to be written", "--by", "bot/1").status == 0
    assert vault.findings() == []
    listed = ack(vault, "--list", "--format", "json").json["acknowledgments"]
    assert [(row["id"], row["note"], row["by"]) for row in listed] == [
        (id, "to be written", "bot/1") for id in ids
    ]
    assert ack(vault, "--remove", ids[0]).status == 0
    assert only_id(vault) == ids[0]
    assert ack(vault, "--remove", ids[1]).status == 0
    assert vault.read("a.md") == original


def test_a_stale_entry_is_replaced(vault):
    vault.write({"a.md": EXPIRED.replace("---\n#", "evolve_ack: { rule: V001, scope: 2025-01-01 }\n---\n#")})
    ack(vault, only_id(vault))
    assert vault.read("a.md").count("rule: V001") == 1
    assert vault.findings() == []


def test_an_unused_entry_is_removed_by_the_answer_that_its_finding_offers(vault):
    vault.write({"a.md": "---\ntitle: A\nevolve_ack: { rule: V001 }\n---\n"})
    (finding,) = vault.findings()
    assert vault.run(*finding["answers"][0]["arguments"]).status == 0
    assert vault.read("a.md") == "---\ntitle: A\n---\n"


def test_a_dry_run_prints_a_patch_that_git_applies(vault):
    vault.write({"a.md": EXPIRED.replace("\n", "\r\n")}).commit()
    result = ack(vault, only_id(vault), "--dry-run")
    assert vault.git("status", "--short").stdout == ""
    vault.write({"../patch": result.out}).git("apply", "../patch")
    assert vault.findings() == []


def test_mistakes_are_named(vault):
    vault.write({"a.md": EXPIRED, "b.md": "---\na: [\n---\n"})
    expired, unreadable = (finding["id"] for finding in vault.findings())
    for arguments, message in [
        ((), "give a finding's id"),
        ((expired, "0badc0de"), "no open finding"),
        ((unreadable,), "E001"),
        ((expired, "--note", "<NOTE>"), "is a placeholder"),
        (("--remove", expired), "names no acknowledgment"),
    ]:
        result = ack(vault, *arguments)
        assert (result.status, message in result.err) == (2, True), result.err
    assert vault.read("a.md") == EXPIRED
