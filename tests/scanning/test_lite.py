"""`evolve.contradictions: lite`: no command needs, names or fetches the judge."""

import pytest

from engramlint import models
from engramlint.scores import failures


@pytest.fixture
def lite(vault):
    vault.write({"a.md": "# Backups\n\nThe backup runs every night at the main office.\n"})
    vault.write({"b.md": "# Operations\n\nThe backup never runs at night at the main office.\n"})
    assert vault.run("init", "--lite").status == 0
    return vault


@pytest.mark.model
def test_every_command_works_with_the_embedder_alone(lite, tmp_path, monkeypatch):
    (built,) = models.pull([models.EMBEDDER])
    (tmp_path / built.name).symlink_to(built)
    monkeypatch.setenv("ENGRAMLINT_MODEL_DIR", str(tmp_path))
    monkeypatch.setattr(models.store, "install", lambda *_: pytest.fail("a model was built"))
    assert lite.run("model", "pull").out.startswith("embedder is ready")
    assert lite.run("config", "set", "evolve.contradictions", "lite").err == ""
    assert lite.run("scan", "--format", "json").json["pairs_scored"] == 1
    doctor = lite.run("doctor", "--format", "json")
    assert (doctor.status, doctor.json["pending"]) == (0, 0)
    assert [model["name"] for model in doctor.json["models"]] == ["embedder"]
    (finding,) = lite.findings("--select", "V302")
    (tension,) = lite.run("tensions", "--format", "json").json["tensions"]
    assert (finding["data"]["judge"], tension["probability"]) == ("lite", finding["data"]["probability"])

    assert "needs: tuned\n" in lite.run("config", "set", "evolve.contradictions", "full").err
    report = lite.report("--select", "V302", "--budget", "600")
    assert (report["findings"], report["summary"]["pending"]) == ([], 1)


def test_config_names_only_what_lite_uses(lite, tmp_path, monkeypatch):
    monkeypatch.setenv("ENGRAMLINT_MODEL_DIR", str(tmp_path / "models"))
    assert lite.run("config", "set", "evolve.contradictions", "lite").err.endswith("needs: embedder\n")
    assert "uses no judge" in lite.run("config", "set", "--user", "evolve.judge", "stock").err


def test_status_does_not_forget_a_failure_for_pairs_that_needed_no_model(lite, judge, monkeypatch):
    monkeypatch.setenv("ENGRAMLINT_EVOLVE_CONTRADICTIONS", "lite")
    assert lite.run("scan").status == 0
    lite.write({"c.md": "# Kiln\n\nThe kiln is fired on Mondays.\n", "a.md": f"{lite.read('a.md')}\n"})
    failures.remember_failure(lite.root, "out of memory")
    assert ["out of memory" in lite.run("status").out for _ in range(2)] == [True, True]
