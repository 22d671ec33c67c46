import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engramlint.changes.baseline import Baseline
from engramlint.changes.matching import identity
from engramlint.engine.findings import Finding, Location
from engramlint.engine.workspace import open_workspace

FILE = ".engramlint-baseline"


@pytest.fixture
def adopted(vault):
    vault.write({"b.md": "[[Köln]] [[Köln]]\n", "sub/a.md": "[[Nowhere]]\n", ".engramlint.yaml": ""})
    assert vault.run("check", "--write-baseline").status == 0
    return vault


def entries(vault):
    return [line for line in vault.read(FILE).splitlines() if not line.startswith("#")]


def test_it_is_versioned_sorted_and_has_no_line_numbers(adopted):
    assert adopted.read(FILE).startswith("# engramlint baseline, version 1\n")
    assert entries(adopted) == [*['["b.md", "V102", "Köln"]'] * 2, '["sub/a.md", "V102", "Nowhere"]']


def test_it_applies_by_itself_and_says_so(adopted):
    result = adopted.write({"sub/a.md": "# Moved down\n\n[[Nowhere]]\n"}).run("check")
    assert (result.status, result.out) == (0, "")
    assert f"not reported: 3 findings listed in {FILE}" in result.err
    assert len(adopted.places("--no-baseline")) == 3


def test_one_more_like_finding_is_reported_also_when_staged(adopted):
    adopted.commit().write({"sub/a.md": "[[Nowhere]]\n\nAgain [[Nowhere]]\n"}).git("add", "--all")
    assert adopted.places() == adopted.places("--staged") == [("V102", "sub/a.md", 3)]


def test_a_moved_file_keeps_its_entries_and_a_copy_gets_none(adopted):
    (adopted.root / "b.md").rename(adopted.root / "sub/renamed.md")
    assert adopted.write({"copy.md": "[[Nowhere]]\n"}).places() == [("V102", "copy.md", 1)]


def test_a_partial_run_keeps_the_other_entries(adopted):
    adopted.write({"b.md": "Mended.\n", "sub/a.md": "Mended.\n"})
    adopted.run("check", "--write-baseline", "--select", "V001")
    assert len(entries(adopted)) == 3
    adopted.run("check", "--write-baseline", "sub")
    assert entries(adopted) == ['["b.md", "V102", "Köln"]'] * 2
    adopted.run("check", "--write-baseline")
    assert entries(adopted) == []


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_it_is_read_as_people_save_it(adopted, encoding):
    adopted.write({FILE: adopted.read(FILE).replace("\n", " \r\n\r\n\t").encode(encoding)})
    assert adopted.places() == []


def test_a_damaged_line_is_named_and_the_others_hold(adopted):
    adopted.write({FILE: adopted.read(FILE) + "<<<<<<< HEAD\n"})
    result = adopted.run("check")
    assert (result.status, result.out, f"{FILE}:6: " in result.err) == (2, "", True)
    assert adopted.run("check", "--write-baseline").status == adopted.run("check").status == 0


@pytest.mark.parametrize("text", ["# A note\n", "# engramlint baseline, version 2\n"])
def test_another_file_is_never_overwritten(vault, text):
    vault.write({".engramlint.yaml": "baseline: kept.txt\n", "kept.txt": text, "a.md": "[[Nowhere]]\n"})
    assert vault.run("check", "--write-baseline").status == vault.run("check").status == 2
    assert vault.read("kept.txt") == text


@pytest.mark.parametrize("path", ["../out", "/tmp/out", "a/../../out", ".git/hooks/pre-commit", "."])
def test_it_stays_inside_the_archive(vault, path):
    result = vault.write({".engramlint.yaml": f"baseline: {path}\n"}).run("check", "--write-baseline")
    assert (result.status, "must be a file inside the archive" in result.err) == (2, True)


@pytest.mark.skipif(os.name == "nt", reason="needs symbolic links")
def test_it_is_not_written_through_a_symbolic_link(vault):
    (vault.root / "up").symlink_to("..")
    vault.write({".engramlint.yaml": "baseline: up/out\n", "a.md": "[[Nowhere]]\n"})
    assert vault.run("check", "--write-baseline").status == 2
    assert not (vault.root.parent / "out").exists()


def test_any_evidence_survives_the_file(vault):
    workspace = open_workspace()

    @given(st.lists(st.text() | st.sampled_from(["\udce9", "\u2028#", "\\udce9"]), max_size=4))
    def round_trip(texts):
        findings = [Finding("X1", "x", "error", "", Location("a.md"), evidence=text) for text in texts]
        Baseline.of(workspace).write(findings, lambda entry: True)
        assert sorted(Baseline.of(workspace).entries.elements()) == sorted(map(identity, findings))

    round_trip()
