"""The `claims` section of the settings."""

import keyword
from dataclasses import dataclass, field
from typing import NamedTuple

from engramlint.archive.layout import CONFIG_NAME
from engramlint.archive.supersession import key_form
from engramlint.claims.expressions import Expression, ExpressionError
from engramlint.claims.model import Malformed, split_key
from engramlint.engine.schema import ConfigError, Node
from engramlint.engine.settings import Settings

EVERY_SUBJECT = "*"
_SECTION_KEYS = ("single_valued", "aliases", "constraints", "sources")
_CONSTRAINT_KEYS = ("name", "keys", "holds", "description")


class Constraint(NamedTuple):
    name: str
    keys: dict[str, tuple[str, str]]
    """A subject and a relation for each variable."""
    holds: Expression
    description: str
    line: int
    """In the repository's settings; 0 in the user's own."""


@dataclass
class ClaimsConfig:
    single_valued: dict[str, str] = field(default_factory=dict)
    """Each relation as declared, by the form in which it is compared."""
    aliases: dict[str, tuple[str, ...]] = field(default_factory=dict)
    constraints: dict[str, Constraint] = field(default_factory=dict)
    sources: tuple[str, ...] = ("human", "tool", "document")
    malformed: list[Malformed] = field(default_factory=list)

    @property
    def relations(self) -> dict[str, str]:
        """Every relation that the settings name."""
        constrained = (relation for each in self.constraints.values() for _, relation in each.keys.values())
        return {key_form(relation): relation for relation in constrained} | self.single_valued


def read_config(settings: Settings) -> ClaimsConfig:
    """Raises `ConfigError`, but not for a constraint of the repository's: that goes into `malformed`."""
    config = ClaimsConfig()
    for section in settings.section("claims"):
        entries = section.mapping(_SECTION_KEYS)
        if node := entries.get("single_valued"):
            config.single_valued |= {key_form(name): name for name in _words(node)}
        if node := entries.get("aliases"):
            config.aliases |= {name: others.texts() for name, others in node.mapping().items()}
        if node := entries.get("sources"):
            config.sources = _words(node)
        for item in entries["constraints"].items() if "constraints" in entries else ():
            _add_constraint(config, item)
    return config


def _words(node: Node) -> tuple[str, ...]:
    return tuple(word.strip() for text in node.texts() for word in text.split(",") if word.strip())


def _add_constraint(config: ClaimsConfig, item: Node) -> None:
    in_repository = item.origin.endswith(CONFIG_NAME)
    try:
        constraint = _constraint(item, item.value.line if in_repository else 0)
        earlier = config.constraints.get(constraint.name)
        if earlier and in_repository:
            raise item.error(f"the name `{constraint.name}` is taken on line {earlier.line}")
        config.constraints[constraint.name] = constraint
    except ConfigError as error:
        if not in_repository:
            raise
        line, column, cause = str(error).removeprefix(f"{item.origin}:").split(":", 2)
        config.malformed.append(Malformed(cause.strip(), int(line), int(column)))


def _constraint(item: Node, line: int) -> Constraint:
    for name, node in item.mapping().items():
        if name not in _CONSTRAINT_KEYS and node.value.data is None:
            raise node.error(f"`{name[:60]}` stands alone; quote a value that contains a comma")
    entries = item.mapping(_CONSTRAINT_KEYS)
    for required in ("name", "keys", "holds"):
        if required not in entries or not entries[required].value.data:
            raise item.error(f"it has no `{required}`")
    keys = {}
    for variable, node in entries["keys"].mapping().items():
        if not variable.isidentifier() or keyword.iskeyword(variable):
            raise node.error(f"`{variable[:60]}` cannot be the name of a variable")
        if not (key := split_key(node.text())):
            raise node.error(f"`{node.text()[:60]}` is not a key of the form Subject.relation")
        keys[variable] = key
    try:
        holds = Expression(entries["holds"].text(), keys)
    except ExpressionError as error:
        raise entries["holds"].error(str(error)) from None
    return Constraint(entries["name"].text(), keys, holds, item.value.text_of("description"), line)
