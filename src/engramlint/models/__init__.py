"""The embedder and the NLI judge: download, quantize, keep and run. Knows nothing of engrams.

Importing this package is cheap. numpy, onnxruntime, tokenizers and huggingface_hub wait until a model
is loaded or built.
"""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from engramlint import terminal

from . import catalog, store
from .catalog import EMBEDDER, STOCK, TUNED, model_dir
from .errors import DamagedModelError, ModelError, UnbuiltModelError
from .store import Facts, Progress, disk_used, remove
from .tuning import Blend, read_adapter

if TYPE_CHECKING:
    from .tensors import Floats

__all__ = [
    "EMBEDDER",
    "EXITED",
    "STOCK",
    "TUNED",
    "Embedder",
    "Judge",
    "ModelError",
    "UnbuiltModelError",
    "blend",
    "calibration",
    "device",
    "disk_used",
    "embedder_id",
    "export",
    "is_built",
    "judge_id",
    "load_embedder",
    "load_judge",
    "model_dir",
    "precision",
    "pull",
    "reader_ids",
    "remove",
]

EXITED = -30.0
"""The logit of a pair that left at an early exit."""


class Embedder(Protocol):
    def embed(self, texts: Sequence[str]) -> Floats:
        """Unit vectors, [len(texts), 384]."""


class Judge(Protocol):
    def logits(self, pairs: Sequence[tuple[str, str]], *, early_exit: bool = True) -> list[float]:
        """The uncalibrated log-odds of a contradiction for each pair, read in the given order."""

    def exit_logits(self, pairs: Sequence[tuple[str, str]]) -> list[list[float]]:
        """For each pair, the logit of every early exit and then the final one."""


def embedder_id() -> str:
    """A cache key that changes whenever the vectors would."""
    return _in_use(EMBEDDER).name


def judge_id(name: str = TUNED) -> str:
    """A cache key that changes whenever the raw logits would."""
    folder = _in_use(name)
    if name == TUNED:
        return f"{folder.name}-{catalog.fingerprint(read_adapter().exits)}"
    if name == STOCK:
        return folder.name
    try:
        return f"{folder.name}-{catalog.fingerprint(store.read_manifest(folder)['checksum'])}"
    except DamagedModelError:
        return f"{folder.name}-absent"  # Loading it will say what to do.


def reader_ids(name: str = TUNED) -> tuple[str, str]:
    """As `judge_id`, for the logits of the first and the second reader. The first's outlast a new second."""
    whole = judge_id(name)
    if name != TUNED:
        return whole, f"{whole}-second"
    adapter = read_adapter()
    first = f"{catalog.tuned_name(adapter._replace(second=None))}-{catalog.fingerprint(adapter.exits)}"
    return first, f"{catalog.tuned_name(adapter)}-second"


def calibration(name: str = TUNED) -> tuple[float, float]:
    """Scale and shift, such that the probability is sigmoid(scale * logit + shift)."""
    if name != TUNED:
        return 1.0, 0.0
    adapter = read_adapter()
    return adapter.scale, adapter.shift


def blend(name: str = TUNED) -> Blend | None:
    """When a judge asks its second reader, and how the answer counts. None if it has only one."""
    second = read_adapter().second if name == TUNED else None
    return second.blend if second else None


def is_built(name: str) -> bool:
    return precision(name) is not None


def precision(name: str) -> str | None:
    """`int8`, `fp32` if quantization failed its self-check, or None if the model is not built."""
    try:
        return str(store.read_manifest(catalog.folder_of(name))["facts"]["precision"])
    except ModelError:
        return None


def device() -> str:
    """The provider, instruction set and number of threads that the models run on."""
    from .runtime import describe_device

    return describe_device()


def load_embedder(*, download: bool, progress: Progress = terminal.say) -> Embedder:
    """With `download`, a missing or damaged model is fetched and built; without, that is a ModelError."""
    folder, _ = _provide(EMBEDDER, download, progress)
    from . import embedder

    return embedder.Embedder(folder)


def load_judge(
    name: str = TUNED, *, download: bool, progress: Progress = terminal.say, second: bool = False
) -> Judge:
    """`tuned`, `stock` or the name of an exported model. `download` is as for `load_embedder`.

    `second` gives the second reader of a judge that has a `blend`.
    """
    if name == EMBEDDER:
        raise ModelError("the embedder is not a judge; use `tuned`, `stock` or the name of an exported model")
    folder, facts = _provide(name, download, progress)
    if name not in (TUNED, STOCK):
        from .exported import ExportedJudge

        return ExportedJudge(folder, facts)
    from .deberta import LARGE
    from .judge import SegmentedJudge

    if second:
        return SegmentedJudge(folder / catalog.SECOND_FOLDER, size=LARGE)
    return SegmentedJudge(folder, read_adapter().exits if name == TUNED else ())


def pull(names: Iterable[str] = (EMBEDDER, TUNED), *, progress: Progress = terminal.say) -> list[Path]:
    """Build the models that are missing, and those whose files fail a full checksum."""
    return [_provide(name, True, progress, thorough=True)[0] for name in names]


def export(source: str, *, progress: Progress = terminal.say) -> str:
    """Bring in an NLI checkpoint from the hub or a folder, through optimum. Returns the judge's name."""
    from .exporting import export_checkpoint

    return export_checkpoint(source, progress)


def _in_use(name: str) -> Path:
    """A run that finds all its scores stored loads no model, and yet must not lose the build."""
    folder = catalog.folder_of(name)
    store.mark_used(folder)
    return folder


def _provide(name: str, download: bool, say: Progress, *, thorough: bool = False) -> tuple[Path, Facts]:
    folder = _in_use(name)
    try:
        return folder, store.verify(folder, thorough=thorough)
    except DamagedModelError as error:
        exists = os.path.exists(folder)
        if not download or name not in catalog.BUILT_IN:
            why = error if exists else f"the model `{name}` is not in {folder.parent}"
            kind = UnbuiltModelError if name in catalog.BUILT_IN else ModelError
            raise kind(f"{why}; run {catalog.remedy(name)}") from error
        if exists:
            say(f"{error}; building it again")

    def make(staged: Path) -> Facts:
        from . import build

        if name == EMBEDDER:
            return build.build_embedder(staged, say)
        return build.build_judge(staged, say, read_adapter() if name == TUNED else None)

    return folder, store.install(folder, make, say)
