import re

import pytest
from support import PROJECT

from engramlint import models
from engramlint.engine.settings import KEYS, SECTIONS, environment_name


def status(vault):
    return vault.run("status", "--format", "json").json


def failed(vault):
    result = vault.run("doctor", "--format", "json")
    checks = {
        check["name"]: check["message"] for check in result.json["checks"] if check["state"] == "failed"
    }
    assert result.status == bool(checks)
    return checks


def test_it_says_which_profiles_and_domains_were_chosen_and_why(vault):
    vault.write({"books/MANIFEST.md": "# Books\n", "loose.md": "# Loose\n"}).commit()
    facts = status(vault)
    assert [(domain["name"], domain["profile"]) for domain in facts["domains"]] == [
        ("books", "crystalline"),
        ("default", "notes"),
    ]
    assert (facts["contradictions"], facts["pending"]) == ({"value": "off", "origin": "default"}, None)
    assert "git" in facts["root_reason"] and "the folder has MANIFEST.md" in vault.run("status").out
    assert "`profile` is set" in vault.write({".engramlint.yaml": "profile: notes\n"}).run("status").out


def test_it_counts_what_is_pending_without_loading_a_model(studio, judge):
    before = status(studio)
    assert (before["pending"] >= 24, judge.loads) == (True, 0)
    studio.run("scan")
    after = status(studio)
    assert (after["pending"], after["lines_compared"]) == (0, 24)
    assert after["bytes"]["archive"] > before["bytes"]["archive"]


def test_why_a_check_could_not_load_the_model_is_kept_until_it_loads(studio, judge, monkeypatch):
    def fail(**_):
        raise models.ModelError("no network; try again later")

    with monkeypatch.context() as offline:
        offline.setattr(models, "load_embedder", fail)
        assert studio.run("check").status == 2
    assert "no network" in status(studio)["failure"]["message"]
    studio.run("check")
    assert status(studio)["failure"] is None


def test_doctor_names_a_missing_model_and_downloads_nothing(studio, monkeypatch, tmp_path):
    monkeypatch.setenv("ENGRAMLINT_MODEL_DIR", str(tmp_path / "models"))
    assert "engramlint model pull" in failed(studio)["models"]
    assert "not built" in studio.run("status").out
    assert not (tmp_path / "models").exists()
    studio.run("config", "set", "evolve.contradictions", "off")
    assert failed(studio) == {}


def test_doctor_names_a_server_that_is_down(studio, judge, monkeypatch, dead_url):
    monkeypatch.setenv("ENGRAMLINT_STORE", dead_url)
    assert failed(studio).keys() == {"store"}
    assert "sesame" not in studio.run("doctor").out


def test_doctor_finds_a_working_store_sound(studio, judge, monkeypatch, store_url):
    monkeypatch.setenv("ENGRAMLINT_STORE", store_url)
    assert failed(studio) == {}


def test_doctor_names_a_fault_in_the_settings(vault):
    assert (
        ".engramlint.yaml:1" in failed(vault.write({".engramlint.yaml": "rules: {V999: off}\n"}))["settings"]
    )


@pytest.mark.model
def test_with_the_real_models(vault, monkeypatch):
    vault.write({"a.md": "# Backups\n\nThe backup runs every night.\n"})
    vault.write({"b.md": "# Operations\n\nThe backup never runs at night.\n"})
    vault.run("config", "set", "evolve.contradictions", "full")
    with monkeypatch.context() as broken:
        models.pull()
        broken.setenv("ENGRAMLINT_THREADS", "none")
        assert vault.run("scan").status == 2
        assert "still cannot run" in vault.run("config", "set", "evolve.contradictions", "full").err
    assert "ENGRAMLINT_THREADS" in status(vault)["failure"]["message"]
    assert "run again" in vault.run("config", "set", "evolve.contradictions", "full").err
    assert vault.run("scan", "--format", "json").json["pairs_scored"] == 1
    assert (status(vault)["lines_compared"], status(vault)["pending"]) == (2, 0)
    assert (failed(vault), status(vault)["failure"]) == ({}, None)
    assert status(vault)["device"].startswith("CPUExecutionProvider")


def test_the_manual_names_every_setting_and_variable():
    source = "".join(file.read_text("utf-8") for file in (PROJECT / "src").rglob("*.py"))
    variables = {*re.findall(r"ENGRAMLINT_[A-Z_]*[A-Z]\b", source)}
    variables |= {environment_name(name) for name, key in KEYS.items() if key.in_environment}
    tables = ("statuses.", "keys.", "relations.", "folders.")
    keys = {name.partition(".")[0] if name.startswith(tables) else name for name in (*KEYS, *SECTIONS)}
    page = (PROJECT / "docs/settings.md").read_text("utf-8")
    assert [name for name in sorted(keys | variables) if f"`{name}`" not in page] == []
