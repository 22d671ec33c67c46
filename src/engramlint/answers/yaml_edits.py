"""The splices that edit YAML frontmatter, and JSON, which is YAML in flow style."""

import re

from engramlint.answers.draft import Draft, Splice
from engramlint.answers.notation import Data, Notation
from engramlint.archive.text import plain_spaces
from engramlint.archive.values import Value

Keys = tuple[str | int, ...]
"""The way to a value: keys of mappings, and indexes of lists."""

_KEY = re.compile(r"""(?:"(?:[^"\\]|\\.)*+"|'(?:[^']|'')*+'|[^\r\n]*?)[ \t]*:(?=[\s,\]}"\[{]|\Z)""")
_FLOW = ("[", "{")


class YamlEdits:
    def __init__(self, draft: Draft) -> None:
        from engramlint.archive import handlers

        self._draft = draft
        self._head = head = draft.engram.frontmatter
        is_json = head.format == "json"
        self._write = Notation(is_json=is_json, can_hold=draft.can_hold).write
        block = "".join(f"{line}\n" for line in draft.engram.lines[head.open_line : head.close_line - 1])
        handler = handlers.JsonHandler() if is_json else handlers.YamlHandler()
        block = block if draft.engram.profile.strict else plain_spaces(block)
        self._root = handler.load_values(block.replace("\0", " "), head.open_line + 1).root

    def set(self, keys: Keys, data: Data, after: str) -> list[Splice]:
        parent, value = self._find(keys)
        if value is None:
            return self._add_key(parent, f"{self._write(keys[-1])}: {self._write(data)}", after)
        text = self._write(data, value.style)
        if parent.mapping and (value.start == value.end or _is_block(value)):
            colon = self._after_key(value)
            return [Splice(colon, max(colon, self._end(value)), f" {text}")]
        return [Splice(self._start(value), self._end(value), text)]

    def append(self, keys: Keys, item: Data) -> list[Splice]:
        parent, value = self._find(keys)
        text = self._write(item)
        if value and value.style == "[":
            return self._add_in_flow(value, text)
        if value and isinstance(value.data, tuple):
            dash = self._dash_line(value.items[-1])
            indent = self._draft.engram.lines[dash - 1].partition("-")[0]
            return [self._line_after(value, f"{indent}- {text}")]
        if parent.style in _FLOW:
            if value is None or value.data in (None, ""):
                return self.set(keys, [item], "")
            start, end = self._start(value), self._end(value)
            return [Splice(start, start, "["), Splice(end, end, f", {text}]")]
        dash_text = f"\n{self._indent(parent)}- "
        if value is None:
            return self._add_key(parent, f"{self._write(keys[-1])}:{dash_text}{text}", "")
        if value.data in (None, ""):
            colon, line_end = self._after_key(value), self._draft.line_end(self._last_line(value))
            return [Splice(colon, max(colon, self._end(value))), Splice(line_end, line_end, dash_text + text)]
        return self._turn_into_list(value, self._indent(parent), text)

    def remove(self, keys: Keys) -> list[Splice]:
        parent, value = self._find(keys)
        assert value is not None
        siblings = _children(parent)
        index = next(index for index, sibling in enumerate(siblings) if sibling is value)
        start, following = self._entry_start(value), siblings[index + 1 : index + 2]
        if parent.style in _FLOW:
            if following:
                return [Splice(start, self._entry_start(following[0]))]
            if index:
                return [Splice(self._end(siblings[index - 1]), self._end(value))]
            is_multiline = value.line > parent.start[0] and parent.end[0] > value.end[0]
            if not is_multiline:
                return [Splice(start, self._end(parent) - 1)]
        first = value.line if parent.mapping or parent.style else self._dash_line(value)
        if parent.mapping and following and self._draft.text[self._draft.line_start(first) : start].strip():
            return [Splice(start, self._entry_start(following[0]))]
        return [Splice(self._draft.line_start(first), self._draft.line_start(self._last_line(value) + 1))]

    def _find(self, keys: Keys) -> tuple[Value, Value | None]:
        parent = self._root
        for key in keys[:-1]:
            parent = parent.items[key] if isinstance(key, int) else parent.mapping[key]
        last = keys[-1]
        return parent, parent.items[last] if isinstance(last, int) else parent.mapping.get(last)

    def _add_key(self, parent: Value, entry: str, after: str) -> list[Splice]:
        if parent.style in _FLOW:
            return self._add_in_flow(parent, entry)
        line = self._indent(parent) + entry
        if after in parent.mapping or parent is not self._root:
            return [self._line_after(parent.mapping.get(after, parent), line)]
        fence = self._draft.line_start(self._head.close_line)
        return [Splice(fence, fence, f"{line}\n")]

    def _add_in_flow(self, collection: Value, entry: str) -> list[Splice]:
        children = _children(collection)
        if not children:
            inside = self._draft.text.index(collection.style, self._start(collection)) + 1
            return [
                Splice(inside, inside, f"\n  {entry}" if collection.end[0] > collection.start[0] else entry)
            ]
        last = children[-1]
        lead = self._draft.engram.lines[last.line - 1][: last.column - 1]
        end = self._end(last)
        return [Splice(end, end, f", {entry}" if lead.strip() else f",\n{lead}{entry}")]

    def _turn_into_list(self, value: Value, indent: str, item: str) -> list[Splice]:
        start = self._start(value)
        if value.start[0] == value.line:
            opening = Splice(self._after_key(value), start, f"\n{indent}- ")
        else:
            indent = self._draft.text[self._draft.line_start(value.start[0]) : start]
            opening = Splice(start, start, "- ")
        further = (self._draft.line_start(n) for n in range(value.start[0] + 1, self._last_line(value) + 1))
        shifts = [
            Splice(offset, offset, "  ") for offset in further if self._draft.text[offset] not in "\r\n"
        ]
        return [opening, *shifts, self._line_after(value, f"{indent}- {item}")]

    def _line_after(self, value: Value, line: str) -> Splice:
        offset = self._draft.line_start(self._last_line(value) + 1)
        return Splice(offset, offset, f"{line}\n")

    def _indent(self, mapping: Value) -> str:
        if not mapping.mapping:
            return ""
        last = _children(mapping)[-1]
        return re.sub(r"\S", " ", self._draft.engram.lines[last.line - 1][: last.column - 1])

    def _dash_line(self, item: Value) -> int:
        lines, line = self._draft.engram.lines, item.start[0]
        while line > self._head.open_line and not lines[line - 1].lstrip().startswith("-"):
            line -= 1
        return line

    def _after_key(self, value: Value) -> int:
        key = _KEY.match(self._draft.text, self._entry_start(value))
        if key is None:
            raise self._draft.refusal("this key is written in an unusual way", value.line)
        return key.end()

    def _entry_start(self, value: Value) -> int:
        return self._draft.offset((value.line, value.column))

    def _start(self, value: Value) -> int:
        return self._draft.offset(value.start)

    def _end(self, value: Value) -> int:
        """A block scalar's own end lies after its line break and any blank lines."""
        if value.end[1] > 1:
            return self._draft.offset(value.end)
        return self._draft.line_end(self._last_line(value))

    def _last_line(self, value: Value) -> int:
        line, column = value.end
        if column > 1:
            return line
        line -= 1
        while line > value.start[0] and not self._draft.engram.lines[line - 1].strip():
            line -= 1
        return line


def _is_block(value: Value) -> bool:
    return isinstance(value.data, tuple | dict) and not value.style


def _children(value: Value) -> list[Value]:
    children = value.mapping.values() if isinstance(value.data, dict) else value.items
    return sorted(children, key=lambda child: (child.line, child.column))
