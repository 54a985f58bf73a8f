"""Runs a scan's chunks in this process, helped by worker processes.

Each process has a thread here that takes chunks from one queue. That leaves the main thread free to cut the
pool and save the results, which makes a two-core scan about a tenth faster than taking turns at both jobs.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Future
from contextlib import ExitStack
from itertools import chain, islice
from operator import call
from queue import SimpleQueue
from threading import Thread
from typing import Any

from pydantic import Field
from threadpoolctl import threadpool_limits

from skysift import Executor
from skysift_search.workers.worker import Worker

Work = Callable[[Any], Any]
# Each job is a chunk with the future for its result. None tells a thread to stop.
Jobs = SimpleQueue[tuple[Future[Any], Any] | None]


class LocalExecutor(Executor):
    """This process is the first worker, so no core waits while the others start."""

    workers: int = Field(1, ge=1, le=1024)
    """Processes, of one core each when there are several."""

    def map(self, work: Work, chunks: Iterable[Any]) -> Iterator[Any]:
        # A short scan needs no more processes than it has chunks.
        chunks = iter(chunks)
        first = deque(islice(chunks, self.workers))
        processes = len(first)
        chunks = chain((first.popleft() for _ in range(processes)), chunks)
        if processes <= 1:
            yield from map(work, chunks)
            return
        jobs, pending = Jobs(), deque[Future[Any]]()
        with threadpool_limits(1), ExitStack() as stack:
            for _ in range(processes - 1):
                _start_worker(work, jobs, stack)
            here = Thread(target=_serve_here, args=(work, jobs), daemon=True)
            here.start()
            try:
                for chunk in chunks:
                    pending.append(Future())
                    jobs.put((pending[-1], chunk))
                    # Finished chunks wait in memory, so only enough are queued to keep every process busy.
                    while pending and (len(pending) > 2 * processes or pending[0].done()):
                        yield pending.popleft().result()
                while pending:
                    yield pending.popleft().result()
            except BrokenExecutor:
                raise ChildProcessError("a worker process died, perhaps from lack of memory") from None
            finally:
                for future in pending:
                    future.cancel()
                for _ in range(processes):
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
    # OpenMP keeps a separate limit for each thread.
    threadpool_limits(1, "openmp")
    _serve(work, jobs)


def _start_worker(work: Work, jobs: Jobs, stack: ExitStack) -> None:
    """The worker takes its first chunk only when it is ready, so that a short scan never waits for it."""
    worker = Worker()
    stack.callback(worker.stop)
    ready = worker.hold(work)

    def send(chunk: Any) -> Any:
        ready.result()
        return worker.submit(call, chunk).result()

    ready.add_done_callback(lambda _: Thread(target=_serve, args=(send, jobs), daemon=True).start())
