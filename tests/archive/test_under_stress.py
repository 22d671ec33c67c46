"""Files that change during a run, an archive that cannot be written, and a run that is stopped."""

import os
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress
from datetime import date

import pytest

from engramlint.archive.git import commit_days
from engramlint.archive.layout import Survey
from engramlint.checks.targets import MissingFile
from engramlint.engine.workspace import as_listed

NOTES = {"a.md": "[[gone]]\n", "sub/b.md": "[[lost]]\n"}
BOTH = [("V102", "a.md", 1), ("V102", "sub/b.md", 1)]


def once_after(monkeypatch, owner, name, action):
    original, actions = getattr(owner, name), [action]

    def wrapped(*arguments):
        result = original(*arguments)
        result = result and list(result)
        while actions:
            actions.pop()()
        return result

    monkeypatch.setattr(owner, name, wrapped)


def test_a_note_that_vanishes_after_the_listing_is_named_and_not_remembered(vault, monkeypatch):
    once_after(monkeypatch, Survey, "__init__", lambda: shutil.rmtree("sub"))
    assert vault.write(NOTES).places() == [BOTH[0], ("E001", "sub/b.md", 1)]
    assert vault.write(NOTES).places() == BOTH


def test_a_staged_note_that_vanishes_is_read_from_git(vault, monkeypatch):
    vault.commit().write(NOTES).git("add", "--all")
    once_after(monkeypatch, Survey, "__init__", lambda: shutil.rmtree("sub"))
    assert vault.places("--staged") == BOTH


@pytest.mark.parametrize("path", ["a.md", ".old/plan.txt"])
def test_a_file_written_while_the_rules_run_counts_in_the_next_run(vault, monkeypatch, path):
    once_after(monkeypatch, MissingFile, "faults", lambda: vault.write({path: "Text"}))
    assert vault.write({"a.md": "[old](.old/plan.txt)"}).places() == [("L007", "a.md", 1)]
    assert vault.places() == []


def test_a_read_only_archive_is_checked_and_left_as_it_is(vault):
    vault.write({"a.md": NOTES["a.md"]}).commit().write(NOTES).git("add", "--all")
    everything = [vault.root, *vault.root.rglob("*")]
    before = [path.stat().st_mtime_ns for path in everything]
    for path in everything:
        path.chmod(path.stat().st_mode & ~0o222)
    try:
        assert vault.places() == BOTH
        assert vault.places("--staged") == vault.places("--since", "HEAD") == BOTH[1:]
        # Root may write all the same, but that would show.
        assert [path.stat().st_mtime_ns for path in everything] == before
    finally:
        for path in everything:
            path.chmod(path.stat().st_mode | 0o200)


SLOW_WORKERS = """
import os, sys, time
from engramlint.archive import workers
from engramlint.cli import main
workers._worth_starting = lambda jobs: 2
read_fields = workers.read_fields
workers.read_fields = lambda *job: print(flush=True) or time.sleep(0.3) or read_fields(*job)
sys.exit(main(["check"]))
"""
needs_workers = pytest.mark.skipif(sys.platform != "linux", reason="only Linux has workers")


@contextmanager
def slow_check(vault, prelude=""):
    vault.write(NOTES)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    command = [sys.executable, "-c", prelude + SLOW_WORKERS]
    process = subprocess.Popen(command, start_new_session=True, **pipes)
    try:
        yield process
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)


@needs_workers
@pytest.mark.parametrize("how", ["Ctrl-C", "kill"])
def test_workers_end_quietly_with_the_run(vault, how):
    with slow_check(vault) as process:
        process.stdout.readline()
        os.killpg(process.pid, signal.SIGINT) if how == "Ctrl-C" else process.kill()
        assert b"Traceback" not in process.communicate(timeout=60)[1]


@needs_workers
@pytest.mark.parametrize("side", ["after_in_child", "after_in_parent"])
def test_ctrl_c_while_a_worker_starts_ends_the_run_quietly(vault, side):
    interrupt = f"import os, signal; os.register_at_fork({side}=lambda: os.killpg(0, signal.SIGINT))"
    with slow_check(vault, interrupt) as process:
        assert b"Traceback" not in process.communicate(timeout=60)[1]
        assert process.returncode == 130


@needs_workers
def test_a_second_ctrl_c_while_the_workers_finish_does_not_hang(vault):
    with slow_check(vault) as process:
        for _ in range(2):
            process.stdout.readline()
            os.killpg(process.pid, signal.SIGINT)
        assert b"Traceback" not in process.communicate(timeout=60)[1]
        assert process.returncode == 130


def test_commit_days_do_not_depend_on_the_user_s_git_settings(vault, monkeypatch):
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2020-02-03T12:00:00Z")
    vault.write({"n[o]tes/a.md": "A", "notes/b.md": "B"}).commit()
    vault.git("config", "log.showRoot", "false")
    vault.git("config", "log.follow", "true")
    assert commit_days(vault.root / "n[o]tes") == {"a.md": date(2020, 2, 3)}
    monkeypatch.setenv("GIT_LITERAL_PATHSPECS", "1")
    assert commit_days(vault.root / "n[o]tes") == {"a.md": date(2020, 2, 3)}


def test_a_path_is_spelled_as_its_folder_lists_it(vault):
    vault.write({"Notes/Cafe\u0301.md": ""})
    assert as_listed(vault.root / "notes/caf\u00e9.md").parts[-2:] == ("Notes", "Cafe\u0301.md")
