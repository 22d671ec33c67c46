"""Writing a person's decisions to the trust ledger."""

import errno
import json
import os
from collections.abc import Sequence
from pathlib import Path

from engramlint.answers import authorship
from engramlint.answers.draft import Refusal
from engramlint.archive.limits import Unreadable
from engramlint.archive.text import decode, fold
from engramlint.claims.ledger import LEDGER_NAME, LEDGER_VERSION
from engramlint.resolution.decisions import Decision
from engramlint.terminal import plural

_ATTRIBUTES = ".gitattributes"
_UNION = f"{LEDGER_NAME} merge=union"


def lessons(decisions: Sequence[Decision], by: str) -> list[str]:
    """A line for each source of each decision."""
    lines = []
    for decision in decisions:
        for outcome, claims in (("right", decision.kept), ("wrong", decision.retracted)):
            for claim in {fold(claim.source): claim for claim in claims if claim.source}.values():
                entry = {"version": LEDGER_VERSION, "source": claim.source, "outcome": outcome}
                about = {
                    "claim": claim.name,
                    "value": claim.value,
                    "by": by,
                    "at": authorship.now().isoformat(),
                }
                lines.append(json.dumps(entry | about))
    return lines


def check_writable(root: Path) -> None:
    """Raises `Refusal`. To be called before the notes are edited, so that no decision goes unrecorded."""
    _read(root / LEDGER_NAME)


def record(root: Path, lines: Sequence[str]) -> list[str]:
    """Returns what to tell the user."""
    if not lines:
        return ["the ledger learned nothing: none of these claims names a source"]
    notes = [f"added {plural(len(lines), 'line')} to {LEDGER_NAME}; commit it with the notes"]
    is_new = not (root / LEDGER_NAME).exists()
    try:
        _append(root / LEDGER_NAME, lines)
    except Refusal as refusal:
        raise Refusal(f"the claims were retracted, but {refusal}") from None
    try:
        if is_new and LEDGER_NAME not in _read(root / _ATTRIBUTES)[0]:
            _append(root / _ATTRIBUTES, [_UNION])
            notes.append(f"added `{_UNION}` to {_ATTRIBUTES}, so that two branches' decisions merge")
    except Refusal as refusal:
        notes.append(f"{refusal}; add `{_UNION}` to it yourself")
    return notes


def _read(file: Path) -> tuple[str, str]:
    """Its text and encoding."""
    if not os.path.lexists(file):
        return "", "utf-8"
    if file.is_symlink() or not file.is_file():
        raise Refusal(f"{file.name} is not a plain file, so it is not written")
    if not (file.stat().st_mode & 0o222 and os.access(file, os.W_OK)):
        raise Refusal(f"{file.name} is read-only, so it is not written")
    try:
        text, encoding, _ = decode(file.read_bytes())
    except Unreadable as error:
        raise Refusal(f"{file.name}:{error.line}: {error.message}") from None
    return text, encoding


def _append(file: Path, lines: Sequence[str]) -> None:
    """In one write to the end, so that two commands at once both keep their lines."""
    text, encoding = _read(file)
    end = "\r\n" if "\r\n" in text else "\n"
    opening = end if text and not text.endswith("\n") else ""
    content = (opening + "".join(line + end for line in lines)).encode(encoding)
    try:
        with file.open("ab", buffering=0) as stream:
            # A disk that fills up takes a part, and raises nothing.
            if (written := stream.write(content)) < len(content):
                stream.truncate(stream.tell() - written)
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
    except OSError as error:
        raise Refusal(f"{file.name} is not written: {error.strerror}") from None
