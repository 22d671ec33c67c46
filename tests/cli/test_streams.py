"""The process's own streams: closed, full, narrow or in another encoding."""

import os
import subprocess
import sys

import pytest
from support import read_screen

CHECK = [sys.executable, "-m", "engramlint", "check"]
posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX devices")


@pytest.fixture(autouse=True)
def notes(vault):
    vault.write({"a.md": f"{'Some words. ' * 9}See [[陶芸]].\n"})


@pytest.mark.parametrize("both", [False, True])
def test_a_closed_pipe_ends_it_in_silence(both):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run(CHECK, stdout=writer, stderr=writer if both else subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr or b"") == (141, b"")


@posix
@pytest.mark.parametrize("descriptor", [0, 1, 2])
def test_a_closed_stream_leaves_the_exit_status(descriptor):
    done = subprocess.run(["sh", "-c", f'"$@" {descriptor}>&-', "sh", *CHECK], capture_output=True, text=True)
    assert (done.returncode, "Traceback" in done.stderr, "engramlint:" in done.stdout) == (1, False, False)


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_output_to_a_full_disk_is_one_line():
    with open("/dev/full", "w") as full:
        done = subprocess.run(CHECK, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr) == (2, "engramlint: error: No space left on device\n")


def test_an_encoding_that_lacks_a_character_is_no_crash():
    done = subprocess.run(CHECK, env=os.environ | {"PYTHONIOENCODING": "cp1252"}, capture_output=True)
    assert (done.returncode, rb"\u9676\u82b8" in done.stdout) == (1, True)


@posix
@pytest.mark.parametrize(
    ("variables", "coloured"), [({}, True), ({"NO_COLOR": "1"}, False), ({"TERM": "dumb"}, False)]
)
def test_a_narrow_terminal_with_and_without_colour(variables, coloured):
    screen, terminal = os.openpty()
    environment = os.environ | {"TERM": "xterm", "COLUMNS": "40"} | variables
    process = subprocess.Popen(CHECK, stdout=terminal, stderr=terminal, env=environment)
    shown = read_screen(screen, terminal)
    assert (process.wait(), b"\x1b" in shown) == (1, coloured)
    assert coloured or max(len(line) for line in shown.decode().splitlines() if " |" in line) <= 40
