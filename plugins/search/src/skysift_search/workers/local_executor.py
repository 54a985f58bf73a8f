"""Runs a scan's chunks in this process, helped by worker processes."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Future
from contextlib import ExitStack
from itertools import chain, islice
from operator import call
from typing import Any

from pydantic import Field
from threadpoolctl import threadpool_limits

from skysift import Executor
from skysift_search.workers.worker import Worker

# One chunk to work on and one waiting keep a worker busy while this process does a chunk of its own.
CHUNKS_PER_WORKER = 2

Work = Callable[[Any], Any]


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
        with threadpool_limits(1), ExitStack() as stack:
            helpers = [_Helper(work, stack) for _ in range(processes - 1)]
            try:
                yield from _share_out(work, chunks, helpers)
            except BrokenExecutor:
                raise ChildProcessError("a worker process died, perhaps from lack of memory") from None


class _Helper:
    """A worker that takes no chunk until it has started, so that a short scan never waits for it."""

    def __init__(self, work: Work, stack: ExitStack) -> None:
        self.worker, self.jobs = Worker(), list[Future[Any]]()
        stack.callback(self.worker.stop)
        self.started = self.worker.hold(work)

    def has_fewer_jobs_than(self, count: int) -> bool:
        if not self.started.done():
            return False
        self.started.result()
        self.jobs = [job for job in self.jobs if not job.done()]
        return len(self.jobs) < count

    def give(self, chunk: Any) -> Future[Any]:
        self.jobs.append(self.worker.submit(call, chunk))
        return self.jobs[-1]


def _share_out(work: Work, chunks: Iterator[Any], helpers: list[_Helper]) -> Iterator[Any]:
    """In each round, take a chunk for this process, top up the helpers, and then do that chunk."""
    pending = deque[Future[Any]]()
    for chunk in chunks:
        pending.append(own := Future[Any]())
        for count in range(1, CHUNKS_PER_WORKER + 1):
            free = [helper for helper in helpers if helper.has_fewer_jobs_than(count)]
            pending += [helper.give(one) for helper, one in zip(free, chunks, strict=False)]
        try:
            own.set_result(work(chunk))
        except Exception as error:
            # It is raised in its turn, after the results of the chunks before it.
            own.set_exception(error)
        # Finished chunks wait in memory behind an unfinished one, so only a few may be pending.
        while pending and (pending[0].done() or len(pending) > 2 * CHUNKS_PER_WORKER * (len(helpers) + 1)):
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()
