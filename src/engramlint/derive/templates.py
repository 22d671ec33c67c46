"""Prompt templates: the part of Jinja that can only choose, repeat and print, run in its sandbox."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from typing import Any

from jinja2 import StrictUndefined, TemplateError, TemplateSyntaxError, Undefined, meta, nodes
from jinja2.sandbox import ImmutableSandboxedEnvironment

from engramlint.derive.items import Item
from engramlint.engine.schema import ConfigError, Node
from engramlint.errors import did_you_mean
from engramlint.llm.prompts import delimited, delimited_rows

MAX_CHARACTERS = 2_000_000
MAX_TURNS = 200_000
# The sandbox keeps a template from Python's objects, but not from filling the memory: `"a" * 10**10`.
_SYNTAX = (
    *(nodes.Output, nodes.TemplateData, nodes.Name, nodes.Getattr, nodes.Getitem, nodes.Const, nodes.For),
    *(nodes.If, nodes.CondExpr, nodes.Compare, nodes.Operand, nodes.And, nodes.Or, nodes.Not, nodes.Test),
    nodes.Filter,
)
_FILTERS = ("length", "first", "last", "default")
_TESTS = ("defined", "undefined", "none")
_LOOP = ("index", "index0", "first", "last", "length")


class Plain(str):
    """Text of our own, which needs no delimiters."""


class _Text(str):
    item: Item


class Row(dict[str, Any]):
    """An item in a template. Printing it, or its text, is what shows it to the model."""

    def __init__(self, item: Item, label: str) -> None:
        text = _Text(item.text)
        text.item = item
        super().__init__(item.shown(label), id=Plain(label), text=text)


class _Sandbox(ImmutableSandboxedEnvironment):
    def getattr(self, obj: Any, attribute: str) -> Any:
        """Keys only, so that `row.items` is never a method."""
        if isinstance(obj, Row):
            # Not every engram has dates, and a misspelt key was refused already.
            return obj.get(attribute, Undefined())
        if isinstance(obj, dict | list | str):
            return (
                obj[attribute]
                if isinstance(obj, dict) and attribute in obj
                else self.undefined(name=attribute)
            )
        return super().getattr(obj, attribute)

    def getitem(self, obj: Any, argument: Any) -> Any:
        return self.getattr(obj, argument) if isinstance(argument, str) else super().getitem(obj, argument)


class Template:
    def __init__(self, node: Node, variables: Collection[str], attributes: Collection[str]) -> None:
        """Raises `ConfigError`."""
        self._node = node
        self._show: Callable[[Item], object] = id
        self._turns = 0
        sandbox = _Sandbox(
            undefined=StrictUndefined, finalize=self._print, trim_blocks=True, lstrip_blocks=True
        )
        sandbox.globals.clear()
        sandbox.filters["counted"] = self._counted
        try:
            tree = sandbox.parse(node.text())
            self._check(tree, {*attributes, *_LOOP})
            self.variables = meta.find_undeclared_variables(tree)
            for name in tree.find_all(nodes.Name):
                if name.name in self.variables and name.name not in variables:
                    raise self._unknown("variable", name.name, variables, name.lineno)
            for loop in list(tree.find_all(nodes.For)):
                loop.iter = nodes.Filter(loop.iter, "counted", [], [], None, None, lineno=loop.lineno)
            tree.set_environment(sandbox)
            self._template = sandbox.from_string(tree)
        except TemplateSyntaxError as error:
            raise self._error(f"the prompt is no template: {error.message}", error.lineno) from None
        except (RecursionError, SyntaxError):
            raise self._error("the prompt is nested too deeply") from None

    def _check(self, tree: nodes.Template, attributes: Collection[str]) -> None:
        for part in tree.find_all(nodes.Node):
            if not isinstance(part, _SYNTAX) or getattr(part, "recursive", False):
                kind = type(part).__name__
                raise self._error(
                    f"a prompt has only `if`, `for` and `{{{{ }}}}`, and no {kind}", part.lineno
                )
            if isinstance(part, nodes.Filter) and part.name not in _FILTERS:
                raise self._unknown("filter", part.name, _FILTERS, part.lineno)
            if isinstance(part, nodes.Test) and part.name not in _TESTS:
                raise self._unknown("test", part.name, _TESTS, part.lineno)
            if isinstance(part, nodes.Getattr) and part.attr not in attributes:
                raise self._unknown("key", part.attr, attributes, part.lineno)

    def _unknown(self, kind: str, name: str, known: Iterable[str], line: int) -> ConfigError:
        return self._error(f"the prompt has no {kind} `{name[:60]}`{did_you_mean(name, sorted(known))}", line)

    def _error(self, message: str, line: int | None = 1) -> ConfigError:
        value = self._node.value
        if value.style == "|":
            text = str(value.data)
            skipped = text[: len(text) - len(text.lstrip())].count("\n")
            value = value._replace(line=value.start[0] + skipped + (line or 1))
        return self._node._replace(value=value).error(message)

    def render(self, variables: Mapping[str, Any], show: Callable[[Item], object]) -> str:
        """`show` is told of each item whose text is printed."""
        self._show, self._turns = show, 0
        pieces, size = [], 0
        try:
            for piece in self._template.generate(variables):
                pieces.append(piece)
                if (size := size + len(piece)) > MAX_CHARACTERS:
                    raise self._error(f"the prompt passes the limit of {MAX_CHARACTERS:,} characters")
        except (TemplateError, TypeError, ValueError) as error:
            raise self._error(f"the prompt cannot be filled in: {error}") from None
        return "".join(pieces).strip()

    def _counted(self, values: Iterable[Any]) -> Iterator[Any]:
        for value in values:
            self._turns += 1
            if self._turns > MAX_TURNS:
                raise self._error(f"the prompt's loops pass the limit of {MAX_TURNS:,} turns")
            yield value

    def _print(self, value: Any) -> str:
        if isinstance(value, Plain | int | float | Undefined):
            return str(value)
        self._note_shown(value)
        return delimited_rows(value) if isinstance(value, list) else delimited(value)

    def _note_shown(self, value: Any) -> None:
        if isinstance(value, _Text):
            self._show(value.item)
        for part in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
            self._note_shown(part)
