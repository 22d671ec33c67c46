"""A claim, and what it is made of."""

from dataclasses import dataclass
from datetime import date
from typing import Literal, NamedTuple

from engramlint.archive.engram import Engram
from engramlint.engine.findings import Location, locate

Form = Literal["claims", "frontmatter", "observation", "relation", "field"]
RETRACTIONS_KEY = "retractions"


class Key(NamedTuple):
    """A subject and a relation, in the forms in which they are compared."""

    subject: str
    relation: str


class Place(NamedTuple):
    line: int
    column: int
    end_line: int


class Malformed(NamedTuple):
    """Something that was skipped, and why."""

    message: str
    line: int
    column: int = 1


@dataclass(eq=False, slots=True)
class Claim:
    """`subject.relation = value`, as one engram states it.

    The window, source and confidence are the engram's where the claim has none of its own.
    """

    engram: Engram
    place: Place
    form: Form
    key: Key
    subject: str
    relation: str
    value: str
    valid_from: date | None = None
    valid_to: date | None = None
    source: str = ""
    confidence: float | None = None
    based_on: tuple[tuple[Key, str], ...] = ()
    """Each key, and how it was written."""
    anchors: bool = True
    """False where the subject is too vague to say what the claim is about."""
    retraction: str = ""
    """The reason, if it is retracted."""

    @property
    def name(self) -> str:
        return f"{self.subject}.{self.relation}"

    @property
    def statement(self) -> str:
        return f"{short(self.name)} = {short(self.value)}"

    @property
    def ref(self) -> str:
        """How `resolve` is told of this claim."""
        line, column, _ = self.place
        shares_line = self.engram.lines[line - 1][max(0, column - 20) : column - 1].strip(" \t\xa0-*+")
        return f"{self.engram.path}:{line}:{column}" if shares_line else f"{self.engram.path}:{line}"

    @property
    def start(self) -> date:
        return self.valid_from or date.min

    @property
    def end(self) -> date:
        return self.valid_to or date.max

    @property
    def is_open_ended(self) -> bool:
        return self.valid_from is not None and self.valid_to is None

    @property
    def facts(self) -> str:
        """Its source, confidence and window, in words."""
        window = f"from {self.valid_from} " * bool(self.valid_from) + f"to {self.valid_to}" * bool(
            self.valid_to
        )
        return ", ".join(
            (
                f"source {short(self.source)}" if self.source else "no source",
                "no confidence given" if self.confidence is None else f"confidence {self.confidence:g}",
                f"valid {window.strip()}" if window else "no window",
            )
        )

    def location(self, message: str = "") -> Location:
        return locate(self.engram, self.place, message)

    def as_json(self) -> dict[str, object]:
        return {
            "ref": self.ref,
            "key": self.name,
            "value": self.value,
            "source": self.source or None,
            "confidence": self.confidence,
            "valid_from": self.valid_from and self.valid_from.isoformat(),
            "valid_to": self.valid_to and self.valid_to.isoformat(),
        }


def word_set(words: str) -> frozenset[str]:
    return frozenset(word.strip() for word in words.split(","))


def short(text: str, limit: int = 80) -> str:
    return text if len(text) <= limit else f"{text[: limit - 3]}..."


def split_key(text: str) -> tuple[str, str] | None:
    """`Acme Inc..margin` as subject and relation."""
    subject, _, relation = (part.strip() for part in text.rpartition("."))
    return (subject, relation) if subject and relation and "]" not in relation else None
