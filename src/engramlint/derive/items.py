"""What a task can be shown and a record can cite: a statement, or another record."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from engramlint.archive.engram import Engram
from engramlint.archive.text import line_hash
from engramlint.meaning.statements import Statement, statements_of

_HASH_LENGTH = 12
SHOWN_KEYS = ("id", "text", "about", "path", "from", "until", "recorded", "status", "type", "fields")


@dataclass(frozen=True, eq=False)
class Item:
    id: str
    """`PATH#HASH` or `record:ID`. It changes with the text, and not with the line number."""
    text: str
    statement: Statement | None = None
    record_type: str = ""
    fields: Mapping[str, Any] = field(default_factory=dict)
    """A record's."""
    engrams: tuple[Engram, ...] = ()
    """A statement's own, or those that a record's evidence lies in."""

    def shown(self, label: str) -> dict[str, Any]:
        """As a prompt has it. It has no line number, so that a reply outlives an edit elsewhere."""
        if not self.statement:
            return {"id": label, "type": self.record_type, "text": self.text, "fields": dict(self.fields)}
        engram = self.statement.engram
        days = {"from": engram.valid_from, "until": engram.valid_to, "recorded": engram.recorded_at}
        return {
            "id": label,
            "about": self.statement.context,
            "text": self.text,
            "path": engram.path,
            **{name: day.date.isoformat() for name, day in days.items() if day},
            **({} if engram.is_current else {"status": engram.status.word or "history"}),
        }


def items_of(engram: Engram, mode: str) -> dict[str, Item]:
    items: dict[str, Item] = {}
    for statement in statements_of(engram, mode):
        name = f"{engram.path}#{line_hash(statement.reading)[:_HASH_LENGTH]}"
        if name in items:
            name = f"{engram.path}#{line_hash(statement.in_context)[:_HASH_LENGTH]}"
        items[name] = Item(name, statement.reading, statement, engrams=(engram,))
    return items
