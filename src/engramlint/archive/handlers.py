"""python-frontmatter's handlers, mended: they keep positions and raw scalars, and never fail silently."""

import json
import re
from typing import Any, NamedTuple

import yaml
from frontmatter.default_handlers import BaseHandler, JSONHandler, YAMLHandler

from engramlint.archive.limits import MAX_NESTING, Unreadable, too_deep
from engramlint.archive.values import Position, Repeat, TreeBuilder, Value, syntax_error
from engramlint.regex import lazy

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
# YAML 1.1 breaks lines at these, which would shift every later position.
_FALSE_BREAKS = lazy("[\x85\u2028\u2029]")
_TOML_KEY = lazy(r"""[ \t]*(?P<table>\[+)?["']?(?P<key>[\w -]*?\w)["']?[ \t]*(?:=[ \t]*|[.\]])""")
_TOML_DEEP_KEY = lazy(
    rf"""(?: \. [ \t]*+ (?: [\w-]++ | "(?:[^"\\\n]|\\.)*+" | '[^'\n]*+' ) [ \t]*+ ){{{MAX_NESTING}}}""",
    re.VERBOSE,
)
_TOML_SCALAR = lazy(r""""(?:[^"\\]|\\.)*+"|'[^']*'|[^#]*[^#\s]""")


class Loaded(NamedTuple):
    root: Value
    repeats: list[Repeat]


class LocatingHandler(BaseHandler):
    format_name: str
    closer: re.Pattern[str]

    def load_values(self, block: str, first_line: int) -> Loaded:
        """The values between the fences; `first_line` is the line after the opening one."""
        raise NotImplementedError


class YamlHandler(LocatingHandler, YAMLHandler):
    format_name = "yaml"
    FM_BOUNDARY = re.compile(r"-{3,}[ \t]*$")
    closer = re.compile(r"^(?:-{3,}|\.\.\.)[ \t]*$", re.MULTILINE)

    def load_values(self, block: str, first_line: int) -> Loaded:
        try:
            return _load_yaml(block, first_line)
        except Unreadable:
            if "\t" not in block:
                raise
        # YAML forbids indenting with tabs, but editors insert them.
        return _load_yaml(block.replace("\t", " "), first_line)


class StrictYamlHandler(YamlHandler):
    FM_BOUNDARY = re.compile(r"---$")
    closer = re.compile(r"^---$", re.MULTILINE)

    def load_values(self, block: str, first_line: int) -> Loaded:
        return _load_yaml(block, first_line)


class JsonHandler(LocatingHandler, JSONHandler):
    format_name = "json"
    FM_BOUNDARY = re.compile(r"\{[ \t]*$")
    closer = re.compile(r"^\}[ \t]*$", re.MULTILINE)

    def load_values(self, block: str, first_line: int) -> Loaded:
        document = "{\n" + block.replace("\t", " ") + "}"
        # JSON is YAML, whose parser has positions, but rejects the escaped halves of an emoji.
        loaded = _load_yaml(re.sub(r"\\u[dD][89a-fA-F]..", r"\\ufffd", document), first_line - 1)
        try:
            self.load(document, parse_int=str)
        except json.JSONDecodeError as error:
            raise Unreadable(
                f"invalid JSON: {error.msg}", first_line + error.lineno - 2, error.colno
            ) from None
        return loaded


class TomlHandler(LocatingHandler):
    format_name = "toml"
    FM_BOUNDARY = re.compile(r"\+{3,}[ \t]*$")
    START_DELIMITER = END_DELIMITER = "+++"
    closer = re.compile(r"^\+{3,}[ \t]*$", re.MULTILINE)

    def load(self, fm: str) -> dict[str, Any]:
        import tomllib

        return tomllib.loads(fm, parse_float=str)

    def load_values(self, block: str, first_line: int) -> Loaded:
        # tomllib needs quadratic time for the parts of a dotted key.
        if dotted := _TOML_DEEP_KEY.search(block):
            raise too_deep("values", first_line + block.count("\n", 0, dotted.start()))
        try:
            table = self.load(block)
        except RecursionError:
            raise too_deep("values", first_line) from None
        except ValueError as error:
            cause, _, place = str(error).rpartition(" (at ") if " (at " in str(error) else (error, "", "")
            line, column = map(int, re.findall(r"\d+", place) or (1, 1))
            raise Unreadable(f"invalid TOML: {cause}", first_line + line - 1, column) from None
        places = _toml_places(block, first_line)
        top = (first_line, 1)
        entries = {key: _toml_value(data, *places.get(key, (top, top, top))) for key, data in table.items()}
        return Loaded(Value(entries, *top, top, (first_line + block.count("\n"), 1)), [])


def _load_yaml(block: str, first_line: int) -> Loaded:
    block = _FALSE_BREAKS.sub(" ", block)
    builder = TreeBuilder(yaml.parse(block, _LOADER), first_line)
    try:
        return Loaded(builder.build(), builder.repeats)
    except yaml.reader.ReaderError:
        bad = yaml.reader.Reader.NON_PRINTABLE.search(block)
        line = first_line + block.count("\n", 0, bad.start() if bad else 0)
        raise Unreadable("invalid YAML: it holds a control character", line) from None
    except yaml.YAMLError as error:
        raise syntax_error(error, first_line) from None


def _toml_places(block: str, first_line: int) -> dict[str, tuple[Position, Position, Position]]:
    """Where each top-level key and its value stand; tomllib does not say."""
    places: dict[str, tuple[Position, Position, Position]] = {}
    in_table = False
    for number, line in enumerate(block.split("\n"), first_line):
        match = _TOML_KEY.match(line[:200])
        if match and (match["table"] or not in_table):
            in_table = in_table or bool(match["table"])
            scalar = _TOML_SCALAR.match(line, match.end())
            end = scalar.end() if scalar else len(line)
            key_place = (number, match.start("key") + 1)
            places.setdefault(match["key"], (key_place, (number, match.end() + 1), (number, end + 1)))
    return places


def _toml_value(data: Any, key: Position, start: Position, end: Position, depth: int = 1) -> Value:
    if depth > MAX_NESTING:
        raise too_deep("values", *key)
    converted: str | tuple[Value, ...] | dict[str, Value]
    if isinstance(data, dict):
        converted = {name: _toml_value(item, key, start, end, depth + 1) for name, item in data.items()}
    elif isinstance(data, list):
        converted = tuple(_toml_value(item, key, start, end, depth + 1) for item in data)
    elif isinstance(data, bool):
        converted = str(data).lower()
    elif isinstance(data, int) and data.bit_length() > 64:
        raise Unreadable("invalid TOML: a number has more than 64 bits", *start)
    else:
        converted = data.isoformat() if hasattr(data, "isoformat") else str(data)
    return Value(converted, *key, start, end, '"' if isinstance(data, str) else "")


STRICT: tuple[LocatingHandler, ...] = (StrictYamlHandler(),)
LENIENT: tuple[LocatingHandler, ...] = (YamlHandler(), TomlHandler(), JsonHandler())
