"""The shared store's URL as it may be shown, and the name by which its clients know an archive."""

import re
import subprocess
from pathlib import Path

SCHEMES = ("postgresql://", "postgres://")
# With an `@` anywhere else, a password that was not percent-encoded could pass for a host or a database.
_UNAMBIGUOUS = re.compile(
    r"postgres(?:ql)?://(?:[^@/?]*@)?((?:[\w.%,-]|:\d+|\[[\w:.%]*\])*(?:/[\w.%-]*)?)(?:\?[^@]*)?"
)
_HOSTED = re.compile(r"(?!file:)[^/\\:]{2,}:")


def is_unambiguous(url: str) -> bool:
    return bool(_UNAMBIGUOUS.fullmatch(url))


def shown_url(url: str) -> str:
    """Host, port and database, and never a user, a password or an option."""
    match = _UNAMBIGUOUS.fullmatch(url)
    return f"postgresql://{match[1]}" if match else "(hidden)" if url else ""


def shared_name(root: Path) -> str:
    """The hosted repository's name and the archive's folder in it.

    Neither the path nor the first commit would do: clones lie anywhere, and CI's are shallow. Archives
    without a hosted `origin` have nothing that their copies are sure to share, so they go by one name.
    """
    top = next((above for above in (root, *root.parents) if (above / ".git").exists()), None)
    if top is None:
        return ""
    try:
        command = ["git", "-C", str(top), "config", "--get", "remote.origin.url"]
        origin = subprocess.run(command, capture_output=True, stdin=subprocess.DEVNULL, check=False).stdout
    except OSError:
        return ""
    url = origin.decode(errors="replace").strip().rstrip("/").lower().removesuffix(".git")
    if not _HOSTED.match(url):
        return ""
    return f"{re.split('[/:]', url)[-1]}/{root.relative_to(top).as_posix()}"
