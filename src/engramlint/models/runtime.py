"""onnxruntime sessions, and the threads that run them.

Runs are small and unpadded, and each has one thread to itself. So activations stay in the core's cache,
every operator is spread over the cores, and no thread spins while it waits for another.
"""

from __future__ import annotations

import importlib
import os
import platform
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import onnxruntime as ort
from numpy.typing import NDArray

from .errors import ModelError, summary
from .tensors import Floats

T = TypeVar("T")
R = TypeVar("R")

PROVIDER = "CPUExecutionProvider"
_MAX_THREADS = 8  # Each needs memory for its own activations.


def thread_count() -> int:
    if chosen := os.environ.get("ENGRAMLINT_THREADS"):
        if not chosen.isdecimal() or int(chosen) < 1:
            raise ModelError(f"ENGRAMLINT_THREADS is {chosen!r}; set it to a whole number above zero")
        return int(chosen)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, _MAX_THREADS)


def parallel(
    function: Callable[[T], R], items: Sequence[T], cost: Callable[[T], int] | None = None
) -> list[R]:
    """The results in order. The costliest items start first, so that no thread idles long at the end."""
    order = sorted(range(len(items)), key=lambda number: -cost(items[number]) if cost else 0)
    pool = ThreadPoolExecutor(thread_count())
    try:
        runs = {number: pool.submit(function, items[number]) for number in order}
        return [runs[number].result() for number in range(len(items))]
    finally:
        pool.shutdown(cancel_futures=True)  # Ctrl-C must not wait for the whole queue.


@cache
def _prepare() -> None:
    ort.disable_telemetry_events()
    # One arena for all sessions, or each segment of the judge would keep its own peak.
    memory = ort.OrtMemoryInfo("Cpu", ort.OrtAllocatorType.ORT_ARENA_ALLOCATOR, 0, ort.OrtMemType.DEFAULT)
    ort.create_and_register_allocator(memory, ort.OrtArenaCfg(0, -1, -1, -1))


class Session:
    def __init__(self, path: Path, *, optimize: bool = False) -> None:
        """Our own graphs are written in their final form; `optimize` is for exported ones."""
        _prepare()
        options = ort.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.enable_mem_pattern = False  # It keeps a plan for every length that it has seen.
        options.log_severity_level = 4
        options.add_session_config_entry("session.use_env_allocators", "1")
        options.add_session_config_entry("session.use_device_allocator_for_initializers", "1")
        if not optimize:
            options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
        self._path = path
        try:
            self._session = ort.InferenceSession(str(path), options, providers=[PROVIDER])
        except Exception as error:  # onnxruntime's errors share no narrower base.
            raise self._failure(error) from error
        self.inputs: list[str] = [item.name for item in self._session.get_inputs()]
        self._outputs: list[str] = [item.name for item in self._session.get_outputs()]

    def run(self, inputs: Mapping[str, NDArray[Any]]) -> dict[str, Floats]:
        try:
            return dict(zip(self._outputs, self._session.run(self._outputs, inputs), strict=True))
        except Exception as error:
            raise self._failure(error) from error

    def _failure(self, error: Exception) -> ModelError:
        return ModelError(
            f"onnxruntime {ort.__version__} cannot run {self._path} ({summary(error)}); "
            "free some memory, or upgrade onnxruntime and run `engramlint model remove`"
        )


def describe_device() -> str:
    return f"{PROVIDER}, {platform.machine()} {_instruction_set()}, {thread_count()} threads"


def _instruction_set() -> str:
    """onnxruntime does not tell its choice, so this follows its order over the features that numpy found."""
    core = "numpy.core" if np.__version__.startswith("1.") else "numpy._core"
    features = getattr(importlib.import_module(f"{core}._multiarray_umath"), "__cpu_features__", {})
    found = {name.lower() for name, has in features.items() if has}
    if (cpuinfo := Path("/proc/cpuinfo")).exists():  # numpy does not look for the newest ones.
        found |= set(cpuinfo.read_text(errors="replace").split()) & {"amx_int8", "avx_vnni", "i8mm"}
    labels = {
        "amx_int8": "AMX",
        "avx512vnni": "AVX-512 VNNI",
        "avx512bw": "AVX-512",
        "avx_vnni": "AVX-VNNI",
        "avx2": "AVX2",
        "sse2": "SSE",
        "i8mm": "NEON I8MM",
        "asimddp": "NEON dot product",
        "asimd": "NEON",
    }
    return next((label for feature, label in labels.items() if feature in found), "generic")
