"""An archive's store in the cache folder. What the disk does not take is kept in memory for the run."""

import hashlib
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import TypeVar

from engramlint.scores import places
from engramlint.scores.database import ERRORS, Database, day_number, trouble_of
from engramlint.scores.housekeeping import UNUSED_DAYS, stamp_if_due
from engramlint.scores.locks import file_lock

T = TypeVar("T")

WAIT_SECONDS = 1.0
SWEEP_DAYS = 30
_MAX_LENDERS = 8
_SAMPLE_KEYS = 64


class MemoryStore:
    def __init__(self) -> None:
        self.values: dict[bytes, bytes] = {}

    def get(self, keys: Sequence[bytes]) -> dict[bytes, bytes]:
        return {key: self.values[key] for key in keys if key in self.values}

    def put(self, values: Mapping[bytes, bytes]) -> None:
        self.values.update(values)

    def claim(self, domain: str, wait: float | None) -> AbstractContextManager[bool]:
        return nullcontext(True)


class LocalStore:
    def __init__(self, root: Path, note: Callable[[str], None]) -> None:
        self._root = root
        self._folder = places.place("scores", root)
        self._file = self._folder / places.DATABASE
        self._note = note
        self._has_noted = self._was_replaced = self._is_given_up = False
        self._is_writable = True
        self._wait = WAIT_SECONDS
        self._unsaved = MemoryStore()
        self._database: Database | None = None
        self._why_frozen: BaseException | None = None
        self._inode = 0
        self._lenders: list[Path] | None = None
        self._claimed: set[str] = set()
        self._sweep()

    def get(self, keys: Sequence[bytes]) -> dict[bytes, bytes]:
        if not keys:
            return {}
        found = (self._try(lambda database: database.get(keys)) or {}) | self._unsaved.get(keys)
        if self._database and self._database.damaged_values:
            self._say("holds damaged values, which are computed again")
        if missing := [key for key in keys if key not in found]:
            found |= self._borrow(missing)
        return found

    def put(self, values: Mapping[bytes, bytes]) -> None:
        if values:
            self._unsaved.put(values)
            self._save()

    @contextmanager
    def claim(self, domain: str, wait: float | None) -> Iterator[bool]:
        if domain in self._claimed:
            yield True
            return
        name = hashlib.sha256(ascii(domain).encode()).hexdigest()[:16]
        with file_lock(places.place("scans", self._root) / f"domain-{name}.lock", wait) as claimed:
            if claimed:
                self._claimed.add(domain)
            try:
                yield claimed
            finally:
                self._claimed.discard(domain)

    def close(self) -> None:
        if self._unsaved.values:
            self._save()
        elif self._database and self._database.stale:
            with suppress(*ERRORS):
                self._database.wait_at_most(0)
                self._database.put({})
        self._disconnect()

    def _save(self) -> None:
        def save(database: Database) -> None:
            database.put(self._unsaved.values)
            self._unsaved.values.clear()

        # A full disk is not offered an ever larger backlog; a lock may be gone by the next batch.
        if self._is_writable:
            self._try(save, writes=True)

    def _try(self, action: Callable[[Database], T], *, writes: bool = False) -> T | None:
        while not self._is_given_up:
            try:
                self._database = self._database or self._connect()
                return action(self._database)
            except ERRORS as error:
                if not self._recover(error, writes=writes):
                    break
        return None

    def _connect(self) -> Database:
        self._inode = _inode(self._file)
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            database = Database(self._file, self._wait, "create")
        except ERRORS as error:
            if trouble_of(error) != "unwritable" or not os.path.isfile(self._file):
                raise
            self._why_frozen = error
            try:
                return Database(self._file, self._wait, "frozen")
            except ERRORS:
                raise error from None  # The disk had no room to finish the file, which is no damage.
        self._inode = _inode(self._file)
        return database

    def _recover(self, error: BaseException, *, writes: bool) -> bool:
        """Whether to try again."""
        trouble = trouble_of(error)
        if trouble == "locked":
            self._say("is locked by another process, so this run may repeat some work")
            self._wait = 0
            if self._database:
                self._database.wait_at_most(0)
        elif trouble == "unwritable":
            error = self._why_frozen or error
            cause = getattr(error, "strerror", None) or error
            self._say(
                f"cannot be {'written' if writes else 'opened'} ({cause}), so new scores are not kept; "
                "free some space, or set ENGRAMLINT_CACHE_DIR to a writable folder"
            )
            self._is_writable = False
            self._is_given_up = not writes
        elif trouble == "newer":
            self._say("is from a newer engramlint, so scores are not kept; upgrade, or delete that folder")
            self._is_given_up = True
        elif self._replace():
            self._say("was damaged, so it starts anew")
            return True
        else:
            self._say("is damaged, so scores are not kept; delete that folder")
            self._is_given_up = True
        return False

    def _replace(self) -> bool:
        if self._was_replaced:
            return False
        self._was_replaced = True
        # Another process may have seen the damage first, and its new store is sound.
        is_same_file = _inode(self._file) == self._inode
        self._disconnect()
        try:
            if is_same_file:
                places.discard(self._folder)
        except OSError:
            return False
        return True

    def _disconnect(self) -> None:
        if self._database:
            with suppress(*ERRORS):
                self._database.close()
        self._database = None

    def _borrow(self, keys: list[bytes]) -> dict[bytes, bytes]:
        """Keys name content, so a worktree, a copy or a moved checkout can take what another has scored."""
        found: dict[bytes, bytes] = {}
        for file in self._other_stores():
            with suppress(*ERRORS), closing(Database(file, 0, "existing")) as lender:
                if lender.get(keys[:: len(keys) // _SAMPLE_KEYS + 1]):
                    found |= lender.get(keys)
                    keys = [key for key in keys if key not in found]
        self.put(found)
        return found

    def _other_stores(self) -> list[Path]:
        if self._lenders is None:
            may_borrow = not os.path.exists(self._folder / places.NO_BORROWING)
            others = [path for _, path in places.entries("scores") if may_borrow and not path.suffix]
            others.sort(key=places.last_change, reverse=True)
            self._lenders = [path / places.DATABASE for path in others if path != self._folder][:_MAX_LENDERS]
        return self._lenders

    def _sweep(self) -> None:
        """Remembered outcomes hide which entries are in use, so each sweep drops them for the next to see."""
        if previous := stamp_if_due(places.place("scans", self._root) / "swept", SWEEP_DAYS):
            cutoff = day_number(previous) - (UNUSED_DAYS - SWEEP_DAYS)
            self._try(lambda database: database.delete_unused_since(cutoff), writes=True)
            with suppress(OSError):
                places.discard(places.place("outcomes", self._root))

    def _say(self, trouble: str) -> None:
        if not self._has_noted:
            self._has_noted = True
            self._note(f"the score store in {self._folder} {trouble}")


def _inode(file: Path) -> int:
    try:
        return file.stat().st_ino
    except OSError:
        return 0
