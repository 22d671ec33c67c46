"""The pages' own blocks, run as they stand."""

import os
import re
import runpy
import shlex
import subprocess
import sysconfig

import pytest
from pages import MANUAL, block, blocks
from support import PROJECT, program

NOTES = {"firing.md": "# Firing\n\n- [fact] The kiln is fired on Mondays.\n", "old.md": "[[Nowhere]]\n"}
RIVAL = {"rest.md": "# Firing days\n\n- [fact] The kiln is never fired on Mondays.\n"}


@pytest.fixture
def shell(vault, tmp_path, monkeypatch):
    """Runs a block in bash, but for its installs. Only a check may end with 1, for its findings."""
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"])
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / "pre-commit"))

    def run(text):
        text = re.sub(r"^pip install.*\n", "", text, flags=re.MULTILINE)
        text = re.sub(r"^engramlint check[^#\n]*", r"\g<0> || [ $? = 1 ] ", text, flags=re.MULTILINE)
        command = [program("bash"), "-e", "-c", text]
        done = subprocess.run(command, cwd=vault.root, capture_output=True, encoding="utf-8")
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout + done.stderr

    return run


def typed(text, finding_id=""):
    """The arguments of each command in a console block."""
    lines = re.findall(r"^\$ engramlint (.*)", text.replace(" ID", f" {finding_id}"), re.MULTILINE)
    return [shlex.split(line, comments=True) for line in lines]


def id_of(vault, code):
    return next(finding["id"] for finding in vault.findings() if finding["code"] == code)


def test_the_first_check(vault, shell):
    vault.write({f"path/to/notes/{name}": text for name, text in NOTES.items()})
    log = shell(block("README.md", "path/to/notes"))
    assert "warning V102" in log
    assert "V302 is off" in log


@pytest.mark.model
def test_turning_v302_on(vault, shell):
    vault.write(NOTES | RIVAL)
    assert "2 lines compared, 1 pair scored" in shell(block("README.md", "config set"))


@pytest.mark.model
def test_adding_the_hook(vault, shell):
    vault.write(NOTES).commit()
    shell(block("README.md", "init --hook"))
    assert vault.git("log", "-1", "--format=%s").stdout == "Add engramlint\n"
    vault.write({"new.md": "[[Missing]]\n"}).git("add", "--all")
    refused = vault.git("commit", "--message", "Add a note", check=False)
    assert (refused.returncode, "new.md:1:1" in refused.stderr, "Nowhere" in refused.stderr) == (
        1,
        True,
        False,
    )


@pytest.mark.model
def test_the_picture_can_be_made():
    output = runpy.run_path(str(PROJECT / "scripts/readme_picture.py"))["output"]()
    ids = re.compile(r"id:(?: |&#160;)(\w{8})")
    drawn = ids.findall((PROJECT / "docs/check.svg").read_text(encoding="utf-8"))
    assert ids.findall(output) == drawn, "run `python scripts/readme_picture.py`"


def test_changing_settings(vault, shell):
    shell(block("docs/settings.md", "config unset"))
    assert "inbox/**" in vault.read(".engramlint.yaml")
    assert vault.run("config", "get", "evolve.contradictions").out == "off\n"


def test_writing_a_baseline(vault, shell):
    vault.write(NOTES).commit()
    shell(block("docs/hooks.md", "--write-baseline"))
    assert vault.findings() == []
    assert vault.read(".engramlint-baseline").startswith(
        block("docs/hooks.md", "baseline, version").split("\n")[0]
    )


def test_any_ci_service(vault, shell):
    vault.write(NOTES).commit().git("update-ref", "refs/remotes/origin/main", "HEAD")
    vault.write({"new.md": "[[Missing]]\n"})
    shell(block("docs/ci.md", "--since origin/main"))
    for report in map(vault.read, ("notes.sarif", "summary.md")):
        assert ("Missing" in report, "Nowhere" in report) == (True, False)


def test_an_agents_sweep(vault, shell):
    vault.write(NOTES)
    assert '"answers": [{' in shell(block("docs/agents.md", "engramlint check"))


@pytest.mark.model
def test_deriving(vault, shell):
    vault.copy("examples/derivations")
    assert "D001" in shell(block("docs/derivations.md", "engramlint derive").partition("\n")[2])


def test_resolving(vault):
    vault.copy("examples/company")
    for code, index in (("C001", 0), ("C003", 1)):
        arguments = typed(block("docs/resolving.md", "--keep"), id_of(vault, code))[index]
        assert vault.run(*arguments).status == 0
    assert vault.run("trust").out == block("docs/resolving.md", "engramlint trust").partition("\n")[2]


def test_resolving_by_a_policy(vault):
    preview, apply = typed(block("docs/resolving.md", "--policy"))
    for arguments, remains in ((preview, True), (apply, False)):
        assert vault.copy("examples/company").run(*arguments).status == 0
        assert bool(vault.findings("--select", "C001")) == remains


def test_reading_claims(vault):
    commands = typed(block("docs/claims.md", "claims get"), id_of(vault.copy("examples/company"), "C001"))
    assert [vault.run(*arguments).status for arguments in commands] == [0, 0, 0]


@pytest.mark.parametrize("page", [page for page in MANUAL if blocks(page, "python")])
def test_python_examples_run(vault, page):
    vault.write(
        {
            "notes/.engramlint.yaml": "claims: {single_valued: [margin]}",
            "notes/acme.md": "# Acme\n\nmargin:: 40\n",
        }
    )
    for text in blocks(page, "python"):
        exec(f"import engramlint\n{text}", {"__name__": "example"})
