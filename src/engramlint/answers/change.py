"""Planned edits to one or more notes."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from engramlint.answers import journal
from engramlint.answers.draft import Draft, Refusal, lines_with_ends
from engramlint.archive.archive import Archive
from engramlint.archive.engram import Engram
from engramlint.archive.sources import Overlay
from engramlint.engine.findings import Finding


def engram_at(archive: Archive, path: str) -> Engram:
    engram = archive.engram(path)
    if engram is None:
        raise Refusal(f"{path} is not a note of the archive at {archive.root}, or is excluded from it")
    return engram


class Change:
    """Nothing is written before `apply`. A change is false if it would alter no file."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.fixed: list[Finding] = []
        """The findings that it answers."""
        self.raised: list[Finding] = []
        """The findings that it is known to cause."""
        self.notes: list[str] = []
        """What the user must be told, a line each."""
        self._drafts: dict[str, Draft] = {}

    def draft(self, engram: Engram) -> Draft:
        """The engram with the edits planned so far."""
        if engram.path not in self._drafts:
            self._drafts[engram.path] = Draft(engram)
        return self._drafts[engram.path]

    @contextmanager
    def attempt(self, *engrams: Engram) -> Iterator[None]:
        """Edits to these engrams inside the block are all undone if it raises."""
        before = [(draft, draft.engram) for draft in map(self.draft, engrams)]
        try:
            yield
        except Exception:
            for draft, reading in before:
                draft.restore(reading)
            raise

    @property
    def edited(self) -> list[Draft]:
        return [draft for _, draft in sorted(self._drafts.items()) if draft.content != draft.original]

    @property
    def paths(self) -> list[str]:
        return [draft.path for draft in self.edited]

    @property
    def texts(self) -> dict[str, str]:
        """The new text by path, with the file's line ends and without its byte order mark."""
        return {draft.path: draft.text for draft in self.edited}

    def __bool__(self) -> bool:
        return bool(self.edited)

    def applied_to(self, archive: Archive) -> Archive:
        """The archive as it will be."""
        edited = {draft.path: draft.engram for draft in self.edited}
        source = Overlay(archive.source, {path: engram.content for path, engram in edited.items()})
        return Archive(
            source, archive.domains, archive.files, [edited.get(e.path, e) for e in archive.engrams]
        )

    def diff(self) -> str:
        """A unified diff, with paths from the archive's root. It is not yet safe for a terminal."""
        import difflib

        lines = []
        for draft in self.edited:
            old, new = lines_with_ends(draft.original_text), lines_with_ends(draft.text)
            for line in difflib.unified_diff(old, new, f"a/{draft.path}", f"b/{draft.path}"):
                if line.endswith("\r"):
                    line += "\n"
                lines.append(line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n")
        return "".join(lines)

    def apply(self) -> None:
        """Write all files or none. Raises `Refusal` if one has changed since it was read."""
        if edited := self.edited:
            journal.write_all(self.root, [journal.Write(d.path, d.original, d.content) for d in edited])
