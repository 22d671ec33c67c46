import os
import select
import shlex
import subprocess
import sys

import pytest
from support import TODAY

needs_a_pty = pytest.mark.skipif(os.name == "nt", reason="Windows has no pty")
MENU = "[q] quit > "


class Terminal:
    """`engramlint review` on a real pseudo-terminal."""

    def __init__(self, *arguments):
        self._screen, device = os.openpty()
        command = [sys.executable, "-m", "engramlint", "review", "--today", TODAY, *arguments]
        environment = os.environ | {"COLUMNS": "200", "NO_COLOR": "1"}
        self.process = subprocess.Popen(command, stdin=device, stdout=device, stderr=device, env=environment)
        os.close(device)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        os.close(self._screen)

    def type(self, keys, until):
        os.write(self._screen, keys.encode())
        shown = b""
        while until.encode() not in shown:
            assert select.select([self._screen], [], [], 600)[0], shown
            try:
                chunk = os.read(self._screen, 65536)
            except OSError:
                chunk = b""
            assert chunk, shown.decode()
            shown += chunk
        return shown.decode()


@needs_a_pty
def test_questions_come_by_priority_and_each_key_answers(vault, monkeypatch):
    vault.write(
        {
            "a.md": "Before \x1b[2J\n\nSee [[Nowhere]].\n",
            "b.md": "See [[Missing]].\n",
            "c.md": "See [[Unwritten]].\n",
            "z.md": "---\nvalid_to: 2026-01-01\n---\n",
        }
    ).commit()
    monkeypatch.delenv("VISUAL", raising=False)
    monkeypatch.setenv(
        "EDITOR", shlex.join([sys.executable, "-c", "import sys; open(sys.argv[1], 'w').write('Done')"])
    )
    with Terminal() as terminal:
        first = terminal.type("", MENU)
        assert "4 to go" in first
        assert "[1] z.md:2  Ida, 20" in first
        assert "suggested: [r] retire" in first
        terminal.type("\x1b[A", MENU)
        second = terminal.type("r", MENU)
        assert ">     3 | See [[Nowhere]]." in second
        assert "Before" in second
        assert "\x1b[2J" not in second
        terminal.type("a", "why? ")
        assert "b.md:1" in terminal.type("--to be written\n", MENU)
        assert "c.md:1" in terminal.type("e", MENU)
        terminal.type("n", "3 answered, 1 question still open")
        assert terminal.process.wait() == 0
    assert 'note: "--to be written"' in vault.read("a.md")
    assert vault.places() == [("V102", "c.md", 1)]


@needs_a_pty
def test_a_note_that_changed_meanwhile_is_shown_again(vault):
    vault.write({"a.md": "---\nvalid_to: 2026-01-01\n---\n"})
    with Terminal() as terminal:
        terminal.type("", MENU)
        vault.write({"a.md": "---\nvalid_to: 2026-02-02\n---\n"})
        assert "2026-02-02" in terminal.type("r", MENU)
        terminal.type("q", "1 question still open")
    assert "status" not in vault.read("a.md")


@needs_a_pty
@pytest.mark.model
def test_a_contradiction_shows_both_lines_and_has_three_answers(vault):
    vault.write(
        {
            ".engramlint.yaml": "evolve: { contradictions: full }\n",
            "a.md": "# Firing\n\n- [rule] The kiln is fired on Mondays\n- [tip] Wear gloves\n",
            "b.md": "# Rest days\n\n- [rule] The kiln is never fired on Mondays\n",
        }
    ).commit()
    with Terminal() as terminal:
        shown = terminal.type("", MENU)
        for part in ("is fired on Mondays", "is never fired", "[a] acknowledge", "[d] drop", "[s] supersede"):
            assert part in shown
        terminal.type("a", "why? ")
        terminal.type("\n", MENU)
        choices = terminal.type("d", "goes back) > ")
        terminal.type("1" if "[1] a.md" in choices else "2", "1 answered, 0 questions still open")
    assert vault.read("a.md") == "# Firing\n\n- [tip] Wear gloves\n"


@needs_a_pty
def test_no_side_of_a_conflict_is_suggested_or_taken_by_enter(vault):
    vault.copy("examples/company")
    with Terminal("--select", "C001") as terminal:
        assert "suggested: [" not in terminal.type("", MENU)
        assert "[2] keep Boston" in terminal.type("k", "goes back) > ")
        assert "1 to go" in terminal.type("\n", MENU)
        terminal.type("k", "goes back) > ")
        terminal.type("2", "1 answered")
    assert vault.run("claims", "get", "Acme.headquartered_in").out == "Boston\n"
    assert vault.run("trust").out.splitlines()[1].split() == ["0.67", "1", "0", "document:brochure"]


def test_without_a_terminal_it_points_to_json(vault):
    result = vault.run("review")
    assert (result.status, "check --format json" in result.err) == (2, True)
