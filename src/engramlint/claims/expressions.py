"""Constraint expressions, run by simpleeval.

Nothing in them loops or grows faster than their own length: there are no powers, shifts, attributes,
subscripts, comprehensions or formatting, and arithmetic takes only numbers and dates.
"""

import ast
import operator
import warnings
from collections.abc import Callable, Collection, Mapping
from datetime import date
from fractions import Fraction
from typing import Any

from engramlint.archive.text import fold
from engramlint.engine.plugins import installed
from engramlint.errors import did_you_mean

MAX_LENGTH = 500
_MAX_MAGNITUDE = 1e100
_MAX_DIGITS = 100
_CONSTANTS = {"true": True, "false": False}


class ExpressionError(Exception):
    pass


def _kind(value: object) -> str:
    kinds = ((bool, "yes or no"), (str, "text"), (date, "a date"), (tuple, "a version"), (list, "a list"))
    return next((name for kind, name in kinds if isinstance(value, kind)), "a number")


def _arithmetic(apply: Callable[..., Any]) -> Callable[..., Any]:
    def on_numbers(*operands: Any) -> Any:
        if apply is operator.sub and all(isinstance(operand, date) for operand in operands):
            return Fraction(apply(*operands).days)
        for operand in operands:
            if not isinstance(operand, int | float | Fraction):
                raise TypeError(f"cannot calculate with {_kind(operand)}")
        return apply(*operands)

    return on_numbers


def _comparable(value: Any) -> Any:
    return fold(value) if isinstance(value, str) else value


def _comparison(apply: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    def compare(left: Any, right: Any) -> Any:
        try:
            return apply(_comparable(left), _comparable(right))
        except TypeError:
            raise TypeError(f"cannot compare {_kind(left)} with {_kind(right)}") from None

    return compare


def _is_in(item: Any, whole: Any) -> bool:
    return item in (list(map(_comparable, whole)) if isinstance(whole, list) else whole)


def _round(number: Any, digits: Any = 0) -> Any:
    return round(number, max(-_MAX_DIGITS, min(_MAX_DIGITS, int(digits))))


_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: _arithmetic(operator.add),
    ast.Sub: _arithmetic(operator.sub),
    ast.Mult: _arithmetic(operator.mul),
    ast.Div: _arithmetic(operator.truediv),
    ast.FloorDiv: _arithmetic(operator.floordiv),
    ast.Mod: _arithmetic(operator.mod),
    ast.USub: _arithmetic(operator.neg),
    ast.UAdd: _arithmetic(operator.pos),
    ast.Not: operator.not_,
    ast.Eq: _comparison(operator.eq),
    ast.NotEq: _comparison(operator.ne),
    ast.Lt: _comparison(operator.lt),
    ast.LtE: _comparison(operator.le),
    ast.Gt: _comparison(operator.gt),
    ast.GtE: _comparison(operator.ge),
    ast.In: _comparison(_is_in),
    ast.NotIn: _comparison(lambda item, whole: not _is_in(item, whole)),
}
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "abs": _arithmetic(abs),
    "round": _arithmetic(_round),
    "int": _arithmetic(int),
    "float": _arithmetic(Fraction),
    "min": min,
    "max": max,
    "len": len,
}
_LISTS = (ast.List, ast.Tuple, ast.Set)
_ALLOWED = (
    *(ast.BoolOp, ast.And, ast.Or, ast.BinOp, ast.UnaryOp, ast.Compare, ast.IfExp),
    *(ast.Call, ast.Name, ast.Load, ast.Constant),
    *_LISTS,
    *_OPERATORS,
)
_REFUSED = {
    ast.Pow: "a power",
    ast.Attribute: "an attribute (name each key under `keys`)",
    ast.Subscript: "an index",
    ast.JoinedStr: "formatting",
    ast.keyword: "a keyword argument",
}


def _functions() -> dict[str, Callable[..., Any]]:
    functions = dict(_FUNCTIONS)
    for predicates in installed().manager.hook.engramlint_predicates():
        functions |= predicates
    return functions


class Expression:
    """Raises `ExpressionError` for text that is not an expression over these variables."""

    def __init__(self, text: str, variables: Collection[str]) -> None:
        self.text = " ".join(text.split())
        if len(self.text) > MAX_LENGTH:
            raise ExpressionError(f"`holds` is over the limit of {MAX_LENGTH} characters")
        try:
            with warnings.catch_warnings(action="ignore"):
                self._tree = ast.parse(self.text, mode="eval").body
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            raise ExpressionError(f"`holds` is not an expression: {getattr(error, 'msg', error)}") from None
        self._functions = _functions()
        called = {node.func for node in ast.walk(self._tree) if isinstance(node, ast.Call)}
        for node in ast.walk(self._tree):
            _validate(node, self._functions if node in called else [*variables, *_CONSTANTS], node in called)

    def evaluate(self, values: Mapping[str, Any], read: Callable[[str], Any]) -> bool:
        """`read` gives quoted text the meaning that it has as a claim's value. Raises anything."""
        import simpleeval  # type: ignore[import-untyped, unused-ignore]

        evaluator = simpleeval.SimpleEval(_OPERATORS, self._functions, {**_CONSTANTS, **values})

        def literal(node: ast.Constant) -> Any:
            return read(node.value) if isinstance(node.value, str) else _exact(node.value)

        def items(node: ast.List) -> list[Any]:
            return [evaluator.eval(self.text, item) for item in node.elts]

        evaluator.nodes |= {ast.Constant: literal, **dict.fromkeys(_LISTS, items)}
        return bool(evaluator.eval(self.text, self._tree))


def _exact(number: object) -> Fraction | bool:
    """As a fraction, so that 0.1 + 0.2 == 0.3."""
    return number if isinstance(number, bool) else Fraction(str(number))


def _validate(node: ast.AST, names: Collection[str], is_called: bool) -> None:
    if not isinstance(node, _ALLOWED) or (is_called and not isinstance(node, ast.Name)):
        what = _REFUSED.get(type(node)) or f"`{ast.unparse(node)[:60] or type(node).__name__}`"
        raise ExpressionError(f"`holds` cannot use {what}")
    if isinstance(node, ast.Name) and node.id not in names:
        kind = "a function of engramlint's or a plugin's" if is_called else "one of its `keys`"
        raise ExpressionError(f"`{node.id}` is not {kind}{did_you_mean(node.id, names)}")
    if isinstance(node, ast.Constant) and not isinstance(node.value, str):
        if not isinstance(node.value, int | float):
            raise ExpressionError(f"`holds` cannot use `{ast.unparse(node)[:60]}`")
        if node.value > _MAX_MAGNITUDE:
            raise ExpressionError(f"`holds` cannot use a number over {_MAX_MAGNITUDE:g}")
