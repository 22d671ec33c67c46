"""The example set-ups, in the real Neovim and Helix."""

import json
import os
import select
import subprocess

import pytest
from support import PROJECT, program

EXAMPLES = PROJECT / "examples/editors"
ODD = "my notes/Grüße: 100%.md"
# Only so that a broken server fails a test, and does not hang it.
PATIENCE = 120
TYPE_AND_FIX = f"""
vim.cmd.edit(vim.fn.fnameescape("{ODD}"))
vim.api.nvim_buf_set_lines(0, 0, -1, true, {{ "🎉 Müll [b](b.md)" }})
assert(vim.wait({PATIENCE}000, function() return #vim.diagnostic.get(0) > 0 end), "no diagnostic")
local found = vim.diagnostic.get(0)[1]
local marked = vim.api.nvim_buf_get_text(0, found.lnum, found.col, found.end_lnum, found.end_col, {{}})
vim.lsp.buf.code_action({{ apply = true, filter = function(action) return action.isPreferred end }})
assert(vim.wait({PATIENCE}000, function() return #vim.diagnostic.get(0) == 0 end), "not fixed")
vim.cmd("silent write")
io.write(vim.json.encode({{ found.code, marked }}))
"""


@pytest.mark.parametrize("name", ["neovim.lua", "languages.toml", "vimrc"])
def test_the_manual_shows_the_set_up_that_is_tested(name):
    lines = (EXAMPLES / name).read_text().splitlines(keepends=True)
    code = "".join(line for line in lines if not line.startswith(("--", "#", '"')))
    assert code in (PROJECT / "docs/editors.md").read_text(encoding="utf-8")


def test_neovim_marks_the_link_and_applies_the_fix(vault):
    vault.write({".engramlint.yaml": "", ODD: "Saved.\n", "sub/b.md": "# B\n", "../drive.lua": TYPE_AND_FIX})
    command = [program("nvim"), "--headless", "-u", EXAMPLES / "neovim.lua", "-l", "../drive.lua"]
    done = subprocess.run(command, capture_output=True, stdin=subprocess.DEVNULL)
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout) == ["V102", ["[b](b.md)"]]
    assert vault.read(ODD) == "🎉 Müll [b](../sub/b.md)\n"


@pytest.mark.skipif(os.name == "nt", reason="needs a pseudo-terminal")
def test_helix_shows_the_finding_under_the_cursor(vault):
    import termios

    settings = (EXAMPLES / "languages.toml").read_text()
    vault.write({".engramlint.yaml": "", ODD: "[[Nowhere]]\n", "../config/helix/languages.toml": settings})
    screen, terminal = os.openpty()
    termios.tcsetwinsize(terminal, (24, 120))
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
    variables = os.environ | {"TERM": "xterm-256color"}
    helix = subprocess.Popen([program("hx"), ODD], env=variables, start_new_session=True, **streams)
    shown = b""
    try:
        while b"V102" not in shown:
            assert select.select([screen], [], [], PATIENCE)[0], shown
            shown += os.read(screen, 65536)
    finally:
        helix.kill()
        helix.wait()
        os.close(screen)
        os.close(terminal)
