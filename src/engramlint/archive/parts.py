"""The pieces of an engram. Lines and columns count code points from 1; end columns are exclusive."""

from datetime import date
from typing import Literal, NamedTuple

from engramlint.archive.values import Value

StatusClass = Literal["current", "speculative", "retired", "none"]
ProblemKind = Literal[
    "unreadable", "encoding", "repeated-key", "ignored-frontmatter", "date", "acknowledgment", "bullet"
]
LinkKind = Literal["wiki", "markdown", "name", "number"]

LINKS_TO = "links_to"
SUPERSEDES = "supersedes"
SUPERSEDED_BY = "superseded_by"
PARTLY = "partly_"


class Problem(NamedTuple):
    """Something that the reader could not take as written. A rule turns each kind into findings."""

    kind: ProblemKind
    message: str
    line: int
    column: int = 1


class Frontmatter(NamedTuple):
    values: dict[str, Value]
    format: str
    """`yaml`, `toml`, `json`, or empty where there is none."""
    open_line: int
    close_line: int


class Status(NamedTuple):
    text: str
    word: str
    """The status word of the profile that `text` starts with, else `text` in lower case."""
    kind: StatusClass
    line: int
    column: int
    in_frontmatter: bool


class DateField(NamedTuple):
    date: date
    key: str
    line: int
    column: int


class Heading(NamedTuple):
    level: int
    text: str
    line: int


class Link(NamedTuple):
    target: str
    """A wikilink's text before `|`, a decoded Markdown path, a frontmatter value or an ADR number."""
    kind: LinkKind
    line: int
    column: int
    end_column: int
    relation: str = LINKS_TO
    anchor: str = ""
    """A Markdown link's fragment. A wikilink's is split off when it is resolved."""
    image: bool = False
    definition: str = ""
    """The path of a link reference definition for this wikilink."""
    label: str = ""
    """A wikilink's text after `|`."""


class Observation(NamedTuple):
    category: str
    text: str
    tags: tuple[str, ...]
    context: str
    line: int
    column: int
    end_line: int


class Block(NamedTuple):
    """A paragraph or the text of a list item, outside code, with the headings above it."""

    lines: tuple[str, ...]
    """Its source lines, trimmed, without list and quote markers."""
    line: int
    column: int
    headings: tuple[str, ...]
    depth: int
    """0 for a paragraph, 1 for a top-level list item, and so on."""
    ordered: bool
    quoted: bool

    @property
    def text(self) -> str:
        return " ".join(self.lines)

    @property
    def end_line(self) -> int:
        return self.line + len(self.lines) - 1


class Acknowledgment(NamedTuple):
    rule: str
    scope: str
    note: str
    by: str
    at: str
    line: int
    column: int


class Body(NamedTuple):
    headings: tuple[Heading, ...]
    observations: tuple[Observation, ...]
    links: tuple[Link, ...]
    problems: tuple[Problem, ...]
    ignores: dict[int, frozenset[str]]
    """The codes that an `engramlint: ignore` comment names, by the line that it covers."""
