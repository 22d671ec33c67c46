"""Pinned checkpoint files, through huggingface_hub and its cache."""

from __future__ import annotations

import errno
import logging
import os
from pathlib import Path

from .catalog import Checkpoint
from .errors import ModelError, summary
from .store import Progress, sha256, write_failure

_DISK_ERRORS = (errno.ENOSPC, errno.EDQUOT, errno.EROFS, errno.EACCES, errno.ENOTDIR, errno.EEXIST)
_RUST_DISK_FULL = 112 if os.name == "nt" else errno.ENOSPC


def fetch(checkpoint: Checkpoint, filename: str, say: Progress) -> Path:
    """The local path of one file, with its checksum verified."""
    from huggingface_hub import try_to_load_from_cache

    expected = checkpoint.sha256[filename]
    try:
        cached = try_to_load_from_cache(checkpoint.repository, filename, revision=checkpoint.revision)
        if isinstance(cached, str) and sha256(Path(cached)) == expected:
            return Path(cached)
    except OSError:
        cached = None
    say(f"downloading {filename} of {checkpoint.repository}")
    path = _download(checkpoint, filename, again=isinstance(cached, str))
    if sha256(path) != expected:
        raise ModelError(
            f"the downloaded {filename} of {checkpoint.repository} has the wrong checksum; "
            "check any proxy or HF_ENDPOINT mirror, then run `engramlint model pull`"
        )
    return path


def _download(checkpoint: Checkpoint, filename: str, *, again: bool) -> Path:
    from huggingface_hub import constants, get_hf_file_metadata, hf_hub_download, hf_hub_url

    # The library logs every retry, which would bury our one line.
    logger = logging.getLogger("huggingface_hub")
    level = logger.level
    if level == logging.WARNING:
        logger.setLevel(logging.ERROR)
    try:
        # Ask once first: with no network, the download itself would retry for half a minute.
        url = hf_hub_url(checkpoint.repository, filename, revision=checkpoint.revision)
        get_hf_file_metadata(url, timeout=constants.HF_HUB_ETAG_TIMEOUT)
        return Path(
            hf_hub_download(
                checkpoint.repository, filename, revision=checkpoint.revision, force_download=again
            )
        )
    except Exception as error:  # Its errors come from whichever HTTP library the installed version uses.
        if disk_error := _disk_error(error):
            raise write_failure(disk_error, constants.HF_HUB_CACHE, "HF_HUB_CACHE") from error
        why = "HF_HUB_OFFLINE is set" if constants.HF_HUB_OFFLINE else summary(error.__cause__ or error)
        raise ModelError(
            f"cannot download {checkpoint.repository} ({why}); "
            "run `engramlint model pull` once with network access"
        ) from error
    finally:
        logger.setLevel(level)


def _disk_error(error: Exception) -> OSError | None:
    # The hub's transfers are written in Rust, whose errors have their number only in the text.
    if isinstance(error, OSError) and error.errno in _DISK_ERRORS:
        return error
    is_full = f"(os error {_RUST_DISK_FULL})" in str(error)
    return OSError(errno.ENOSPC, os.strerror(errno.ENOSPC)) if is_full else None
