import json
import os
from importlib import metadata

import pytest
import yaml
from pre_commit.clientlib import load_config
from support import PROJECT

from engramlint.cli import starters
from engramlint.engine.workspace import open_workspace

FILES = (
    ".engramlint.yaml",
    ".pre-commit-config.yaml",
    ".github/workflows/engramlint.yml",
    ".vscode/tasks.json",
)
EVERYTHING = ("init", "--hook", "--workflow", "--vscode")


@pytest.mark.parametrize(
    ("flags", "mode"), [((), "off"), (("--contradictions",), "full"), (("--lite",), "lite")]
)
def test_by_default_it_writes_only_the_settings(vault, flags, mode):
    assert vault.run("init", *flags)[:2] == (0, "wrote .engramlint.yaml\n")
    assert os.listdir(vault.root) == [".engramlint.yaml"]
    assert open_workspace().settings["evolve.contradictions"] == mode


def test_settings_go_to_the_archive_and_the_rest_to_the_repository(vault):
    assert vault.write({"my notes/a.md": ""}).commit().run(*EVERYTHING, "my notes").status == 0
    assert (vault.root / "my notes/.engramlint.yaml").is_file()
    assert load_config(FILES[1])["repos"][0]["hooks"][0]["id"] == "engramlint"
    assert yaml.safe_load(vault.read(FILES[2]))["jobs"]["engramlint"]["steps"][1]["with"] == {
        "paths": "my notes"
    }
    assert json.loads(vault.read(FILES[3]))["tasks"]


def test_it_never_overwrites_and_prints_what_to_add(vault):
    result = vault.write(dict.fromkeys(FILES, "# mine\n")).run(*EVERYTHING)
    assert [vault.read(name) for name in FILES] == ["# mine\n"] * 4
    assert (result.status, "- id: engramlint" in result.out, "problemMatcher" in result.out) == (
        0,
        True,
        True,
    )


@pytest.mark.skipif(os.name == "nt", reason="needs symbolic links")
def test_it_follows_no_link_out_of_the_repository(vault):
    (vault.root / ".engramlint.yaml").symlink_to("../dangling")
    (vault.root / ".github").symlink_to("..")
    assert vault.run("init", "--workflow").status == 2
    assert os.listdir(vault.root.parent) == ["vault"]


def test_the_local_entry_behaves_as_the_published_one():
    local = yaml.safe_load(starters.hook_entry(None))[0]["hooks"][0]
    published = yaml.safe_load((PROJECT / ".pre-commit-hooks.yaml").read_text())[0]
    assert {key for key in local if local[key] != published[key]} == {"language"}


def test_an_install_from_git_pins_that_commit_without_its_token(vault, tmp_path, monkeypatch):
    record = {"url": "https://me:token@github.com/ida/engramlint.git", "vcs_info": {"commit_id": "12e45"}}
    (tmp_path / "direct_url.json").write_text(json.dumps(record))
    monkeypatch.setattr(metadata, "distribution", lambda name: metadata.Distribution.at(tmp_path))
    vault.run("init", "--hook", "--workflow")
    entry = load_config(FILES[1])["repos"][0]
    assert (entry["repo"], entry["rev"]) == ("https://github.com/ida/engramlint.git", "12e45")
    assert "uses: ida/engramlint@12e45\n" in vault.read(FILES[2])
