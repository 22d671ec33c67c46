"""Where engramlint keeps its own files, and how it writes any file."""

import os
import time
from contextlib import suppress
from pathlib import Path

# Windows refuses to replace a file that an editor, an indexer or a virus scanner has open for a moment.
_REPLACE_PAUSES = (0.01, 0.05, 0.1, 0.3, 0.5) if os.name == "nt" else ()


def cache_dir() -> Path:
    if chosen := os.environ.get("ENGRAMLINT_CACHE_DIR"):
        return Path(chosen).expanduser()
    import platformdirs

    return platformdirs.user_cache_path("engramlint", appauthor=False)


def user_config_file() -> Path:
    if chosen := os.environ.get("ENGRAMLINT_CONFIG_DIR"):
        return Path(chosen).expanduser() / "config.yaml"
    import platformdirs

    return platformdirs.user_config_path("engramlint", appauthor=False) / "config.yaml"


def shown_path(path: Path, folder: Path) -> str:
    """A path as seen from a folder, with `/`."""
    try:
        return Path(os.path.relpath(path, folder)).as_posix()
    except ValueError:  # On another drive.
        return path.as_posix()


def write_atomically(path: Path, content: bytes, *, durable: bool = True) -> None:
    """Replace a file in one step, keeping its mode. Readers see the old bytes or the new."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".engramlint-{os.urandom(6).hex()}.tmp")
    try:
        with temporary.open("xb") as file:
            if path.exists():
                os.chmod(temporary, path.stat().st_mode & 0o7777)
            file.write(content)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        _replace(temporary, path)
    except OSError as error:
        error.filename = os.fspath(path)  # Not the temporary name, or none as after a failed write.
        raise
    finally:
        with suppress(OSError):  # A read-only disk refuses even where there is nothing to delete.
            temporary.unlink()


def _replace(source: Path, target: Path) -> None:
    for pause in _REPLACE_PAUSES:
        try:
            return os.replace(source, target)
        except PermissionError:
            time.sleep(pause)
    os.replace(source, target)
