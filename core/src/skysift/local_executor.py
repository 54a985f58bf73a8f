"""Runs a scan's chunks in this process, or in worker processes."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from multiprocessing import get_context
from typing import Any

from pydantic import Field
from threadpoolctl import threadpool_limits

from skysift.components import Executor

_work: Callable[[Any], Any]


class LocalExecutor(Executor):
    workers: int = Field(1, ge=1, le=1024)
    """Processes, of one core each when there are several."""

    def map(self, work: Callable[[Any], Any], chunks: Iterable[Any]) -> Iterator[Any]:
        if self.workers == 1:
            yield from map(work, chunks)
            return
        # Spawned, as forking after OpenMP has started can hang.
        with ProcessPoolExecutor(self.workers, get_context("spawn"), _start_worker, (work,)) as pool:
            running: deque[Future[Any]] = deque()
            for chunk in chunks:
                running.append(pool.submit(_do, chunk))
                if len(running) > 2 * self.workers:
                    yield running.popleft().result()
            while running:
                yield running.popleft().result()


def _start_worker(work: Callable[[Any], Any]) -> None:
    global _work
    _work = work
    os.environ["OMP_NUM_THREADS"] = "1"
    threadpool_limits(1)


def _do(chunk: Any) -> Any:
    return _work(chunk)
