import errno
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from engramlint.answers import journal
from engramlint.answers.draft import Refusal

WRITES = [journal.Write("a.md", b"old a", b"new a"), journal.Write("b.md", b"old b", b"new b")]
# Dies without any clean-up at the Nth replacement of a file; the first is the journal's.
KILLED = """
import os, sys
from pathlib import Path
from engramlint.answers import journal
left, replace = int(sys.argv[1]), os.replace
def dying(*paths):
    global left
    left -= 1
    return replace(*paths) if left else os._exit(9)
os.replace = dying
writes = [journal.Write(f"{n}.md", f"old {n}".encode(), f"new {n}".encode()) for n in "ab"]
journal.write_all(Path.cwd(), writes)
"""


@pytest.fixture
def notes(vault):
    return vault.write({"a.md": "old a", "b.md": "old b"})


def contents(vault):
    return {path.name: path.read_text() for path in vault.root.iterdir() if path.is_file()}


def kill_at(step):
    assert subprocess.run([sys.executable, "-c", KILLED, str(step)]).returncode == 9


@pytest.mark.parametrize(("step", "state"), [(1, "old"), (2, "old"), (3, "new")])
def test_a_killed_edit_ends_as_all_or_none_at_the_next_check(notes, step, state):
    kill_at(step)
    notes.run("check")
    assert contents(notes) == {"a.md": f"{state} a", "b.md": f"{state} b"}
    assert not journal.journal_of(notes.root).exists()


def test_a_killed_edit_is_undone_if_the_user_has_since_changed_the_rest(notes):
    kill_at(3)
    notes.write({"b.md": "mine"})
    assert "undone in a.md; look at b.md" in notes.run("ack", "--list").err
    assert contents(notes) == {"a.md": "old a", "b.md": "mine"}


def test_a_failed_write_undoes_the_others(notes, monkeypatch):
    replace = os.replace

    def full_disk(source, target):
        if str(target).endswith("b.md"):
            raise OSError(errno.ENOSPC, "No space left on device")
        replace(source, target)

    monkeypatch.setattr(os, "replace", full_disk)
    with pytest.raises(Refusal, match=r"b\.md: No space left on device; no note was changed"):
        journal.write_all(notes.root, WRITES)
    assert contents(notes) == {"a.md": "old a", "b.md": "old b"}


def test_a_file_that_changed_stops_all(notes):
    notes.write({"b.md": "mine"})
    with pytest.raises(Refusal, match=r"b\.md changed after it was read"):
        journal.write_all(notes.root, WRITES)
    assert notes.read("a.md") == "old a"


def test_a_read_only_file_stops_all(notes):
    (notes.root / "b.md").chmod(0o444)
    with pytest.raises(Refusal, match=r"b\.md is read-only"):
        journal.write_all(notes.root, WRITES)
    assert notes.read("a.md") == "old a"


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such modes, and links need a privilege")
def test_modes_and_inner_links_stay_and_a_link_that_leaves_is_refused(notes):
    (notes.root / "a.md").chmod(0o640)
    (notes.root / "inner.md").symlink_to("a.md")
    journal.write_all(notes.root, [journal.Write("inner.md", b"old a", b"new a")])
    assert (notes.root / "inner.md").is_symlink()
    assert (notes.read("a.md"), (notes.root / "a.md").stat().st_mode & 0o777) == ("new a", 0o640)

    notes.write({"../outside.md": "old"})
    (notes.root / "out.md").symlink_to("../outside.md")
    with pytest.raises(Refusal, match="leaves the archive"):
        journal.write_all(notes.root, [journal.Write("out.md", b"old", b"new")])


def test_of_concurrent_edits_exactly_one_wins(notes):
    def write(number):
        try:
            journal.write_all(notes.root, [w._replace(new=b"%d" % number) for w in WRITES])
        except Refusal:
            return None
        return str(number)

    with ThreadPoolExecutor(8) as pool:
        (winner,) = filter(None, pool.map(write, range(8)))
    assert contents(notes) == {"a.md": winner, "b.md": winner}


def plant(vault, version=journal.VERSION):
    files = [["a.md", "older a", "old a"], ["b.md", "old b", "planted"]]
    vault.write({journal.journal_of(vault.root): json.dumps({"version": version, "files": files})})


def test_a_committed_journal_writes_nothing(notes, monkeypatch):
    monkeypatch.setenv("ENGRAMLINT_STATE_DIR", str(notes.root / ".state"))
    plant(notes)
    notes.commit()
    assert "not trusted" in notes.run("ack", "--list").err
    assert notes.read("b.md") == "old b"


def test_a_journal_of_another_version_is_not_guessed_at(notes):
    plant(notes, version=99)
    with pytest.raises(Refusal, match="this version cannot read"):
        journal.recover(notes.root)
    assert notes.read("b.md") == "old b"
