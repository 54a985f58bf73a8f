"""Runs a scan's chunks in this process, helped by worker processes."""

import pickle
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Future
from contextlib import ExitStack
from functools import partial
from itertools import chain, islice
from queue import SimpleQueue
from threading import Thread
from typing import Any

import cloudpickle
from pydantic import Field
from threadpoolctl import threadpool_limits

from skysift.components import Executor
from skysift.workers import worker_process

Work = Callable[[Any], Any]
Jobs = SimpleQueue[tuple[Future[Any], Any] | None]

_work: Work


class LocalExecutor(Executor):
    """This process is the first worker, so no core waits while the others start."""

    workers: int = Field(1, ge=1, le=1024)
    """Processes, of one core each when there are several."""

    def map(self, work: Work, chunks: Iterable[Any]) -> Iterator[Any]:
        chunks = iter(chunks)
        first = deque(islice(chunks, self.workers))
        workers = len(first)
        chunks = chain((first.popleft() for _ in range(workers)), chunks)
        if workers <= 1:
            yield from map(work, chunks)
            return
        jobs, pending = Jobs(), deque[Future[Any]]()
        with ExitStack() as stack:
            stack.enter_context(threadpool_limits(1))
            packed = cloudpickle.dumps(work)
            for _ in range(workers - 1):
                _start_process(packed, jobs, stack)
            here = Thread(target=_serve_here, args=(work, jobs), daemon=True)
            here.start()
            try:
                for chunk in chunks:
                    pending.append(Future())
                    jobs.put((pending[-1], chunk))
                    # Enough to keep every worker busy, and no more, as finished chunks wait in memory.
                    while pending and (len(pending) > 2 * workers or pending[0].done()):
                        yield pending.popleft().result()
                while pending:
                    yield pending.popleft().result()
            except BrokenExecutor:
                raise ChildProcessError("a worker process died, perhaps for want of memory") from None
            finally:
                for future in pending:
                    future.cancel()
                for _ in range(workers):
                    jobs.put(None)
                here.join()


def _serve(work: Work, jobs: Jobs) -> None:
    for future, chunk in iter(jobs.get, None):
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(work(chunk))
            except BaseException as error:
                future.set_exception(error)


def _serve_here(work: Work, jobs: Jobs) -> None:
    # OpenMP keeps its limit for each thread.
    threadpool_limits(1, "openmp")
    _serve(work, jobs)


def _start_process(packed: bytes, jobs: Jobs, stack: ExitStack) -> None:
    """A worker that takes its first chunk only when it is ready, so that a short scan never waits for it."""
    process = worker_process()
    stack.callback(process.shutdown, kill_workers=True)
    ready = process.submit(_unpack, packed)

    def send(chunk: Any) -> Any:
        ready.result()
        return process.submit(_do, chunk).result()

    ready.add_done_callback(lambda _: Thread(target=partial(_serve, send, jobs), daemon=True).start())


def _unpack(packed: bytes) -> None:
    global _work
    _work = pickle.loads(packed)


def _do(chunk: Any) -> Any:
    return _work(chunk)
