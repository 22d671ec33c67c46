"""Settings and definition files: YAML 1.2 with positions, as people save it."""

import re

from engramlint.archive.limits import MAX_NESTING, MAX_SETTINGS_CHARACTERS, Unreadable, too_deep, too_many
from engramlint.archive.text import decode, plain_spaces, unify_line_ends
from engramlint.archive.values import TreeBuilder, Value, syntax_error
from engramlint.regex import lazy

_BRACKET = lazy(r"[\[\]{}]")
_INDENT = lazy(r"^[ \t]+", re.MULTILINE)
_TAB_AFTER_INDICATOR = lazy(r"(?<=[:,-])\t+|(?<!\t)\t++(?=#|$)", re.MULTILINE)


def read_yaml(content: bytes) -> Value:
    """Raises `Unreadable`, also for a repeated key."""
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    text = plain_spaces(unify_line_ends(decode(content).text))
    if len(text) > MAX_SETTINGS_CHARACTERS:
        raise too_many(MAX_SETTINGS_CHARACTERS, "characters")
    _refuse_deep_brackets(text)
    try:
        builder = TreeBuilder(YAML(typ="safe", pure=True).parse(text), 1)
        root = builder.build()
    except YAMLError as error:
        spaced = _INDENT.sub(lambda match: match[0].expandtabs(2), text)
        spaced = _TAB_AFTER_INDICATOR.sub(lambda match: " " * len(match[0]), spaced)
        if spaced != text:
            return read_yaml(spaced.encode())
        raise syntax_error(error, 1) from None
    for key, first, again, _ in builder.repeats:
        raise Unreadable(f"`{key}` is already set on line {first.line}", again.line, again.column)
    return root


def _refuse_deep_brackets(text: str) -> None:
    """ruamel.yaml scans far ahead, in quadratic time, before the first event shows the depth."""
    depth = 0
    for bracket in _BRACKET.finditer(text):
        depth = depth + 1 if bracket[0] in "[{" else max(depth - 1, 0)
        if depth > 2 * MAX_NESTING:
            raise too_deep("values", text.count("\n", 0, bracket.start()) + 1)
