"""A domain's `.crystalline.yaml`: token budgets, and the severities of verify rules."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Literal

from engramlint import Context, Domain, Finding, Rule, Unreadable, Value

_NAME = ".crystalline.yaml"
_SEVERITIES: dict[str, Literal["error", "warning", "notice"]] = {
    "error": "error",
    "e": "error",
    "warning": "warning",
    "warn": "warning",
    "w": "warning",
    "info": "notice",
    "i": "notice",
}


def verify_settings(context: Context) -> dict[Domain, Mapping[str, Value]]:
    """The `verify` section of each domain that has one."""
    settings: dict[Domain, Mapping[str, Value]] = {}
    for domain in context.archive.domains:
        path = config_path(domain)
        if not (domain.profile.strict and context.archive.exists(path)):
            continue
        try:
            section = context.archive.read_yaml(path).mapping.get("verify")
        except Unreadable as error:
            context.note(f"{path}:{error.line}: {error.message}; the defaults apply")
        else:
            settings[domain] = section.mapping if section else {}
    return settings


def config_path(domain: Domain) -> str:
    return domain.folder + _NAME


class VerifyRule(Rule):
    """A rule of Crystalline's static check: it cannot be acknowledged, but a domain may turn it down."""

    acknowledgeable = False

    def faults(self, context: Context) -> Iterator[Finding]:
        raise NotImplementedError

    def check(self, context: Context) -> Iterator[Finding]:
        words = {} if context.choice.selected else self._configured(context)
        for finding in self.faults(context):
            engram = context.archive.engram(finding.path)
            word = words.get(engram.domain) if engram else None
            if word != "off":
                yield replace(finding, severity=_SEVERITIES[word]) if word else finding

    def _configured(self, context: Context) -> dict[Domain, str]:
        words = {}
        for domain, settings in context.shared(verify_settings).items():
            value = settings["rules"].mapping.get(self.code) if "rules" in settings else None
            if value is None:
                continue
            word = value.text.lower()
            if word == "off" or word in _SEVERITIES:
                words[domain] = word
            else:
                place = f"{config_path(domain)}:{value.line}"
                context.note(f"{place}: {self.code} needs off, error, warning or info; its default applies")
        return words
