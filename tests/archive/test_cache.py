"""The parse cache, and the other shortcuts of loading, never change the result."""

import os
import pickle
import zlib
from dataclasses import replace

import pytest

from engramlint.archive import load as loading
from engramlint.archive import workers
from engramlint.archive.engram import Engram
from engramlint.archive.parse import parse
from engramlint.engine.workspace import open_workspace
from engramlint.files import cache_dir

FILES = {
    "a.md": "---\ntitle: A\nvalid_to: 2026-01-31\nevolve_ack: {rule: V001}\n---\n- [fact] See [[B]]\n",
    "b.md": "# B\nStatus: on ice <!-- engramlint: ignore V102 -->",
    "c.md": "---\na: b: c\n---\n",
}


def content(archive):
    return list(map(fields, archive.engrams))


def fields(engram):
    return {name: getattr(engram, name) for name in Engram.__dataclass_fields__ if name != "domain"}


def cache_file():
    (file,) = (cache_dir() / "parsed").iterdir()
    return file


def plant(value):
    data = pickle.dumps(value)
    cache_file().write_bytes(zlib.crc32(data).to_bytes(4) + data)


def test_a_second_run_parses_nothing(load, monkeypatch):
    expected = content(load(FILES))
    assert not cache_dir().exists()
    load(use_cache=True)
    monkeypatch.delattr(workers, "read_fields")
    assert content(load(use_cache=True)) == expected


def test_a_stored_engram_is_like_a_parsed_one(load):
    for engram in load(FILES, use_cache=True).engrams:
        assert fields(engram) == fields(parse(engram.path, engram.content, engram.domain))
        assert fields(replace(engram, title="Z")) == {**fields(engram), "title": "Z"}


def test_changed_notes_and_settings_are_seen(load):
    load(FILES, use_cache=True)
    assert load({"a.md": "# Z"}, use_cache=True).engram("a.md").title == "Z"
    assert load({".engramlint.yaml": "statuses: {retired: on ice}"}, use_cache=True).engram("b.md").is_retired


@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: data[:-9], lambda data: data.replace(b"fact", b"fake")]
)
def test_a_damaged_cache(load, damage):
    expected = content(load(FILES, use_cache=True))
    cache_file().write_bytes(damage(cache_file().read_bytes()))
    assert content(load(use_cache=True)) == expected


def test_a_cache_that_cannot_be_written(load):
    cache_dir().write_text("a file where the folder should be")
    assert content(load(FILES, use_cache=True)) == content(load())


def test_a_planted_pickle_runs_nothing(load):
    class Payload:
        def __reduce__(self):
            return os.mkdir, ("ran",)

    expected = content(load(FILES, use_cache=True))
    keys = pickle.loads(cache_file().read_bytes()[4:])
    for value in (Payload(), {"title": "too few fields"}):
        plant(dict.fromkeys(keys, value))
        assert content(load(use_cache=True)) == expected
    plant({key: {**record, "packed_links": pickle.dumps(Payload())} for key, record in keys.items()})
    assert content(load(use_cache=True)) == expected
    assert not os.path.exists("ran")


def test_workers_give_the_same_result(load, monkeypatch):
    expected = content(load(FILES))
    monkeypatch.setattr(workers, "_BYTES_WORTH_A_WORKER", 1)
    assert content(load()) == expected


def test_a_worker_that_dies_loses_nothing(load, monkeypatch):
    expected, parent, read_fields = content(load(FILES)), os.getpid(), workers.read_fields
    monkeypatch.setattr(workers, "_BYTES_WORTH_A_WORKER", 1)
    monkeypatch.setattr(
        workers, "read_fields", lambda *job: read_fields(*job) if os.getpid() == parent else os._exit(1)
    )
    assert content(load()) == expected


def test_another_state_shares_its_unchanged_engrams(vault, load):
    before = load(FILES)
    vault.write({"b.md": "# C"})
    workspace = open_workspace()
    after = loading.load_archive(workspace.source, workspace.settings.layout(), like=before)
    assert after.engram("a.md") is before.engram("a.md")
    assert [reference.state for reference in after.references(after.engram("a.md"))] == ["note"]
    assert after.engram("b.md").title == "C"
