"""What a scan did, as `scan --format json` prints it and a watcher reads it."""

from dataclasses import dataclass, field

from engramlint.terminal import plural


@dataclass(frozen=True)
class Outcome:
    lines_compared: int = 0
    pairs_scored: int = 0
    pending: int = 0
    notes: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)
    again_in: float | None = None
    """The seconds after which a plugin has more to do, even if nothing changes."""
    version: int = 1

    @property
    def remarks(self) -> list[str]:
        return [*self.notes, *(f"error: {failure}" for failure in self.failures)]

    @property
    def closing_line(self) -> str:
        done = f"{plural(self.pairs_scored, 'pair')} scored, {plural(self.lines_compared, 'line')} compared"
        return f"{done}, {self.pending:,} pending"
