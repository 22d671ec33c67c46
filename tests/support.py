"""What tests share: an archive on disk, and the command line run against it."""

import json
import os
import shutil
import subprocess
import sysconfig
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import pytest

from engramlint.cli import main

PROJECT = Path(__file__).parent.parent
TODAY = "2026-12-25"

_SOURCES = {
    "actionlint": "conda-forge's actionlint",
    "check-jsonschema": "the `test` extra",
    "fish": "conda-forge's fish",
    "hx": "conda-forge's helix",
    "nvim": "conda-forge's nvim",
}


def missing(message):
    """Skips the test, but fails it in CI, which must have every part."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(message)


def program(name):
    """Its path. This environment's own comes first."""
    found = shutil.which(name, path=sysconfig.get_path("scripts")) or shutil.which(name)
    return found or missing(f"{name} is not on PATH; install {_SOURCES.get(name, 'your system’s package')}")


class Result(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


class Vault:
    def __init__(self, root, capsys):
        self.root = root
        self._capsys = capsys

    def write(self, files):
        """Text is written as UTF-8 with its line ends untouched."""
        for name, content in files.items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return self

    def read(self, name):
        return (self.root / name).read_bytes().decode()

    def copy(self, folder):
        shutil.copytree(PROJECT / folder, self.root, dirs_exist_ok=True)
        return self

    def run(self, *arguments):
        self._capsys.readouterr()
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
        return Result(status, *self._capsys.readouterr())

    def report(self, *arguments):
        result = self.run("check", "--format", "json", "--today", TODAY, *arguments)
        assert result.status in (0, 1), result.err
        return result.json

    def findings(self, *arguments):
        return self.report(*arguments)["findings"]

    def places(self, *arguments):
        """Each finding as (code, path, line)."""
        return [(finding["code"], finding["path"], finding["line"]) for finding in self.findings(*arguments)]

    def git(self, *arguments, check=True):
        return subprocess.run(["git", *arguments], cwd=self.root, capture_output=True, text=True, check=check)

    def commit(self, message="Change the notes"):
        if not (self.root / ".git").exists():
            self.git("init")
        self.git("add", "--all")
        self.git("commit", "--allow-empty", "--message", message)
        return self


def read_screen(screen, terminal):
    """All that a started program writes to a pseudo-terminal. Closes both ends."""
    os.close(terminal)
    shown = b""
    with suppress(OSError):
        while chunk := os.read(screen, 4096):
            shown += chunk
    os.close(screen)
    return shown
