"""Worker processes. Importing this is quick, so that they can start while this process loads the rest."""

import ctypes
import os
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from threading import Thread
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from loky import ProcessPoolExecutor

ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")
# Loky would replace a worker that grows by 300 MB, and the new one would have no model.
NEVER_REPLACED = {"LOKY_MAX_MEMORY_LEAK_SIZE": "1e18"}
M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3

_started: list["ProcessPoolExecutor"] = []


def worker_process() -> "ProcessPoolExecutor":
    """One process of one thread, which leaves Ctrl-C to this one and dies with it."""
    return _started.pop() if _started else _new_process()


@contextmanager
def started_early(count: int) -> Iterator[None]:
    """Within the block, `worker_process` first hands out processes that began their imports on entry."""
    try:
        for _ in range(count):
            _started.append(_new_process())
            _started[-1].submit(_import_for_scan)
        yield
    finally:
        while _started:
            _started.pop().shutdown(kill_workers=True)


@cache
def keep_freed_memory() -> None:
    """Have glibc reuse one batch's arrays for the next. Mapping them afresh slows scans and fits."""
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(M_MMAP_THRESHOLD, 2**25)
        mallopt(M_TRIM_THRESHOLD, 2**26)


def _new_process() -> "ProcessPoolExecutor":
    # Unlike multiprocessing, loky neither forks after OpenMP has started nor runs the user's script again.
    from loky import ProcessPoolExecutor

    return ProcessPoolExecutor(
        1, initializer=_follow, initargs=(os.getpid(),), env=ONE_THREAD | NEVER_REPLACED
    )


def _follow(parent: int) -> None:
    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    keep_freed_memory()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    Thread(target=watch, daemon=True).start()


def _import_for_scan() -> None:
    import pyarrow

    import skysift.scan  # noqa: F401

    # Its first array makes Arrow import pandas.
    pyarrow.array([0])
