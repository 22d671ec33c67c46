"""Editing frontmatter in any format. Each edit is read back, and refused unless it did just that."""

from collections.abc import Callable
from typing import Any, Protocol

from engramlint.answers.draft import Draft, Splice
from engramlint.answers.notation import Data, as_read
from engramlint.answers.toml_edits import TomlEdits
from engramlint.answers.yaml_edits import Keys, YamlEdits
from engramlint.archive import frontmatter
from engramlint.archive.limits import Unreadable
from engramlint.archive.text import plain_spaces


class _Edits(Protocol):
    def set(self, keys: Keys, data: Data, after: str) -> list[Splice]: ...
    def append(self, keys: Keys, item: Data) -> list[Splice]: ...
    def remove(self, keys: Keys) -> list[Splice]: ...


def set_value(draft: Draft, keys: str | Keys, data: Data, *, after: str = "") -> None:
    """Set or add a key whose parent exists. A new key follows its sibling `after`, or else comes last."""
    keys, expected = _keys(keys), _plain(draft)
    parent = _parent(expected, keys)
    if isinstance(parent, dict) and parent.get(keys[-1]) == as_read(data):
        return
    parent[keys[-1]] = as_read(data)
    _edit(draft, keys, expected, lambda edits: edits.set(keys, data, after))


def append_item(draft: Draft, keys: str | Keys, item: Data) -> None:
    """Add to a list. A missing list is made, and a lone value becomes its first item."""
    keys, expected = _keys(keys), _plain(draft)
    parent = _parent(expected, keys)
    old = parent.get(keys[-1])
    items = old if isinstance(old, list) else [] if old in (None, "") else [old]
    parent[keys[-1]] = [*items, as_read(item)]
    _edit(draft, keys, expected, lambda edits: edits.append(keys, item))


def remove(draft: Draft, keys: str | Keys) -> None:
    """Remove a key or a list's item. A list, or the frontmatter, goes with the last thing in it."""
    keys, expected = _keys(keys), _plain(draft)
    parent = _parent(expected, keys)
    if len(parent) == 1 and len(keys) > 1:
        return remove(draft, keys[:-1])
    del parent[keys[-1]]
    _edit(draft, keys, expected, lambda edits: edits.remove(keys))
    head = draft.engram.frontmatter
    if head.close_line == head.open_line + 1 and not _starts_like_frontmatter(draft.engram.body):
        draft.splice([Splice(draft.line_start(head.open_line), draft.line_start(head.close_line + 1))])


def _edit(draft: Draft, keys: Keys, expected: Any, plan: Callable[[_Edits], list[Splice]]) -> None:
    before = draft.engram
    for problem in before.problems:
        if problem.kind in ("ignored-frontmatter", "repeated-key"):
            raise draft.refusal(problem.message, problem.line)
    try:
        if not before.frontmatter.format:
            draft.splice([Splice(0, 0, "---\n---\n")])
        is_toml = draft.engram.frontmatter.format == "toml"
        draft.splice(plan(TomlEdits(draft) if is_toml else YamlEdits(draft)))
        if _plain(draft) != expected or draft.engram.body != before.body:
            value = before.frontmatter.values.get(str(keys[0]))
            cause = f"`{keys[0]}` would not read back as written, or another value would change with it"
            raise draft.refusal(cause, value.line if value else None)
    except Exception:
        draft.restore(before)
        raise


def _starts_like_frontmatter(body: str) -> bool:
    try:
        return frontmatter.split(plain_spaces(body), strict=False).body_offset > 0
    except Unreadable:
        return True


def _keys(keys: str | Keys) -> Keys:
    return (keys,) if isinstance(keys, str) else keys


def _plain(draft: Draft) -> dict[str, Any]:
    return {key: value.plain() for key, value in draft.engram.frontmatter.values.items()}


def _parent(plain: Any, keys: Keys) -> Any:
    for key in keys[:-1]:
        plain = plain[key]
    return plain
