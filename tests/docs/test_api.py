"""docs/api.md is a promise. Add to it and to frozen/interface.json; to take from them breaks users."""

import argparse
import inspect
import json
import re
from operator import attrgetter
from pathlib import Path

import pytest
import yaml
from pages import block, rows
from support import PROJECT

import engramlint
import engramlint.testing
from engramlint.cli.commands import COMMANDS, make_parser
from engramlint.engine.plugins import installed
from engramlint.engine.settings import KEYS

FROZEN = Path(__file__).parent / "frozen"
PAGE = "docs/api.md"
FUNCTIONS = [name for row in rows(PAGE, "Function") for name in row[0]]
CLASSES = {name: members for names, members in rows(PAGE, "Class") for name in names}


def signature(name, function):
    parameters = inspect.signature(function).parameters.values()
    bare = [each.replace(annotation=each.empty) for each in parameters if each.name != "self"]
    return f"{name}{inspect.Signature(bare)}"


def has_member(kind, name):
    if hasattr(kind, name) or name in inspect.get_annotations(kind):
        return True
    return bool(re.search(rf"self\.{name}\b[^=\n]* = ", inspect.getsource(kind.__init__)))


def flags(parser, path):
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for name, command in action.choices.items():
                yield from flags(command, f"{path} {name}")
        elif action.help != argparse.SUPPRESS:
            for name in action.option_strings or [""]:
                for choice in action.choices or [""]:
                    yield path, f"{name}={choice}".strip("=")


def interface():
    found = {
        "rules": [f"{rule.code}:{rule.name}" for rule in installed().rules.values()],
        "settings": list(KEYS),
        "hooks": [hook["id"] for hook in yaml.safe_load((PROJECT / ".pre-commit-hooks.yaml").read_bytes())],
        "action": list(yaml.safe_load((PROJECT / "action.yml").read_bytes())["inputs"]),
    }
    for command, flag in flags(make_parser(COMMANDS), "engramlint"):
        found.setdefault(command, []).append(flag)
    return found


def test_the_page_lists_what_the_package_exports():
    listed = {name.partition("(")[0] for name in FUNCTIONS if not name.startswith("testing.")}
    assert listed | set(CLASSES) == set(engramlint.__all__)


@pytest.mark.parametrize("promised", [name for name in FUNCTIONS if "(" in name])
def test_functions(promised):
    name = promised.partition("(")[0]
    assert signature(name, attrgetter(name)(engramlint)) == promised


@pytest.mark.parametrize("class_name", CLASSES)
def test_classes(class_name):
    kind = getattr(engramlint, class_name)
    assert isinstance(kind, type)
    for promised in CLASSES[class_name]:
        name, is_method, _ = promised.partition("(")
        assert signature(name, getattr(kind, name)) == promised if is_method else has_member(kind, name), name


def test_errors():
    assert issubclass(engramlint.Disputed, engramlint.NoValue)
    assert issubclass(engramlint.NoValue, engramlint.EngramlintError)


@pytest.mark.parametrize("promised", [row[0][0] for row in rows(PAGE, "Hook")])
def test_hooks(promised):
    name = promised.partition("(")[0]
    assert signature(name, getattr(installed().manager.hook, name).spec.function) == promised


def test_no_command_flag_rule_or_setting_is_gone():
    now, frozen = interface(), json.loads((FROZEN / "interface.json").read_bytes())
    assert [
        (part, name) for part in frozen for name in frozen[part].split() if name not in now.get(part, ())
    ] == []


@pytest.mark.parametrize(("command", "keys"), [(row[0][0], row[1]) for row in rows(PAGE, "Command")])
def test_json_documents(vault, command, keys):
    vault.copy(FROZEN / "v1/archive").commit()
    document = vault.run(*command.replace("FILE", "gas.md").split(), "--format", "json").json
    assert (document["version"], set(keys) - set(document)) == (1, set())


def test_a_finding_has_the_fields_that_are_shown(vault):
    shown = json.loads(block("docs/output.md", '"findings"'))
    real = vault.write({"deploy.md": "See [[Rollback]].\n"}).report()
    for part in (lambda report: report["findings"][0], lambda report: report["summary"]):
        assert {(key, type(value)) for key, value in part(shown).items()} <= {
            (key, type(value)) for key, value in part(real).items()
        }
