"""The splices that edit TOML frontmatter. tomlkit keeps the layout; only lines that differ are replaced."""

import json
from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any

from engramlint.answers.draft import Draft, Splice, lines_with_ends
from engramlint.answers.notation import Data, escape_fragile
from engramlint.answers.yaml_edits import Keys


class TomlEdits:
    def __init__(self, draft: Draft) -> None:
        import tomlkit

        head = draft.engram.frontmatter
        self._draft = draft
        self._first_line = head.open_line + 1
        self._lines = [f"{line}\n" for line in draft.engram.lines[head.open_line : head.close_line - 1]]
        try:
            self._document = tomlkit.parse("".join(self._lines))
        except ValueError as error:
            raise draft.refusal(f"its TOML is not understood ({error})", self._first_line) from None

    def set(self, keys: Keys, data: Data, after: str) -> list[Splice]:
        parent = self._parent(keys)
        old = parent[keys[-1]] if isinstance(keys[-1], int) else parent.get(keys[-1])
        if isinstance(old, str) and isinstance(data, date):
            data = data.isoformat()
        is_literal = isinstance(old, str) and old.as_string().startswith("'")  # type: ignore[attr-defined]
        parent[keys[-1]] = self._item(data, literal=is_literal)
        return self._splices()

    def append(self, keys: Keys, item: Data) -> list[Splice]:
        import tomlkit
        from tomlkit.items import AoT, Table

        parent = self._parent(keys)
        old = parent.get(keys[-1])
        if isinstance(old, Table):
            tables = tomlkit.aot()
            tables.append(old)
            parent[keys[-1]] = old = tables
        if isinstance(old, AoT) and isinstance(item, Mapping):
            old.append({key: self._item(value) for key, value in item.items()})
        elif isinstance(old, list):
            old.append(self._item(item))
        else:
            items = tomlkit.array()
            items.extend([*([] if old in (None, "") else [old]), self._item(item)])
            parent[keys[-1]] = items
        return self._splices()

    def remove(self, keys: Keys) -> list[Splice]:
        del self._parent(keys)[keys[-1]]
        return self._splices()

    def _parent(self, keys: Keys) -> Any:
        parent: Any = self._document
        for key in keys[:-1]:
            parent = parent[key]
        return parent

    def _item(self, data: Data, *, literal: bool = False) -> Any:
        import tomlkit

        if literal and isinstance(data, str) and data.isprintable() and "'" not in data:
            return tomlkit.string(data, literal=True)
        return tomlkit.value(self._written(data))

    def _written(self, data: Data) -> str:
        import tomlkit

        if isinstance(data, Mapping):
            entries = (
                f"{tomlkit.key(key).as_string()} = {self._written(item)}" for key, item in data.items()
            )
            return f"{{ {', '.join(entries)} }}"
        if isinstance(data, str):
            return escape_fragile(json.dumps(data, ensure_ascii=False), self._draft.can_hold)
        if isinstance(data, Sequence):
            return f"[{', '.join(map(self._written, data))}]"
        return data.isoformat() if isinstance(data, date) else json.dumps(data)

    def _splices(self) -> list[Splice]:
        import difflib

        new = lines_with_ends(self._document.as_string())
        if new and not new[-1].endswith("\n"):
            new[-1] += "\n"
        start_of = self._draft.line_start
        return [
            Splice(
                start_of(self._first_line + start), start_of(self._first_line + end), "".join(new[first:last])
            )
            for tag, start, end, first, last in difflib.SequenceMatcher(None, self._lines, new).get_opcodes()
            if tag != "equal"
        ]
