"""The runs on disk. Each is a folder that appears in one step, with `run.json` and `records.jsonl`.

A run's id is its time and its definition's fingerprint, so branches that both ran merge without conflict.
"""

import json
import os
import re
import shutil
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from itertools import takewhile
from typing import Any

from engramlint.archive.archive import Archive
from engramlint.archive.limits import Unreadable
from engramlint.archive.text import decode
from engramlint.derive.folders import names_in, plain_folder
from engramlint.derive.plugin import DERIVED
from engramlint.errors import EngramlintError
from engramlint.files import write_atomically
from engramlint.llm.json_values import parse_json
from engramlint.scores.places import place

VERSION = 1
MAX_BYTES = 64 * 1024 * 1024
RUN_FILE, RECORDS_FILE = "run.json", "records.jsonl"
_FAILURES_KEPT = 20
_ID = re.compile(r"[0-9]{8}T[0-9]{6}\.[0-9]{3}Z-[0-9a-f]{8}")
_TIME = "%Y%m%dT%H%M%S.%f"
_SHAPE = {"id": str, "derivation": str, "status": str, "started": str, "trigger": str, "sources": dict}

Log = dict[str, Any]


class History:
    def __init__(self, archive: Archive) -> None:
        self._archive = archive
        # A failed run commits nothing, so its log stays on this machine.
        self._failures = place("replies", archive.root)

    def derivations(self) -> list[str]:
        return names_in(self._archive.root, DERIVED)

    def run_ids(self, derivation: str) -> list[str]:
        """Oldest first."""
        folder = f"{DERIVED}/{derivation}"
        names = filter(_ID.fullmatch, names_in(self._archive.root, folder))
        return [name for name in names if self._archive.exists(f"{folder}/{name}")]

    def standing_ids(self, derivation: str, fingerprint: str = "") -> list[str]:
        """The runs since the definition last changed; with a fingerprint, only if it is still that one."""
        ids = self.run_ids(derivation)
        ending = fingerprint or (ids[-1][-8:] if ids else "")
        return list(takewhile(lambda name: name.endswith(ending), reversed(ids)))[::-1]

    def text(self, path: str) -> str:
        """Raises `Unreadable`."""
        return decode(self._archive.read(path, MAX_BYTES)).text

    def log(self, derivation: str, run_id: str) -> Log:
        path = f"{DERIVED}/{derivation}/{run_id}/{RUN_FILE}"
        try:
            return _checked(parse_json(self.text(path)))
        except (Unreadable, ValueError) as error:
            line = getattr(error, "lineno", 1)
            raise EngramlintError(f"{path}:{line}: {error}; restore it, or delete its folder") from None

    def failed(self, derivation: str = "") -> list[Log]:
        logs = []
        for file in sorted(self._failures.glob("failed-*.json")):
            with suppress(OSError, ValueError):
                logs.append(_checked(parse_json(file.read_bytes())))
        return [log for log in logs if derivation in ("", log["derivation"])]

    def new_id(self, derivation: str, fingerprint: str, now: datetime) -> str:
        """After every earlier one, even if a colleague's clock was ahead."""
        for last in self.run_ids(derivation)[-1:]:
            with suppress(ValueError, OverflowError):
                then = datetime.strptime(last.partition("Z")[0], _TIME).replace(tzinfo=UTC)
                now = max(now, then + timedelta(milliseconds=1))
        return f"{now.strftime(_TIME)[:-3]}Z-{fingerprint}"

    def commit(self, log: Log, records: Sequence[Mapping[str, Any]]) -> None:
        """Call it with the archive's lock held."""
        folder = plain_folder(self._archive.root, f"{DERIVED}/{log['derivation']}")
        staged = folder / ".staged"
        if staged.is_symlink():
            staged.unlink()
        # What a killed process left.
        shutil.rmtree(staged, ignore_errors=True)
        try:
            write_atomically(staged / RUN_FILE, _encoded(log, indent=2))
            if records:
                write_atomically(staged / RECORDS_FILE, b"".join(map(_encoded, records)))
            os.rename(staged, folder / log["id"])
        finally:
            shutil.rmtree(staged, ignore_errors=True)

    def keep_failure(self, log: Log) -> None:
        with suppress(OSError):
            file = self._failures / f"failed-{log['id']}-{log['derivation']}.json"
            write_atomically(file, _encoded(log), durable=False)
            for old in sorted(self._failures.glob("failed-*.json"))[:-_FAILURES_KEPT]:
                old.unlink()


def _encoded(value: Mapping[str, Any], indent: int | None = None) -> bytes:
    # A lone surrogate becomes the escape that JSON has for it.
    content = f"{json.dumps(value, indent=indent, ensure_ascii=False)}\n".encode(errors="backslashreplace")
    if len(content) > MAX_BYTES:
        raise EngramlintError(f"the run is over the limit of {MAX_BYTES >> 20} MiB; lower `max_records`")
    return content


def check_shape(entry: object, shape: Mapping[str, type]) -> dict[str, Any]:
    """Raises `ValueError`."""
    if not isinstance(entry, dict):
        raise ValueError("it is not a JSON object")
    if entry.get("version") != VERSION:
        raise ValueError(f"its `version` is not {VERSION}; a later one needs a newer engramlint")
    for key, kind in shape.items():
        if not isinstance(entry.get(key), kind):
            raise ValueError(f"its `{key}` is missing or wrong")
    return entry


def _checked(entry: object) -> Log:
    log = check_shape(entry, _SHAPE)
    if datetime.fromisoformat(log["started"]).tzinfo is None:
        raise ValueError("its `started` has no time zone")
    for source in log["sources"].values():
        for key in ("items", "gone"):
            ids = source.get(key) if isinstance(source, dict) else None
            if not (isinstance(ids, list) and all(isinstance(name, str) for name in ids)):
                raise ValueError(f"a source's `{key}` is not a list of ids")
    return log
