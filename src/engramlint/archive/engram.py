"""An engram: one note, as read."""

from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from typing import Any, Self

from engramlint.archive import commonmark, crystalline_body, frontmatter
from engramlint.archive.limits import MAX_FILE_BYTES, Unreadable
from engramlint.archive.parts import (
    Acknowledgment,
    Block,
    DateField,
    Frontmatter,
    Heading,
    Link,
    Observation,
    Problem,
    Status,
)
from engramlint.archive.profiles import Profile
from engramlint.archive.text import decode, plain_spaces, unify_line_ends


@dataclass(frozen=True, eq=False)
class Domain:
    name: str
    folder: str
    """Relative to the archive's root, with a final `/`; empty for the root itself."""
    profile: Profile
    reason: str
    """Why this is a domain, and why it has this profile."""
    other_names: tuple[str, ...] = ()
    has_manifest: bool = False


@dataclass(frozen=True, eq=False, repr=False)
class Engram:
    path: str
    """Relative to the archive's root, with `/`."""
    domain: Domain
    content: bytes
    title: str
    permalink: str
    status: Status
    readable: bool = True
    is_template: bool = False
    is_history: bool = False
    frontmatter: Frontmatter = frontmatter.NONE
    writes_title: bool = False
    """Whether the frontmatter has that key. So too for `writes_permalink`."""
    writes_permalink: bool = False
    type: str = ""
    description: str = ""
    aliases: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    salience: float = 0.0
    author: str = ""
    recorded_at: DateField | None = None
    valid_from: DateField | None = None
    valid_to: DateField | None = None
    stale_after: DateField | None = None
    verified: DateField | None = None
    acknowledgments: tuple[Acknowledgment, ...] = ()
    headings: tuple[Heading, ...] = ()
    observations: tuple[Observation, ...] = ()
    links: tuple[Link, ...] = ()
    problems: tuple[Problem, ...] = ()
    ignores: dict[int, frozenset[str]] = field(default_factory=dict)

    @classmethod
    def of(cls, path: str, domain: Domain, content: bytes, fields: dict[str, Any]) -> Self:
        """Several times quicker than the constructor, which sets each frozen field by a call."""
        engram = object.__new__(cls)
        kept = content if len(content) <= MAX_FILE_BYTES else b""
        own = {"ignores": {}, **fields, "path": path, "domain": domain, "content": kept}
        object.__setattr__(engram, "__dict__", own)
        return engram

    def __repr__(self) -> str:
        return f"<Engram {self.path}>"

    @property
    def profile(self) -> Profile:
        return self.domain.profile

    @property
    def address(self) -> str:
        return f"{self.domain.name}/{self.permalink}"

    @property
    def path_in_domain(self) -> str:
        return self.path[len(self.domain.folder) :]

    @property
    def is_current(self) -> bool:
        """In force by its status and folder; its dates may still say otherwise."""
        return self.status.kind == "current" and not self.is_history

    @property
    def is_speculative(self) -> bool:
        return self.status.kind == "speculative"

    @property
    def is_retired(self) -> bool:
        return self.status.kind == "retired"

    def is_expired(self, today: date) -> bool:
        return self.valid_to is not None and self.valid_to.date < today

    def is_in_force(self, today: date) -> bool:
        """Whether what it says stands as knowledge, today or from a later start."""
        set_aside = self.is_template or self.is_history or self.is_retired or self.is_speculative
        return self.readable and not set_aside and not self.is_expired(today)

    @property
    def window(self) -> tuple[date, date]:
        """The first and the last valid day."""
        return (
            self.valid_from.date if self.valid_from else date.min,
            self.valid_to.date if self.valid_to else date.max,
        )

    @cached_property
    def lines(self) -> list[str]:
        """The whole file; line N is `lines[N - 1]`."""
        try:
            text = decode(self.content).text
        except Unreadable:
            text = self.content.decode(errors="replace")
        return unify_line_ends(text).split("\n")

    @property
    def body_line(self) -> int:
        return self.frontmatter.close_line + 1

    @property
    def body(self) -> str:
        return "\n".join(self.lines[self.body_line - 1 :])

    @property
    def unfenced_lines(self) -> list[tuple[int, str]]:
        """The body's lines outside fenced code, with their numbers."""
        lines = crystalline_body.unfenced(self.lines[self.body_line - 1 :], strict=self.profile.strict)
        return [(number, line) for number, line in enumerate(lines, self.body_line) if line is not None]

    @cached_property
    def blocks(self) -> tuple[Block, ...]:
        """The body's paragraphs and list items, without comments."""
        try:
            return tuple(commonmark.blocks(plain_spaces(self.body), self.body_line)) if self.readable else ()
        except Unreadable:
            # Only Crystalline's grammar, which goes by lines, reads a body that is past these limits.
            return ()

    def ignores_line(self, code: str, first: int, last: int | None = None) -> bool:
        """Whether an `engramlint: ignore` comment covers one of these lines for this rule."""
        if not self.ignores:
            return False
        return any(code.upper() in self.ignores.get(line, ()) for line in range(first, (last or first) + 1))


def leader(*engrams: Engram) -> Engram:
    """The one of a group that carries its finding and acknowledgment."""
    return min(engrams, key=lambda engram: (-engram.salience, engram.address, engram.path))
