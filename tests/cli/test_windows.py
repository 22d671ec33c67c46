"""What Windows needs, with its answers played by stand-ins so that every system runs these."""

import os
import shutil
import subprocess
from contextlib import nullcontext

import pytest

from engramlint import EngramlintError, files
from engramlint.cli.keyboard import open_in_editor


@pytest.fixture
def started(monkeypatch):
    commands = []
    monkeypatch.setenv("VISUAL", "code --wait")
    monkeypatch.setenv("NODEFAULTCURRENTDIRECTORYINEXEPATH", "1")
    monkeypatch.setattr(subprocess, "run", lambda command, **_: commands.append(command))
    return commands


def test_the_editor_is_started_by_its_full_name(started, monkeypatch, tmp_path):
    monkeypatch.setattr(shutil, "which", lambda name: str(tmp_path / f"{name}.CMD"))
    open_in_editor(tmp_path / "a.md", 3)
    assert started == [[str(tmp_path / "code.CMD"), "--wait", "--goto", f"{tmp_path / 'a.md'}:3"]]


def test_an_editor_in_the_archive_is_not_started(started, monkeypatch, tmp_path):
    monkeypatch.setattr(shutil, "which", lambda name: os.path.join(os.curdir, f"{name}.CMD"))
    open_in_editor(tmp_path / "a.md", 3)
    assert started[0][0] == "code"


def test_a_batch_file_gets_no_name_that_it_would_take_for_a_command(started, monkeypatch, tmp_path):
    monkeypatch.setattr(shutil, "which", lambda name: str(tmp_path / f"{name}.CMD"))
    with pytest.raises(EngramlintError, match="batch file"):
        open_in_editor(tmp_path / "Q&A.md", 3)
    assert started == []


@pytest.mark.parametrize(("refusals", "content"), [(2, b"new"), (3, b"old")])
def test_a_file_that_is_held_open_is_tried_again(monkeypatch, tmp_path, refusals, content):
    note, real, errors = tmp_path / "a.md", os.replace, [PermissionError()] * refusals
    note.write_bytes(b"old")

    def replace(source, target):
        if errors:
            raise errors.pop()
        real(source, target)

    monkeypatch.setattr(files, "_REPLACE_PAUSES", (0, 0))
    monkeypatch.setattr(os, "replace", replace)
    with pytest.raises(PermissionError) if content == b"old" else nullcontext():
        files.write_atomically(note, b"new")
    assert (note.read_bytes(), list(tmp_path.glob("*.tmp"))) == (content, [])
