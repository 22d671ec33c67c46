"""What the pages tell people to type."""

import re
import shlex
from itertools import takewhile

import pytest
import yaml
from pages import MANUAL, PAGES, blocks, inline
from support import PROJECT

from engramlint.cli.commands import COMMANDS, make_parser
from engramlint.errors import EngramlintError

PLACEHOLDERS = {
    "DATE": "2026-02-28",
    "SECONDS": "5",
    "SHELL": "bash",
    "COMMAND": "check",
    "FILE:LINE": "a.md:3",
}
COMMAND = re.compile(r"(?:^(?:\$ |\w+=\S+ )?|&& )engramlint (.*)", re.MULTILINE)
INCOMPLETE = re.compile(": missing | is required;")


def commands_in(texts):
    for line in COMMAND.findall("\n".join(texts).replace("\\\n", " ")):
        # `[...]` is optional, and of `a|b` the first will do.
        words = shlex.split(re.sub(r" \[[^\]]*\]|\|\w+|\.\.\.|…", "", line), comments=True)
        words = takewhile(lambda word: word not in ("<", ">", "|", "&", "&&", "||"), words)
        yield [PLACEHOLDERS.get(word, word) for word in words]


def complaint(arguments):
    try:
        make_parser(arguments[:1]).parse_args(arguments)
    except EngramlintError as error:
        return f"{shlex.join(arguments)}: {error}"
    except SystemExit as stop:  # --help and --version.
        assert not stop.code
    return ""


@pytest.mark.parametrize("page", PAGES)
def test_every_command_parses(page):
    shown = map(complaint, commands_in(blocks(page, "sh", "console", "bash")))
    mentioned = map(complaint, commands_in(token.content for token in inline(page, "code_inline")))
    # A sentence may name a command without its arguments.
    assert [
        *filter(None, shown),
        *(fault for fault in mentioned if fault and not INCOMPLETE.search(fault)),
    ] == []


def test_a_wrong_command_is_noticed():
    text = "$ engramlint chek\ncd x && engramlint check --fixx > log\nengramlint drop  # what?\n"
    assert [bool(complaint(arguments)) for arguments in commands_in([text])] == [True] * 3


def test_the_manual_shows_every_command():
    text = "".join((PROJECT / page).read_text(encoding="utf-8") for page in MANUAL)
    assert [name for name in COMMANDS if not re.search(rf"(engramlint |`){name}\b", text)] == []


@pytest.mark.parametrize("page", PAGES)
def test_nothing_is_installed_by_our_name_alone(page):
    """On PyPI that name is not ours."""
    text = (PROJECT / page).read_text(encoding="utf-8")
    assert re.findall(r"install ['\"]?engramlint(?:\[[\w,]+\])?(?![\w\[]| @).*", text) == []


def test_make_has_the_targets_that_are_named():
    shown = (
        text
        for page in MANUAL
        for text in (*blocks(page, "sh"), *(token.content for token in inline(page, "code_inline")))
    )
    named = set(re.findall(r"^make ([\w-]+)", "\n".join(shown), re.MULTILINE))
    targets = set(re.findall(r"^([\w-]+):", (PROJECT / "Makefile").read_text(), re.MULTILINE))
    assert {"demo", "test"} <= named <= targets


def test_the_settings_shown_are_valid(vault, monkeypatch):
    """As the user's own file, which may hold every key."""
    monkeypatch.setenv("ENGRAMLINT_CONFIG_DIR", str(vault.root))
    sections = {"evolve", "statuses", "models", "rules", "exclude"}
    shown = [
        text
        for page in MANUAL
        for text in blocks(page, "yaml")
        if sections & set(map(str, yaml.safe_load(text)))
    ]
    assert len(shown) >= 3
    for text in shown:
        result = vault.write({"config.yaml": text}).run("config", "get")
        assert result.status == 0, text + result.err
