"""Help, and mistakes on the command line."""

import argparse

import pytest

from engramlint.cli.commands import COMMANDS, make_parser


def parsers(parser):
    for action in parser._actions:
        for command in action.choices.values() if isinstance(action, argparse._SubParsersAction) else ():
            yield command
            yield from parsers(command)


def test_every_command_and_argument_is_explained():
    unexplained = []
    for parser in parsers(make_parser(COMMANDS)):
        assert parser.description and parser.description.split()[0] in parser.format_help()
        arguments = (a for a in parser._actions if not isinstance(a, argparse._SubParsersAction))
        unexplained += [(parser.prog, argument.dest) for argument in arguments if not argument.help]
    assert unexplained == []


def test_the_overview_lists_every_command_and_fits_a_narrow_terminal(vault, monkeypatch):
    monkeypatch.setenv("COLUMNS", "42")
    status, out, _ = vault.run("--help")
    assert (status, [name for name in COMMANDS if f"\n  {name} " not in out]) == (0, [])
    assert max(map(len, out.splitlines())) <= 42
    assert vault.run() == (2, "", out)
    assert vault.run("help", "model", "pull") == vault.run("model", "pull", "--help")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("chekc", "unknown command `chekc`; did you mean `check`?"),
        ("lint", "unknown command `lint`; see `engramlint --help`"),
        (".", "did you mean `engramlint check .`?"),
        ("check --fromat=json", "unknown flag `--fromat`; did you mean `--format`?"),
        ("check --format xml", "must be one of full, concise"),
        ("check --budget 5s", "is not a number of seconds"),
        ("model pul", "must be one of pull, export, remove"),
        ("config set", "missing KEY, VALUE; see `engramlint config set --help`"),
        ("rules V302", "unexpected argument `V302`; see `engramlint rules --help`"),
        ("check --\x1b[2J", "unknown flag `--\ufffd[2J`"),
    ],
)
def test_a_mistake_is_one_line(vault, line, message):
    status, out, err = vault.run(*line.split())
    assert (status, out, err.count("\n"), message in err) == (2, "", 1, True), err


def test_paths_can_stand_on_both_sides_of_a_flag(vault):
    vault.write(dict.fromkeys(("a.md", "b.md", "-c.md", "d.md"), "[[Nowhere]]\n"))
    places = vault.places("a.md", "--no-cache", "b.md", "--no-baseline", "--", "-c.md")
    assert [path for _, path, _ in places] == ["-c.md", "a.md", "b.md"]
