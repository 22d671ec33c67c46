import os
import random
import sqlite3
import time
from contextlib import closing

import pytest

from engramlint.files import cache_dir
from engramlint.scores import local, places
from engramlint.scores.database import day_number
from engramlint.scores.housekeeping import disk_used, forget_scores

VALUES = {b"%20d" % number: b"%100d" % number for number in range(300)}
KEYS = list(VALUES)


@pytest.fixture
def file(machines):
    with machines.open() as store:
        store.put(VALUES)
    return places.place("scores", machines.root) / places.DATABASE


def connect(file):
    return closing(sqlite3.connect(file, isolation_level=None))


def age(folder, days):
    then = time.time() - days * 86400
    for path in (folder, *folder.rglob("*")):
        os.utime(path, (then, then))


@pytest.mark.parametrize("seed", range(30))
def test_damage_never_gives_a_wrong_value_and_heals(machines, file, seed):
    chance, content = random.Random(seed), bytearray(file.read_bytes())
    start = chance.randrange(chance.choice([100, 4096, len(content)]))
    size = chance.choice([1, 16, 5000])
    content[start : start + size] = chance.randbytes(size)
    file.write_bytes(content[: start if seed % 5 == 0 else None])
    with machines.open() as store:
        assert store.get(KEYS).items() <= VALUES.items()
        store.put(VALUES)
        assert store.get(KEYS) == VALUES
    assert len(machines.notes) <= 1
    with machines.open() as store:
        assert store.get(KEYS) == VALUES


def test_a_file_that_is_no_database_is_replaced_with_one_line(machines, file):
    file.write_text("not a database" * 100)
    with machines.open() as store:
        assert store.get(KEYS) == {}
    assert ["was damaged" in note for note in machines.notes] == [True]


def test_a_newer_format_is_left_alone(machines, file):
    with connect(file) as database:
        database.execute("PRAGMA user_version = 2")
    before = file.read_bytes()
    with machines.open() as store:
        store.put({b"key": b"value"})
        assert store.get([b"key", *KEYS]) == {b"key": b"value"}
    assert ["newer engramlint" in note for note in machines.notes] == [True]
    assert file.read_bytes() == before


def test_a_cache_that_cannot_be_made_only_costs_time(machines, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("ENGRAMLINT_CACHE_DIR", str(tmp_path / "file" / "cache"))
    with machines.open() as store, store.claim("books", 0) as claimed:
        store.put(VALUES)
        assert claimed and store.get(KEYS) == VALUES
    assert ["ENGRAMLINT_CACHE_DIR" in note for note in machines.notes] == [True]


def test_a_full_disk_keeps_the_old_scores_and_this_runs_new_ones(machines, file):
    new = {b"new": bytes(100_000)}
    with machines.open() as store:
        store.get(KEYS)
        store._database._connection.execute("PRAGMA max_page_count = 1")
        store.put(new)
        assert store.get([b"new", *KEYS]) == VALUES | new
    assert ["disk is full" in note for note in machines.notes] == [True]


def test_what_a_locked_database_refused_is_written_later(machines, file, monkeypatch):
    monkeypatch.setattr(local, "WAIT_SECONDS", 0)
    with machines.open() as store, connect(file) as other:
        other.execute("BEGIN IMMEDIATE")
        store.put({b"key": b"value"})
        assert store.get(KEYS) == VALUES
    with machines.open() as store:
        assert store.get([b"key"]) == {b"key": b"value"}


def test_a_copy_of_an_archive_borrows_its_scores_but_deleted_ones_stay_deleted(machines, file, tmp_path):
    with machines.open(root=tmp_path / "copy") as store:
        assert store.get(KEYS) == VALUES
    assert forget_scores(machines.root) > 30_000
    assert disk_used(machines.root) == 0
    with machines.open() as store, machines.open(root=tmp_path / "copy") as copy:
        assert (store.get(KEYS), copy.get(KEYS)) == ({}, VALUES)


def test_entries_long_unused_are_pruned_and_those_read_are_kept(machines, file):
    with connect(file) as database:
        database.execute("UPDATE entries SET used = ?", (day_number() - 100,))
    with machines.open() as store:
        store.get(KEYS[:10])
    age(places.place("scans", machines.root), 31)
    with machines.open() as store:
        assert store.get(KEYS).keys() == set(KEYS[:10])


@pytest.mark.parametrize(("days", "is_kept"), [(80, True), (100, False)])
def test_an_archive_long_unused_is_pruned_and_other_files_are_not(machines, file, tmp_path, days, is_kept):
    stranger = cache_dir() / "scores" / "results.csv"
    stranger.touch()
    age(cache_dir(), days)
    with machines.open(root=tmp_path / "another"):
        assert (file.exists(), stranger.exists()) == (is_kept, True)
