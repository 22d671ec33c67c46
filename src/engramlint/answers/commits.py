"""What git knows of one file: the commits that changed it, its versions, and who wrote a line."""

import tempfile
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from engramlint.archive.git import GitError, run_git

_LOG = (
    *("--literal-pathspecs", "log", "--topo-order", "--raw", "--no-abbrev", "-z"),
    *("--no-show-signature", "--no-ext-diff", "--root", "--encoding=UTF-8"),
    "--format=%x00%H%x00%aN%x00%aI%x00%ct%x00%s",
)


class Commit(NamedTuple):
    id: str
    author: str
    when: str
    committed: str
    subject: str
    old_blobs: list[str]
    """The file in each parent; none if it is new."""
    new_blob: str
    old_path: str
    path: str


def commits_of(top: Path, path: str) -> list[Commit]:
    """Oldest first, across renames."""
    try:
        run_git(top, "rev-parse", "--verify", "HEAD")
    except GitError:
        return []
    commits = list(_log(top, "--follow", "--", path))[::-1]
    paths = {commit.path for commit in commits}
    # `--follow` leaves out merges, and with them how a conflict was settled.
    for merge in list(_log(top, "--merges", "--full-history", "-c", "--", *paths))[::-1] if paths else ():
        earlier = [n for n, commit in enumerate(commits) if commit.new_blob in merge.old_blobs]
        earlier = [n for n in earlier if int(commits[n].committed) <= int(merge.committed)]
        if earlier:
            commits.insert(earlier[-1] + 1, merge)
    return commits


def blobs(top: Path, names: list[str]) -> Iterator[tuple[str, bytes]]:
    """Those that exist, read by one process."""
    names = [name for name in dict.fromkeys(names) if name and "\n" not in name]
    with tempfile.TemporaryFile() as request:
        request.write("".join(f"{name}\n" for name in names).encode(errors="surrogateescape"))
        request.seek(0)
        output = run_git(top, "cat-file", "--batch", istream=request)
    offset = 0
    for name in names:
        end = output.index(b"\n", offset)
        size = output[offset:end].rpartition(b" ")[2]
        offset = end + 1
        if size.isdigit():
            yield name, output[offset : offset + int(size)]
            offset += int(size) + 1


def blame(root: Path, path: str, line: int) -> str | None:
    """Who last changed a line, and on which day. None where git does not know."""
    with suppress(GitError):
        output = run_git(root, "blame", "--porcelain", "--no-textconv", f"-L{line},{line}", "--", path)
        first, *rows = output.decode(errors="replace").split("\n")
        if not first.partition(" ")[0].strip("0"):
            return "not committed yet"
        fields = dict(row.partition(" ")[::2] for row in rows)
        return f"{fields['author']}, {datetime.fromtimestamp(int(fields['author-time']), UTC).date()}"
    return None


def _log(top: Path, *arguments: str) -> Iterator[Commit]:
    fields = iter(run_git(top, *_LOG, *arguments).decode(errors="surrogateescape").split("\0"))
    header = ("", "", "", "", "")
    for field in map(str.strip, fields):
        if field.startswith(":"):
            parents = field.count(":")
            *old_blobs, new_blob, status = field.split(" ")[parents + 1 :]
            old_path = next(fields)
            path = next(fields) if status[0] in "RC" and parents == 1 else old_path
            # Git follows a note back into any other that it resembles, which has a history of its own.
            if status[0] in "AC" and parents == 1:
                old_blobs, old_path = [], ""
            yield Commit(*header, old_blobs, new_blob, old_path, path)
            if status[0] == "C":
                return
        elif field:
            header = (field, next(fields), next(fields), next(fields), next(fields))
