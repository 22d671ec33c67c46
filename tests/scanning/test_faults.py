"""Whatever befalls the disk, the models or the network, the other rules report and one line says why."""

import json
import os
import signal
import socket
import subprocess
import sys

import pytest
from filelock import FileLock

from engramlint import models
from engramlint.files import cache_dir
from engramlint.models import catalog, download

CHECK = ("check", "--format", "json", "--select", "V102,V302")


@pytest.fixture
def notes(vault):
    vault.write({".engramlint.yaml": "evolve:\n  contradictions: full\n"})
    vault.write({"a.md": "# Backups\n\nThe backup runs every night.\n", "links.md": "[[Nowhere]]\n"})
    return vault.write({"b.md": "# Operations\n\nThe backup never runs at night.\n"})


@pytest.fixture
def no_models(tmp_path, monkeypatch):
    """An empty model folder, with nothing to build from and no way to a hub."""
    (tmp_path / "models").mkdir()
    monkeypatch.setenv("ENGRAMLINT_MODEL_DIR", str(tmp_path / "models"))
    monkeypatch.setenv("HF_HOME", str(tmp_path / "hub"))
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    return tmp_path / "models"


def run(*arguments, file_size=None):
    """In a process of its own: the hub's client reads the environment once. Writes past `file_size` fail."""
    code = "from engramlint.cli import main; raise SystemExit(main())"
    if file_size is not None:
        pytest.importorskip("resource")
        code = f"import resource as r; r.setrlimit(r.RLIMIT_FSIZE, ({file_size},) * 2); {code}"
    command = [sys.executable, "-B", "-c", code, *arguments]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert all(line.startswith("engramlint: ") for line in done.stderr.splitlines()), done.stderr
    return done


def outcome(done):
    """The exit status and the notes, once the other rules are seen to have reported."""
    report = json.loads(done.stdout)
    assert "V102" in [finding["code"] for finding in report["findings"]]
    return done.returncode, report["notes"]


@pytest.fixture
def stand_ins(processes, monkeypatch):
    for name, value in processes.environment.items():
        monkeypatch.setenv(name, value)


@pytest.mark.parametrize("has_store", [False, True])
def test_a_full_disk_is_not_taken_for_damage(notes, judge, stand_ins, processes, has_store):
    expected = notes.run(*CHECK, *["--no-cache"] * (not has_store)).json["findings"]
    notes.write({"c.md": "# Kiln\n\nThe kiln is fired on Mondays.\n"})
    done = run(*CHECK, file_size=3000)
    status, (note,) = outcome(done)
    assert (status, json.loads(done.stdout)["findings"]) == (1, expected)
    assert "free some space" in note and "readonly" not in note
    read_again = [pair for pair in processes.pairs() if "kiln" not in str(pair)]
    assert len(expected) == 2 and bool(read_again) != has_store


def test_a_full_disk_leaves_the_settings_whole(notes):
    before = notes.read(".engramlint.yaml"), sorted(os.listdir())
    done = run("config", "set", "rules.V104", "off", file_size=8)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert ".engramlint.yaml: File too large" in done.stderr
    assert (notes.read(".engramlint.yaml"), sorted(os.listdir())) == before


def test_a_full_disk_during_a_transfer_is_not_blamed_on_the_network(monkeypatch):
    def transfer(*_, **__):
        raise RuntimeError(f"Data processing error: I/O error (os error {download._RUST_DISK_FULL})")

    monkeypatch.setattr("huggingface_hub.try_to_load_from_cache", lambda *_, **__: None)
    monkeypatch.setattr("huggingface_hub.get_hf_file_metadata", lambda *_, **__: None)
    monkeypatch.setattr("huggingface_hub.hf_hub_download", transfer)
    with pytest.raises(models.ModelError, match=r"is full.*HF_HUB_CACHE"):
        download.fetch(catalog.EMBEDDER_CHECKPOINT, "tokenizer.json", len)


@pytest.mark.parametrize("fault", ["cannot be opened", "was damaged"])
def test_an_unusable_cache_only_costs_time(notes, judge, monkeypatch, tmp_path, fault):
    expected = notes.run(*CHECK).json["findings"]
    for file in filter(os.path.isfile, cache_dir().rglob("*")):
        file.write_bytes(b"\xff" * 5000)
    if fault == "cannot be opened":  # Permissions would not stop a test that runs as root.
        (tmp_path / "file").touch()
        monkeypatch.setenv("ENGRAMLINT_CACHE_DIR", str(tmp_path / "file/cache"))
    result = notes.run(*CHECK)
    assert (result.status, result.json["findings"]) == (1, expected)
    assert [fault in note for note in result.json["notes"]] == [True]


def test_without_a_network_one_line_names_the_command(notes, no_models, monkeypatch):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{closed.getsockname()[1]}")
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        monkeypatch.delenv("HF_HUB_OFFLINE")
        status, (note,) = outcome(run(*CHECK))
    assert (status, "cannot download" in note, "model pull" in note) == (2, True, True)


def test_a_budget_neither_downloads_nor_waits_for_a_build(notes, no_models):
    with FileLock(no_models / ".lock"):
        done = run(*CHECK, "--budget", "600")
    status, said = outcome(done)
    assert (status, json.loads(done.stdout)["summary"]["pending"]) == (1, 2)
    assert "model pull" in said[0] and "2 lines to embed" in said[1]
    assert notes.run("status", "--format", "json").json["failure"] is None


@pytest.mark.parametrize("command", [("check", "--download"), ("scan", "--turn"), ("scan", "--detached")])
def test_a_budget_allows_the_download_on_request_and_in_the_background(notes, no_models, command):
    done = run(*command, "--budget", "600", "--format", "json")
    assert (done.returncode, "HF_HUB_OFFLINE is set" in done.stdout) == (2, True)


@pytest.fixture
def built():
    return models.pull([models.EMBEDDER])[0]


@pytest.mark.model
def test_a_truncated_model(notes, built, no_models):
    copy = no_models / built.name
    copy.mkdir()
    for file in built.iterdir():
        if file.suffix == ".onnx":
            (copy / file.name).write_bytes(file.read_bytes()[:100])
        else:
            (copy / file.name).symlink_to(file)
    for command, expected in ((("hook", *CHECK[1:]), 1), ((*CHECK, "--budget", "600"), 1), (CHECK, 2)):
        done = run(*command)
        assert outcome(done)[0] == expected
        assert "is truncated or damaged" in done.stderr and "model pull" in done.stderr


def test_ctrl_c_while_scoring_keeps_what_is_scored(studio, processes):
    scan = processes.held("check", at=2)
    scan.send_signal(signal.SIGINT)
    assert (scan.communicate(timeout=120), scan.returncode) == (("", ""), 130)
    first = processes.events("read")[0]["pairs"]
    assert "0 pending" in processes.run("scan")
    assert all(processes.pairs().count(tuple(pair)) == 1 for pair in first)
