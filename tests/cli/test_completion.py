"""The completion scripts, in the real shells."""

import os
import select
import subprocess
import sys

import pytest
from support import program

CASES = {
    "sup": "supersede",
    "check --unsa": "--unsafe-fixes",
    "check --format sar": "sarif",
    "check --no-cache kil": "kiln.md",
    "model pull --emb": "--embedder-only",
    "config set evolve.con": "evolve.contradictions",
    "supersede kiln.md --by kil": "kiln.md",
}
pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs a POSIX terminal")


def save_script(vault, shell, name):
    status, out, _ = vault.run("completion", shell)
    assert status == 0
    vault.write({name: out, "kiln.md": ""})


def typed_into(command, setup, home):
    """Presses Tab and Enter after each case. A function in engramlint's place prints the last word."""
    screen, terminal = os.openpty()
    shell = subprocess.Popen(
        command,
        stdin=terminal,
        stdout=terminal,
        stderr=terminal,
        env={"PATH": os.environ["PATH"], "HOME": str(home), "TERM": "dumb"},
        start_new_session=True,
    )

    def answer_to(keys):
        os.write(screen, f"{keys}\n".encode())
        shown = b""
        while b"]END" not in shown:
            assert select.select([screen], [], [], 60)[0], shown
            shown += os.read(screen, 4096)
        return shown.partition(b"]END")[0].rpartition(b"[")[2].decode()

    try:
        answer_to(f"{setup}; engramlint() {{ printf '[%s]%s' \"${{@: -1}}\" END; }}; engramlint ready")
        return {typed: answer_to(f"engramlint {typed}\t") for typed in CASES}
    finally:
        shell.kill()
        shell.wait()
        os.close(screen)
        os.close(terminal)


def test_bash(vault, tmp_path):
    save_script(vault, "bash", "script")
    assert typed_into([program("bash"), "--norc", "-i"], "source ./script", tmp_path) == CASES


def test_zsh(vault, tmp_path):
    save_script(vault, "zsh", "functions/_engramlint")
    setup = "fpath+=($PWD/functions); autoload compinit; compinit -u -D"
    assert typed_into([program("zsh"), "-f", "-i"], setup, tmp_path) == CASES


def test_fish(vault, tmp_path):
    save_script(vault, "fish", "script")
    asks = "; ".join(f"complete -C 'engramlint {typed}' | cut -f 1" for typed in CASES)
    command = [program("fish"), "--no-config", "-c", f"source script; {asks}"]
    done = subprocess.run(
        command, env={"PATH": os.environ["PATH"], "HOME": str(tmp_path)}, capture_output=True
    )
    assert done.stdout.decode().split() == list(CASES.values()), done.stderr


def test_a_check_does_not_load_it(vault):
    code = "import sys, engramlint.cli as cli; cli.main(['check']); sys.exit('shtab' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True).returncode == 0


def test_the_codes_of_the_installed_rules_are_offered(vault):
    save_script(vault, "bash", "script")
    typed = "COMP_WORDS=(engramlint explain V30); COMP_CWORD=2"
    code = f'source ./script; {typed}; _shtab_engramlint; echo "${{COMPREPLY[@]}}"'
    assert subprocess.check_output([program("bash"), "-c", code]).split() == [b"V301", b"V302"]
