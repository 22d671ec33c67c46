"""Which rules run, how severe they are, and with which options."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, cast

from engramlint.archive.profiles import Profile
from engramlint.engine.findings import SEVERITIES, Severity
from engramlint.engine.rule import Rule
from engramlint.engine.schema import Node
from engramlint.engine.settings import Settings
from engramlint.errors import EngramlintError, did_you_mean

Rules = Mapping[str, type[Rule]]
_SWITCHES = {"on": True, "true": True, "off": False, "false": False}


@dataclass(frozen=True)
class Choice:
    rule: type[Rule]
    severity: Severity | None = None
    """What the user set, which beats a finding's own."""
    enabled: bool | None = None
    """None leaves it to each engram's profile."""
    selected: bool = False
    """Whether `--select` covers it."""
    options: Mapping[str, Any] = field(default_factory=dict)

    def applies(self, profile: Profile) -> bool:
        return self.rule.code not in profile.rules_off if self.enabled is None else self.enabled


def matching(selector: str, rules: Rules) -> list[str]:
    """The codes that a code, a prefix of one, a name or `ALL` stands for."""
    wanted = selector.strip().upper()
    codes = [
        code
        for code, rule in rules.items()
        if wanted in ("ALL", rule.name.upper()) or code.startswith(wanted)
    ]
    if not codes or not wanted:
        known = [*rules, *(rule.name for rule in rules.values())]
        raise EngramlintError(f"no rule is called `{selector[:60]}`{did_you_mean(selector, known)}")
    return codes


def choose(
    rules: Rules, settings: Settings, select: Iterable[str] = (), ignore: Iterable[str] = ()
) -> list[Choice]:
    """Every rule, in the order in which they run."""
    choices = {code: Choice(rule, options=dict(rule.options)) for code, rule in rules.items()}
    for section in settings.section("rules"):
        # A whole code beats a prefix, wherever it stands.
        for selector, node in sorted(section.mapping().items(), key=lambda entry: len(entry[0])):
            try:
                codes = matching(selector, rules)
            except EngramlintError as error:
                raise node.error(str(error)) from None
            choices |= {code: _configured(choices[code], node) for code in codes}
    selected = {code for selector in select for code in matching(selector, rules)}
    ignored = {code for selector in ignore for code in matching(selector, rules)}
    for code, choice in choices.items():
        if code in ignored or selected:
            enabled = code in selected and code not in ignored
            choices[code] = replace(choice, enabled=enabled, selected=enabled)
    return sorted(
        choices.values(),
        key=lambda choice: (
            choice.rule.runs_last,
            choice.rule.runs_after or choice.rule.code,
            bool(choice.rule.runs_after),
        ),
    )


def _configured(choice: Choice, node: Node) -> Choice:
    if not isinstance(node.value.data, dict):
        word = node.choice((*SEVERITIES, *_SWITCHES))
        if word in _SWITCHES:
            return replace(choice, enabled=_SWITCHES[word])
        return replace(choice, enabled=True, severity=cast(Severity, word))
    entries = dict(node.mapping(["severity", *choice.rule.options]))
    choice = (
        _configured(choice, entries.pop("severity"))
        if "severity" in entries
        else replace(choice, enabled=True)
    )
    options = {name: _option(entry, choice.rule.options[name]) for name, entry in entries.items()}
    return replace(choice, options={**choice.options, **options})


def _option(node: Node, default: object) -> object:
    readers: dict[type, Callable[[], object]] = {
        bool: node.boolean,
        int: node.integer,
        float: node.number,
        str: node.text,
        tuple: node.texts,
    }
    return readers[type(default)]()
