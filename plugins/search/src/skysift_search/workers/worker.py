"""One worker process, which is sent a large value once and then many small jobs that use it."""

import os
import pickle
import signal
import time
from collections.abc import Callable
from concurrent.futures import Future
from threading import Thread
from typing import Any

import cloudpickle

ENVIRONMENT = {
    # There is a worker for each core, so each keeps to one thread.
    **dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1"),
    # Loky would replace a worker that grows by 300 MB, and the new one would have lost its value.
    "LOKY_MAX_MEMORY_LEAK_SIZE": "1e18",
}

_held: Any


class Worker:
    """It leaves Ctrl-C to this process and dies with it. If it dies first, jobs raise `BrokenExecutor`."""

    def __init__(self) -> None:
        # Unlike multiprocessing, loky neither forks after OpenMP has started nor reruns the user's script.
        from loky import ProcessPoolExecutor

        self._process = ProcessPoolExecutor(1, initializer=_follow, initargs=(os.getpid(),), env=ENVIRONMENT)

    def hold(self, value: Any) -> Future[None]:
        """Send the value that later jobs will use. The process starts, if it has not yet."""
        # Pickled now, as the caller may go on to change the value.
        return self._process.submit(_hold, cloudpickle.dumps(value))

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Future[Any]:
        """Queue `function(held value, *arguments)`."""
        return self._process.submit(_call, function, *arguments)

    def stop(self) -> None:
        self._process.shutdown(kill_workers=True)


def _hold(pickled: bytes) -> None:
    global _held
    _held = pickle.loads(pickled)


def _call(function: Callable[..., Any], *arguments: Any) -> Any:
    return function(_held, *arguments)


def _follow(parent: int) -> None:
    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    Thread(target=watch, daemon=True).start()
