"""The one error that this package raises."""

from __future__ import annotations

from engramlint.errors import EngramlintError


class ModelError(EngramlintError):
    """A model cannot run. The message is one line: why, and what to do."""

    def __init__(self, message: str) -> None:
        super().__init__(" ".join(message.splitlines()))


class DamagedModelError(ModelError):
    """A built model's files are not the ones that were written."""


class UnbuiltModelError(ModelError):
    """A download and a build would provide the model, and were not allowed."""


def summary(error: BaseException) -> str:
    """The gist of a library's error, which may run to many lines."""
    lines = str(error).strip().splitlines()
    return lines[0][:160].rstrip(". ") if lines else type(error).__name__
