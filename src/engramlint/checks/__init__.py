"""The structural rules. They use only what any plugin can: the public API."""

from engramlint import Rule, hookimpl
from engramlint.checks import files, links, supersession, temporal


@hookimpl
def engramlint_rules() -> list[type[Rule]]:
    return [*files.RULES, *links.RULES, *supersession.RULES, *temporal.RULES]
