"""The base class of every rule."""

import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from engramlint.archive.engram import Engram
from engramlint.archive.text import collapse
from engramlint.engine.findings import Finding, Location, Severity, locate, made

if TYPE_CHECKING:
    from engramlint.engine.context import Context


class Rule:
    """Subclass it, set the attributes, write `check`, and return the class from `engramlint_rules`."""

    code: ClassVar[str]
    name: ClassVar[str]
    summary: ClassVar[str]
    severity: ClassVar[Severity] = "warning"
    priority: ClassVar[int] = 50
    """The base of a finding's place in the maintenance queue, up to 100."""
    mechanical: ClassVar[bool] = False
    """Whether the answer needs no judgment."""
    acknowledgeable: ClassVar[bool] = True
    options: ClassVar[Mapping[str, bool | int | float | str | tuple[str, ...]]] = {}
    """Defaults, which also fix the types of what users set under `rules: {CODE: {...}}`."""
    reads_unreadable: ClassVar[bool] = False
    """Whether `context.engrams` also holds the files that could not be parsed."""
    runs_after: ClassVar[str] = ""
    """Rules run in the order of their codes, unless this names the one to follow."""
    runs_last: ClassVar[bool] = False
    per_note: ClassVar[bool] = False
    """A promise that an engram's findings depend only on it, on which files exist, and on the others' names
    and standing; not on their text or the day. `context.engrams` may then hold just the edited ones."""

    def check(self, context: "Context") -> Iterable[Finding]:
        raise NotImplementedError

    def finding(
        self,
        where: Engram | Location,
        message: str,
        *,
        at: Any = None,
        hint: str = "",
        related: Iterable[Location] = (),
        data: Mapping[str, Any] | None = None,
        evidence: str | None = None,
        scope: str | None = None,
        cause: str = "",
        mechanical: bool | None = None,
    ) -> Finding:
        """`at` is a place in the engram, as for `locate`.

        `evidence` defaults to the scope, or else to the message with the quoted line; `scope` to the
        evidence. So an acknowledgment ends when what it was about changes.
        """
        location = where if isinstance(where, Location) else locate(where, at)
        if evidence is None:
            evidence = collapse(f"{message} | {location.quote}") if scope is None else scope
        return made(
            Finding,
            self.code,
            self.name,
            self.severity,
            message,
            location,
            hint,
            tuple(related),
            data or {},
            evidence,
            (evidence.strip() or "-" if scope is None else scope) if self.acknowledgeable else None,
            cause,
            self.mechanical if mechanical is None else mechanical,
            *(Finding.priority, Finding.id, Finding.answers),
        )

    @classmethod
    def folder(cls) -> Path | None:
        """The nearest `rules/<CODE>/` beside or above the rule's module: its page and example archives."""
        module_file = getattr(sys.modules.get(cls.__module__), "__file__", None)
        for above in Path(module_file).parents[:4] if module_file else ():
            if (above / "rules" / cls.code / "README.md").is_file():
                return above / "rules" / cls.code
        return None

    @classmethod
    def page(cls) -> str:
        """The rule's documentation, as Markdown."""
        folder = cls.folder()
        if folder:
            return (folder / "README.md").read_text(encoding="utf-8")
        return f"# {cls.code} {cls.name}\n\n{cls.summary}\n"


def set_scope(parts: Iterable[str]) -> str:
    """The scope of a set of evidence, as Crystalline writes it."""
    return ", ".join(sorted(set(parts)))
