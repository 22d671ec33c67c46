"""Threads that each work on a batch of their own, which scales better than threads inside a product."""

import ctypes
import os
import platform
from concurrent.futures import ThreadPoolExecutor

import torch

M_TRIM_THRESHOLD, M_MMAP_MAX, M_ARENA_MAX = -1, -4, -8


def _prepare_thread() -> None:
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)


def start() -> ThreadPoolExecutor:
    if platform.libc_ver()[0] == "glibc":
        # Keep freed memory: otherwise every large tensor pays for fresh pages.
        for option, value in (M_TRIM_THRESHOLD, 2**31 - 1), (M_MMAP_MAX, 0), (M_ARENA_MAX, 1):
            ctypes.CDLL(None).mallopt(option, value)
    _prepare_thread()
    return ThreadPoolExecutor(os.cpu_count(), initializer=_prepare_thread)
