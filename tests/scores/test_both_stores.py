import random
import subprocess
import sys

from engramlint.files import cache_dir
from engramlint.scores import free_first, open_store

HOLDER = """
import sys, pathlib
from engramlint.scores import open_store
with open_store(pathlib.Path(sys.argv[1]), sys.argv[2], use_cache=True, note=print) as store:
    with store.claim("books", None):
        store.put({b"key": b"scored"})
        print("claimed", flush=True)
        sys.stdin.read()
"""


def test_any_bytes_come_back_for_another_process(machines, store_url):
    chance = random.Random(5)
    values = {chance.randbytes(20): chance.randbytes(chance.choice([0, 4, 768])) for _ in range(2500)}
    with machines.open(store_url) as store:
        assert store.get(list(values)) == store.get([]) == {}
        store.put(values)
    with machines.open(store_url) as store:
        assert store.get([*values, b"unknown"]) == values
    assert machines.notes == []


def test_a_value_is_visible_while_its_writer_still_runs(machines, store_url):
    with machines.open(store_url) as writer, machines.open(store_url) as reader:
        assert reader.get([b"key"]) == {}
        writer.put({b"key": b"old"})
        writer.put({b"key": b"new"})
        assert reader.get([b"key"]) == {b"key": b"new"}


def test_a_domain_has_one_holder_and_claims_nest(machines, store_url):
    with machines.open(store_url) as first, machines.open(store_url) as second:
        with first.claim("books", 0) as outer:
            with first.claim("books", 0) as inner:
                assert outer and inner
            with second.claim("books", 0.2) as same, second.claim("shops", 0) as other:
                assert (same, other) == (False, True)
        with second.claim("books", 0) as freed:
            assert freed


def test_a_killed_holder_frees_its_domain_and_leaves_its_scores(machines, store_url):
    command = [sys.executable, "-c", HOLDER, machines.root, store_url]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as holder:
        assert holder.stdout.readline() == "claimed\n"
        with machines.open(store_url) as store:
            with store.claim("books", 0) as claimed:
                assert not claimed
            holder.kill()
            with store.claim("books", 60) as claimed:
                assert claimed
                assert store.get([b"key"]) == {b"key": b"scored"}


def test_domains_that_are_held_come_last(machines, store_url):
    with machines.open(store_url) as first, machines.open(store_url) as second, first.claim("a", 0):
        turns = free_first(second, [(name, name) for name in "abc"])
        assert next(turns) == "b"
        with first.claim("b", 0) as claimed:
            assert not claimed
        assert list(turns) == ["c", "a"]


def test_without_a_cache_nothing_is_read_or_written(machines, store_url):
    with open_store(machines.root, store_url, use_cache=False, note=print) as store:
        store.put({b"key": b"value"})
        assert store.get([b"key"]) == {b"key": b"value"}
    assert not cache_dir().exists()
    with machines.open(store_url) as store:
        assert store.get([b"key"]) == {}
