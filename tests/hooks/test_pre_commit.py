"""The hooks, run by the real pre-commit from real commits."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig

import pytest
import yaml
from support import PROJECT, Vault

OLD = {"old.md": "[[Nowhere]]\n", "plan.md": "# Plan\n", "index.md": "[p](plan.md)\n"}


@pytest.fixture(autouse=True)
def environment(tmp_path, monkeypatch):
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / "pre-commit"))
    monkeypatch.setenv("PIP_COMPILE", "0")
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"])


def pre_commit(vault, *arguments):
    command = [sys.executable, "-m", "pre_commit", *arguments]
    done = subprocess.run(command, cwd=vault.root, capture_output=True, text=True)
    return done.returncode, done.stdout + done.stderr


def install(vault, hook="engramlint", files=OLD, **changes):
    """The published entry, but run from this environment."""
    published = yaml.safe_load((PROJECT / ".pre-commit-hooks.yaml").read_text())
    hooks = [entry | {"language": "system"} | changes for entry in published if entry["id"] == hook]
    vault.write(
        {**files, ".pre-commit-config.yaml": json.dumps({"repos": [{"repo": "local", "hooks": hooks}]})}
    )
    assert pre_commit(vault.commit(), "install")[0] == 0
    return vault


def commit(vault, *arguments):
    done = vault.git("commit", "--message", "Change the notes", *arguments, check=False)
    return done.returncode, done.stdout + done.stderr


def test_the_published_hook_installs_and_blocks_only_what_is_new(vault, tmp_path, capsys):
    source = Vault(tmp_path / "engramlint", capsys)
    for name in ("src", "rules"):
        shutil.copytree(PROJECT / name, source.root / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE", ".pre-commit-hooks.yaml"):
        shutil.copy(PROJECT / name, source.root)
    revision = source.commit().git("rev-parse", "HEAD").stdout.strip()
    hooks = [{"id": "engramlint-fix"}, {"id": "engramlint"}]
    config = {"repos": [{"repo": str(source.root), "rev": revision, "hooks": hooks}]}
    pre_commit(vault.write({**OLD, ".pre-commit-config.yaml": json.dumps(config)}).commit(), "install")
    vault.write({"fine.md": "[[Plan]]\n"}).git("add", "--all")
    status, log = commit(vault)
    assert (status, "1 finding already in HEAD" in log) == (0, True), log
    vault.git("rm", "plan.md")
    status, log = commit(vault)
    assert (status, "index.md:1:1: warning V102" in log, "Nowhere" in log) == (1, True, False)


@pytest.mark.parametrize("how", ["--all", "plan.md"])
def test_a_commit_that_stages_for_itself(vault, how):
    status, log = commit(install(vault).write({"plan.md": "[[Missing]]\n"}), how)
    assert (status, "plan.md:1:1" in log, "Nowhere" in log) == (1, True, False)


def test_an_acknowledged_finding_lets_the_commit_through(vault):
    install(vault).write({"new.md": "[[Later]]\n", "Later.md": "Untracked.\n"}).git("add", "new.md")
    status, log = commit(vault)
    assert status == 1
    (vault.root / "Later.md").unlink()
    assert vault.run("ack", log.partition("  id: ")[2].split()[0], "--note", "to be written").status == 0
    assert commit(vault, "--all")[0] == 0


def test_all_files_and_a_range(vault):
    install(vault).write({"new.md": "[[Missing]]\n"}).git("add", "--all")
    commit(vault, "--no-verify")
    vault.write({"later.md": "[[Beyond]]\n"}).git("add", "--all")
    commit(vault, "--no-verify")
    status, log = pre_commit(vault, "run", "--all-files")
    assert (status, "3 warnings" in log) == (1, True)
    status, log = pre_commit(vault, "run", "--from-ref", "HEAD~2", "--to-ref", "HEAD~1")
    assert (status, "1 warning in" in log, "new.md:1:1" in log) == (1, True, True)


def test_a_subfolder_in_a_worktree(vault, capsys):
    files = {f"notes/{name}": text for name, text in OLD.items()} | {"notes/.engramlint.yaml": ""}
    install(vault, files=files, args=["notes"]).git("worktree", "add", "../linked")
    linked = Vault(vault.root.parent / "linked", capsys)
    linked.write({"notes/new.md": "[[Missing]]\n", "outside.md": "[[Outside]]\n"}).git("add", "--all")
    status, log = commit(linked)
    assert (status, "1 warning in" in log, "notes/new.md:1:1" in log) == (1, True, True)


def test_a_merge_without_conflicts_is_not_blocked_by_the_other_side(vault):
    install(vault).git("switch", "--create", "side")
    vault.write({"theirs.md": "[[Missing]]\n"}).git("add", "--all")
    commit(vault, "--no-verify")
    vault.git("switch", "main")
    pre_commit(vault, "install", "--hook-type", "pre-merge-commit")
    merged = vault.git("merge", "--no-ff", "--no-edit", "side", check=False)
    assert (merged.returncode, "2 findings already in the merged" in merged.stderr) == (0, True)


def test_the_fix_hook_mends_what_the_commit_breaks_and_nothing_else(vault):
    install(vault, "engramlint-fix", OLD | {"stale.md": "[i](gone/index.md)\n"})
    vault.git("mv", "plan.md", "roadmap.md")
    status, log = commit(vault)
    assert (status, "fixed 1 finding" in log) == (1, True)
    assert (vault.read("index.md"), vault.read("stale.md")) == ("[p](roadmap.md)\n", "[i](gone/index.md)\n")
    assert commit(vault, "--all")[0] == 0


def test_without_a_model_the_hook_says_so_and_the_other_rules_decide(vault, tmp_path, monkeypatch):
    monkeypatch.setenv("ENGRAMLINT_MODEL_DIR", str(tmp_path / "models"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    config = {".engramlint.yaml": "evolve: {contradictions: full}\n"}
    install(vault, files=config | {"a.md": "- [fact] The kiln is fired on Mondays.\n"})
    vault.write({"b.md": "- [fact] We never fire the kiln on a Monday.\n"}).git("add", "--all")
    status, log = commit(vault)
    assert (status, "model pull" in log) == (0, True), log


def test_archives_with_their_own_settings_are_found_and_checked_once(vault):
    vault.write({".engramlint.yaml": "exclude: [fixtures]\n", "top.md": "[[A]]\n"})
    for folder, setting in (("wiki [de]", "error"), ("wiki [de]/inner", "notice"), ("fixtures/bad", "error")):
        vault.write(
            {f"{folder}/.engramlint.yaml": f"rules: {{V102: {setting}}}\n", f"{folder}/n.md": "[[B]]\n"}
        )
    report = vault.commit().run("hook", "--format", "json").json
    assert [(finding["path"], finding["severity"]) for finding in report["findings"]] == [
        ("top.md", "warning"),
        ("wiki [de]/n.md", "error"),
        ("wiki [de]/inner/n.md", "notice"),
    ]
    assert not any("was not applied" in note for note in report["notes"])


@pytest.mark.model
def test_a_contradiction_stops_a_commit_until_it_is_acknowledged(vault):
    config = {".engramlint.yaml": "evolve: {contradictions: full, threshold: 0.5}\n"}
    old = {"firing.md": "# Firing days\n\n- [fact] The kiln is fired on Mondays.\n"}
    install(vault, files=OLD | config | old, args=["--budget", "600"])
    vault.write({"rest.md": "# Kiln rest\n\n- [fact] We never fire the kiln on a Monday.\n"}).git(
        "add", "--all"
    )
    assert vault.run("check", "--select", "V302", "--no-cache").status == 1  # Builds a missing model.
    status, log = commit(vault)
    assert (status, "warning V302" in log, "Nowhere" in log) == (1, True, False), log
    assert vault.run("ack", log.partition("  id: ")[2].split()[0], "--note", "two kilns").status == 0
    assert commit(vault, "--all")[0] == 0
