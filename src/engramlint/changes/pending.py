"""Committed lines that no model has read yet. They stay new, in this clone, until they have been reported."""

import json
from collections.abc import Set
from typing import Any

from engramlint.changes.repository import Repository
from engramlint.files import write_atomically

_VERSION = 1


class PendingLines:
    """One archive's part of a file in the git folder."""

    def __init__(self, repository: Repository, prefix: str, head: str) -> None:
        self._file = repository.clone_folder / "engramlint-pending.json"
        self._prefix = prefix
        self._head = head
        self._stored = self._archives().get(prefix, {})
        self.hashes = set(self._stored.get("waiting", ()))
        # Until a commit goes through, what was scored since is kept too: a retry must block again.
        if self._stored.get("head") == head:
            self.hashes.update(self._stored.get("scored", ()))

    def save(self, waiting: Set[str]) -> None:
        """Raises `OSError`."""
        record = {"head": self._head, "waiting": sorted(waiting), "scored": sorted(self.hashes - waiting)}
        if record == self._stored or not (waiting or self.hashes or self._stored):
            return
        archives = self._archives() | {self._prefix: record}
        archives = {prefix: kept for prefix, kept in archives.items() if kept["waiting"] or kept["scored"]}
        if archives:
            write_atomically(self._file, json.dumps({"version": _VERSION, "archives": archives}).encode())
        else:
            self._file.unlink(missing_ok=True)

    def _archives(self) -> dict[str, dict[str, Any]]:
        try:
            stored = json.loads(self._file.read_bytes())
            return {
                prefix: {
                    "head": record["head"],
                    **{state: sorted(map(str, record[state])) for state in ("waiting", "scored")},
                }
                for prefix, record in stored["archives"].items()
                if stored["version"] == _VERSION
            }
        except (OSError, ValueError, LookupError, TypeError, AttributeError):
            return {}
