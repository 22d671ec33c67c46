"""Whether the models and the stores work, found out by using them. Nothing is downloaded."""

import os
from pathlib import Path

from engramlint import models
from engramlint.engine.settings import Settings
from engramlint.scores import failures, open_store

_PROBE_KEY = b"engramlint doctor"
_PROBE = ("The door is open.", "The door is shut.")


def megabytes(size: int) -> str:
    return f"{size / 1e6:,.1f} MB" if size >= 100_000 else f"{size / 1e3:.0f} kB"


def needed_models(settings: Settings) -> list[str]:
    """Those that run, or would if V302 were on."""
    is_lite = settings["evolve.contradictions"] == "lite"
    return [models.EMBEDDER] if is_lite else [models.EMBEDDER, settings["evolve.judge"]]


def try_models(root: Path, settings: Settings) -> str:
    """Why they cannot run, which `status` then repeats; empty if they can."""
    try:
        models.load_embedder(download=False).embed(_PROBE)
        for judge in needed_models(settings)[1:]:
            models.load_judge(judge, download=False).logits([_PROBE])
            if models.blend(judge):
                models.load_judge(judge, download=False, second=True).logits([_PROBE])
    except (models.ModelError, ImportError) as error:
        # That a model is missing must not hide why its download failed.
        if all(map(models.is_built, needed_models(settings))):
            failures.remember_failure(root, str(error))
        return str(error)
    failures.forget_failure(root)
    return ""


def standing_failure(root: Path) -> failures.Failure | None:
    """The last failure of a model, unless one was built since."""
    failure = failures.last_failure(root)
    try:
        built = max((path.stat().st_mtime for path in models.model_dir().glob("[!.]*")), default=0)
    except OSError:
        built = 0
    return failure if failure and failure.time >= built else None


def try_store(root: Path, url: str) -> list[str]:
    """What is wrong with the local store, and with the shared one if there is a `url`."""
    troubles: list[str] = []
    with open_store(root, url, use_cache=True, note=troubles.append) as store:
        store.put({_PROBE_KEY: os.urandom(8)})
    return troubles
