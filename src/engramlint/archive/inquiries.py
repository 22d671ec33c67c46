"""What is asked of a source besides its notes. A kept result holds only while the answers stay the same."""

import hashlib
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import date

from engramlint.archive.limits import MAX_FILE_BYTES, Unreadable
from engramlint.archive.sources import Source

# A method, a path, and the limit of a read.
Question = tuple[str, str, int]
_LARGEST_READ = 64 * 1024 * 1024


class Inquiries:
    """A source that notes each question with its answer."""

    def __init__(self, source: Source) -> None:
        self.root = source.root
        self.answers: dict[Question, object] = {}
        self.is_consistent = True
        """False once a question has had two answers: the files changed during the run."""
        self._source = source

    def list_files(self, enters: Callable[[str], bool]) -> list[str]:
        self.is_consistent = False
        return self._source.list_files(enters)

    def read(self, path: str, limit: int = MAX_FILE_BYTES) -> bytes:
        try:
            content = self._source.read(path, limit)
        except Unreadable as error:
            self._note(("read", path, limit), error.message)
            raise
        self._note(("read", path, limit), hashlib.sha256(content).digest())
        return content

    def exists(self, path: str) -> bool:
        found = self._source.exists(path)
        self._note(("exists", path, 0), found)
        return found

    def modified(self, path: str) -> date | None:
        day = self._source.modified(path)
        self._note(("modified", path, 0), day)
        return day

    def still_gives(self, answers: Mapping[Question, object]) -> bool:
        """Asks again. The questions come from a cache file, so they may not lead out of the archive."""
        # Asked apart, or a planted question would get a secret file's digest saved with our answers.
        again = Inquiries(self._source)
        for question, answer in answers.items():
            if question in self.answers:
                if self.answers[question] != answer:
                    return False
                continue
            method, path, limit = question
            if path.startswith("/") or ".." in path.split("/") or limit > _LARGEST_READ:
                return False
            if method == "read":
                with suppress(Unreadable):
                    again.read(path, limit)
            elif method == "exists":
                again.exists(path)
            else:
                again.modified(path)
            if again.answers.get(question) != answer:
                return False
        self.answers |= again.answers
        return self.is_consistent

    def _note(self, question: Question, answer: object) -> None:
        if self.answers.setdefault(question, answer) != answer:
            self.is_consistent = False
