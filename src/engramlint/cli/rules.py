"""`engramlint rules`."""

import argparse

from engramlint.archive.profiles import PROFILES
from engramlint.cli import COULD_NOT_RUN, arguments
from engramlint.engine.plugins import installed
from engramlint.report.json_format import dumps
from engramlint.terminal import say


def configure(parser: argparse.ArgumentParser) -> None:
    arguments.add_data_format(parser)


def run(args: argparse.Namespace) -> int:
    registry = installed()
    rules = registry.rules.values()
    profiles = {
        rule: [name for name, profile in PROFILES.items() if rule.code not in profile.rules_off]
        for rule in rules
    }
    if args.format == "json":
        names = ("code", "name", "summary", "severity", "priority", "mechanical", "options")
        rows = [
            {**{name: getattr(rule, name) for name in names}, "profiles": profiles[rule]} for rule in rules
        ]
        print(dumps({"version": 1, "rules": rows}))
    else:
        width = max((len(rule.name) for rule in rules), default=0)
        for rule in rules:
            only = f" [{', '.join(profiles[rule]) or 'off'}]" if len(profiles[rule]) < len(PROFILES) else ""
            print(f"{rule.code}  {rule.name:<{width}}  {rule.severity:<7}  {rule.summary}{only}")
    for failure in registry.failures:
        say(f"error: {failure}")
    return COULD_NOT_RUN if registry.failures else 0
