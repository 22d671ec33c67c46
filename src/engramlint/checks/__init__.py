"""The structural rules. They use only what any plugin can: the public API."""

from engramlint import Rule, hookimpl
from engramlint.checks import (
    acknowledgments,
    attachments,
    files,
    housekeeping,
    links,
    names,
    redundancy,
    relations,
    supersession,
    targets,
    temporal,
)


@hookimpl
def engramlint_rules() -> list[type[Rule]]:
    families = (
        acknowledgments,
        attachments,
        files,
        housekeeping,
        links,
        names,
        redundancy,
        relations,
        supersession,
        targets,
        temporal,
    )
    return [rule for family in families for rule in family.RULES]
