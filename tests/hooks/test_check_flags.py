"""How `check` wires up standard input, fixes and output files."""

import io
import json

import pytest

MOVED = {"a.md": "[b](b.md) [[Nowhere]]\n", "sub/b.md": "# B\n", ".engramlint.yaml": ""}


@pytest.mark.parametrize("name", ["saved.md", "not yet/there.md"])
def test_a_buffer_is_checked_against_its_archive(vault, monkeypatch, name):
    vault.write({".engramlint.yaml": "", "saved.md": "[[On disk]]\n", "other.md": "# Other\n[[Gone]]\n"})
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO("[[Other]]\r\n[[Müll]]\r\n".encode())))
    assert vault.places("--stdin-filename", name) == [("V102", name, 2)]
    assert vault.read("saved.md") == "[[On disk]]\n"


def test_diff_shows_what_fix_writes(vault):
    result = vault.write(MOVED).run("check", "--diff")
    assert (result.status, "+[b](sub/b.md) [[Nowhere]]" in result.out) == (1, True)
    assert vault.read("a.md") == MOVED["a.md"]
    report = vault.report("--fix")
    assert [(f["code"], f["column"]) for f in report["findings"]] == [("V102", 15)]
    assert "fixed 1 finding in 1 file" in report["notes"]
    assert vault.read("a.md") == "[b](sub/b.md) [[Nowhere]]\n"
    assert vault.run("check", "--diff")[:2] == (0, "")


def test_a_guess_needs_unsafe_fixes(vault):
    vault.write({"a.md": "[[Deployment guid]]\n", "b.md": "# Deployment guide\n"})
    assert vault.run("check", "--fix").status == 1
    assert vault.run("check", "--fix", "--unsafe-fixes").status == 0


def test_a_staged_fix_never_costs_an_unstaged_edit(vault):
    vault.commit().write(MOVED).git("add", "--all")
    vault.write({"a.md": "Unstaged.\n"}).run("check", "--staged", "--fix")
    assert vault.read("a.md") == "Unstaged.\n"


@pytest.mark.parametrize(
    "arguments",
    [
        ("--format", "sarif", "--output", "out/report.sarif"),
        ("--output", "out/report.sarif"),
        ("--output", "sarif=out/report.sarif"),
    ],
)
def test_output_writes_a_file_beside_the_log(vault, arguments):
    result = vault.write({"a.md": "[[Nowhere]]\n"}).run("check", *arguments)
    assert (result.status, result.out.startswith("a.md:1:1: warning V102")) == (1, True)
    assert len(json.loads(vault.read("out/report.sarif"))["runs"][0]["results"]) == 1


def test_an_unwritable_output_still_leaves_the_log(vault):
    result = vault.write({"a.md": "[[Nowhere]]\n"}).run("check", "--output", "a.md/report.json")
    assert (result.status, "V102" in result.out, "cannot be written" in result.err) == (2, True, True)


@pytest.mark.parametrize(("level", "status"), [("error", 0), ("warning", 1), ("notice", 1), ("never", 0)])
def test_fail_on(vault, level, status):
    assert vault.write({"a.md": "[[Nowhere]]\n"}).run("check", "--fail-on", level).status == status


@pytest.mark.parametrize(
    "arguments",
    ["--staged --since main", "--write-baseline --fix", "--fix --stdin-filename a.md", "-", "--output ."],
)
def test_flags_that_do_not_go_together(vault, arguments):
    assert vault.run("check", *arguments.split())[:2] == (2, "")
