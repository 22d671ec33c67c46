"""The structural rules. They use only what any plugin can: the public API."""

from engramlint import Rule, hookimpl
from engramlint.checks import files, links, relations, supersession, temporal


@hookimpl
def engramlint_rules() -> list[type[Rule]]:
    families = (files, links, relations, supersession, temporal)
    return [rule for family in families for rule in family.RULES]
