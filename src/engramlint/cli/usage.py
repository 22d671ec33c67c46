"""argparse, with a mistake answered in one line that says what to try."""

import argparse
import os
from collections.abc import Iterable
from typing import Any, NoReturn

from engramlint.errors import EngramlintError


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        message = message.replace("the following arguments are required:", "missing")
        raise EngramlintError(f"{message}; see `{self.prog} --help`")

    def parse_known_args(self, args: Any = None, namespace: Any = None) -> Any:
        """Refuses what is left over here, where the flags that could have been meant are known."""
        namespace, rest = super().parse_known_args(args, namespace)
        end = rest.index("--") if "--" in rest else len(rest)
        if flag := next((word.partition("=")[0] for word in rest[:end] if word.startswith("-")), None):
            known = [name for a in self._actions if a.help != argparse.SUPPRESS for name in a.option_strings]
            self._refuse(f"unknown flag `{flag}`", _nearest(flag, known))
        if words := rest[:end] + rest[end + 1 :]:
            # argparse takes a list only up to the next flag, as in `check a.md --fix b.md`.
            lists = [a.dest for a in self._actions if not a.option_strings and a.nargs in ("*", "+")]
            if not lists:
                self.error(f"unexpected argument `{words[0]}`")
            setattr(namespace, lists[-1], [*getattr(namespace, lists[-1]), *words])
        return namespace, []

    def _check_value(self, action: argparse.Action, value: Any) -> None:
        if action.choices is None or value in action.choices:
            return
        if action.metavar == "COMMAND":
            guess = _nearest(value, action.choices)
            is_path = os.path.exists(value) and (not guess or not value.isalpha())
            self._refuse(f"unknown command `{value}`", f"engramlint check {value}" if is_path else guess)
        name = action.option_strings[0] if action.option_strings else "the action"
        self.error(f"{name} is `{value}`, and must be one of {', '.join(action.choices)}")

    def _refuse(self, message: str, guess: str | None) -> NoReturn:
        if guess:
            raise EngramlintError(f"{message}; did you mean `{guess}`?")
        self.error(message)


def _nearest(word: str, choices: Iterable[str]) -> str | None:
    import difflib

    word = word.lstrip("-").lower()[:100]
    # With another first letter it is another word, as `lint` is no slip for `init`.
    by_name = {name: choice for choice in choices if (name := choice.lstrip("-"))[:1] == word[:1]}
    close = difflib.get_close_matches(word, by_name, n=1)
    return by_name[close[0]] if close else None


def add_command(
    commands: "argparse._SubParsersAction[Any]", name: str, summary: str
) -> argparse.ArgumentParser:
    """The summary is its line in the list, and heads its own help."""
    description = f"{summary[0].upper()}{summary[1:]}."
    parser: argparse.ArgumentParser = commands.add_parser(name, help=summary, description=description)
    return parser
