"""An engramlint plugin with one rule."""

from collections.abc import Iterator
from typing import ClassVar

from engramlint import Context, Finding, Rule, hookimpl


class MissingOwner(Rule):
    code = "OWN001"
    name = "missing-owner"
    summary = "A decision in force names no owner"
    options: ClassVar = {"key": "owner", "types": ("decision",)}

    def check(self, context: Context) -> Iterator[Finding]:
        key = context.options["key"]
        for engram in context.engrams:
            if engram.type in context.options["types"] and engram.is_in_force(context.today):
                owner = engram.frontmatter.values.get(key)
                if not (owner and owner.data):
                    hint = f"add `{key}: NAME` to the frontmatter"
                    yield self.finding(engram, f"`{key}` is not set", at=owner, hint=hint, evidence=key)


@hookimpl
def engramlint_rules() -> list[type[Rule]]:
    return [MissingOwner]
