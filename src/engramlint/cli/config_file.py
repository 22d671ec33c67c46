"""Changing one key of a settings file. Every other byte stays, which a YAML round trip would not manage."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from engramlint.answers.notation import Notation
from engramlint.archive.limits import Unreadable
from engramlint.archive.text import Positions, decode, unify_line_ends
from engramlint.archive.values import Position, Value
from engramlint.archive.yaml_file import read_yaml
from engramlint.engine.schema import ConfigError

# Settings are read as written, so `off` and `0.9` need no quotes.
_WORD = re.compile(r"(?!(?:null|Null|NULL)\Z)\w[\w./-]*", re.ASCII)
_UP_TO_COLON = re.compile(r"""(?:"[^"]*"|'[^']*'|[^:\n]*)[ \t]*:""")
_DOCUMENT_END = re.compile(r"^\.\.\.(?=\s|\Z)", re.MULTILINE)
_LINE_END = re.compile(r"\r\n|\r|\n")

_Splice = tuple[int, int, str]


def find(root: Value, key: str) -> tuple[list[Value], list[str]]:
    """The values on the way to a dotted key, from the root on, and the names that are not there yet."""
    if key in root.mapping:
        return [root, root.mapping[key]], []
    way, names = [root], key.split(".")
    while names and names[0] in way[-1].mapping:
        way.append(way[-1].mapping[names.pop(0)])
    return way, names


def with_key(content: bytes, origin: str, key: str, data: Any) -> bytes:
    """`data` is text, or lists and dicts of it; None removes the key. Raises `ConfigError`."""
    try:
        file = _File(content)
    except Unreadable as error:
        raise ConfigError(f"{origin}:{error.line}:{error.column}: {error.message}") from None
    way, missing = find(file.root, key)
    if (data is None) if missing else (data is not None and way[-1].plain() == data):
        return content
    with suppress(Unreadable):
        edited = file.spliced(file.removal(way) if data is None else file.change(way, missing, data))
        if _leaves(read_yaml(edited).plain()) == _expected(file.root, key, data):
            return edited
    raise ConfigError(f"{origin}:{way[-1].line}: `{key}` cannot be changed safely; edit the file by hand")


def _leaves(data: Any, key: str = "") -> dict[str, Any]:
    if not isinstance(data, dict):
        return {} if data is None else {key: data}
    inner = (_leaves(item, f"{key}.{name}".lstrip(".")) for name, item in data.items())
    return {name: leaf for leaves in inner for name, leaf in leaves.items()}


def _expected(root: Value, key: str, data: Any) -> dict[str, Any]:
    others = {
        name: leaf for name, leaf in _leaves(root.plain()).items() if not f"{name}.".startswith(f"{key}.")
    }
    return others | _leaves(data, key)


class _File:
    """Offsets are those of `_text`, in which every line ends with LF."""

    def __init__(self, content: bytes) -> None:
        self.root = read_yaml(content)
        self._decoded = decode(content)
        self._text = unify_line_ends(self._decoded.text)
        self._lines = self._text.split("\n")

    def change(self, way: Sequence[Value], missing: Sequence[str], data: Any) -> _Splice:
        value = way[-1]
        if value.style == "{" and missing:
            entry = self._written(_nested(missing, data))[1:-1]
            if not value.mapping:
                return self._offset(value.start) + 1, self._offset(value.start) + 1, entry
            end = max(map(self._end, value.mapping.values()))
            return end, end, f", {entry}"
        if missing and (len(way) == 1 or value.mapping or self._is_left_empty(way)):
            return self._new_lines(way, missing, self._written(data))
        text = self._written(_nested(missing, data))
        if value.data is not None and value.start[0] == value.line:
            return self._offset(value.start), self._end(value), text
        return self._colon(value), self._end(value), f" {text}"

    def removal(self, way: Sequence[Value]) -> _Splice:
        parent, value = way[-2:]
        start, end = self._entry(value), self._end(value)
        if parent.style != "{":
            return self._line_start(value.line), self._line_end(end) + 1, ""
        if later := [self._entry(other) for other in parent.mapping.values() if self._entry(other) > start]:
            return start, min(later), ""
        if earlier := [self._end(other) for other in parent.mapping.values() if other is not value]:
            return max(earlier), end, ""
        return start, self._end(parent) - 1, ""

    def spliced(self, splice: _Splice) -> bytes:
        original, encoding, bom = self._decoded
        line_ends = list(_LINE_END.finditer(original))
        starts, positions = [0, *(match.end() for match in line_ends)], Positions(self._text)
        places = (positions.at(min(offset, len(self._text))) for offset in splice[:2])
        start, end = (starts[line - 1] + column - 1 for line, column in places)
        text = splice[2].replace("\n", line_ends[0][0] if line_ends else "\n")
        return bom + (original[:start] + text + original[end:]).encode(encoding, "replace")

    def _new_lines(self, way: Sequence[Value], names: Sequence[str], text: str) -> _Splice:
        parent = way[-1]
        if parent.mapping:
            last = max(parent.mapping.values(), key=self._entry)
            indent = self._text[self._line_start(last.line) : self._entry(last)]
        else:
            indent = " " * (parent.column + 1) if len(way) > 1 else ""
        entry = "\n".join(f"{indent}{'  ' * depth}{self._written(name)}:" for depth, name in enumerate(names))
        if len(way) > 1:
            end = self._line_end(self._end(parent))
            return end, end, f"\n{entry} {text}"
        closer = _DOCUMENT_END.search(self._text)
        end = closer.start() if closer else len(self._text)
        lead = "\n" if end and self._text[end - 1] != "\n" else ""
        return end, end, f"{lead}{entry} {text}\n"

    def _written(self, data: Any) -> str:
        if isinstance(data, dict):
            return f"{{{', '.join(f'{self._written(k)}: {self._written(v)}' for k, v in data.items())}}}"
        if isinstance(data, list):
            return f"[{', '.join(map(self._written, data))}]"
        if data is None or _WORD.fullmatch(data):
            return data or "null"
        is_unicode = self._decoded.encoding.startswith("utf")
        return Notation(is_json=False, can_hold=lambda text: is_unicode or text.isascii()).write(data)

    def _is_left_empty(self, way: Sequence[Value]) -> bool:
        return way[-1].data is None and way[-1].start == way[-1].end and way[-2].style != "{"

    def _line_start(self, line: int) -> int:
        return sum(len(text) + 1 for text in self._lines[: line - 1])

    def _offset(self, position: Position) -> int:
        """The reader counts a tab in the indentation as two spaces."""
        line, column = position
        text = "".join(self._lines[line - 1 : line])
        indent = text[: len(text) - len(text.lstrip(" \t"))]
        return self._line_start(line) + max(0, column - 1 - len(indent.expandtabs(2)) + len(indent))

    def _entry(self, value: Value) -> int:
        return self._offset((value.line, value.column))

    def _colon(self, value: Value) -> int:
        match = _UP_TO_COLON.match(self._text, self._entry(value))
        return match.end() if match else self._entry(value)

    def _end(self, value: Value) -> int:
        """The parser puts an empty value, and so the end of its mapping, at whatever comes next."""
        if value.mapping and not value.style:
            return max(map(self._end, value.mapping.values()))
        if value.start == value.end:
            return self._colon(value)
        return len(self._text[: self._offset(value.end)].rstrip())

    def _line_end(self, offset: int) -> int:
        return (self._text + "\n").index("\n", offset)


def _nested(names: Sequence[str], data: Any) -> Any:
    return {names[0]: _nested(names[1:], data)} if names else data
