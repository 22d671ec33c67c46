"""The commands. Each is a module with `configure(parser)` and `run(args)`, loaded when used."""

import argparse
from collections.abc import Container, Iterator
from importlib import import_module

from engramlint import __version__
from engramlint.cli.usage import Parser, add_command

_GROUPS = {
    "find": {
        "check": "report what has drifted in an archive",
        "rules": "list the rules",
        "explain": "explain a rule, or one finding",
    },
    "answer": {
        "review": "walk through the open questions in the terminal",
        "ack": "acknowledge a finding, so that it is not asked again",
        "supersede": "retire an engram in favour of its successor",
        "retire": "retire an engram that has no successor",
        "drop": "remove one stale statement",
        "history": "show how an engram's status, window and acknowledgments changed",
    },
    "set up": {
        "init": "write a starter config, hook entry, workflow or editor task",
        "config": "read or change a setting",
        "status": "show the profile, domains, models and pending work",
        "doctor": "test the settings, plugins, models and score store",
        "completion": "print a shell's script for tab completion",
        "server": "run the language server",
        "hook": "run as the pre-commit hook",
    },
    "contradictions (V302)": {
        "model": "download, export or remove the models",
        "scan": "score what is pending, so that `check` is quick",
        "tensions": "list related lines by the kind of tension between them",
        "opinions": "list the LLM's second opinions on V302's findings",
    },
    "claims": {
        "claims": "list the claims, or get the value of one",
        "resolve": "settle a conflict between claims, by hand or by a policy",
        "trust": "show each source's record",
    },
    "derivations": {
        "derive": "run the derivations that are due",
        "records": "list the records that derivations made",
        "runs": "show what each run of a derivation read, asked and made",
    },
}
COMMANDS = {name: summary for group in _GROUPS.values() for name, summary in group.items()}
_DESCRIPTION = (
    "A linter for Markdown knowledge archives. An engram is one note. "
    "Start with `engramlint check`, in the folder of your notes."
)
_EPILOG = (
    "`engramlint COMMAND --help` says more, and `engramlint --version` names the version. "
    "Exit status: 0 if all is well, 1 for findings, 2 if the command could not run."
)


class _TopParser(Parser):
    def format_help(self) -> str:
        """argparse cannot group commands."""
        return "".join(f"{line}\n" for line in _overview(self.format_usage().rstrip()))


def _overview(usage: str) -> Iterator[str]:
    import shutil
    import textwrap

    width, column = max(30, shutil.get_terminal_size().columns - 2), max(map(len, COMMANDS)) + 4
    yield from (usage, "", textwrap.fill(_DESCRIPTION, width))
    for title, group in _GROUPS.items():
        yield f"\n{title}:"
        for name, summary in group.items():
            first = f"  {name}".ljust(column)
            yield textwrap.fill(summary, width, initial_indent=first, subsequent_indent=" " * column)
    yield from ("", textwrap.fill(_EPILOG, width))


def make_parser(loaded: Container[str]) -> argparse.ArgumentParser:
    """Only the commands in `loaded` are imported and get their flags."""
    parser = _TopParser(prog="engramlint", usage="engramlint COMMAND [ARGUMENT ...]")
    parser.add_argument("--version", action="version", version=f"engramlint {__version__}")
    commands = parser.add_subparsers(metavar="COMMAND", prog="engramlint", parser_class=Parser)
    # The others are needed only to answer a mistake, and making them is a twentieth of a small check.
    for name in [name for name in COMMANDS if name in loaded] or COMMANDS:
        command = add_command(commands, name, COMMANDS[name])
        if name in loaded:
            module = import_module(f"{__package__}.{name}")
            module.configure(command)
            command.set_defaults(run_command=module.run)
    return parser
