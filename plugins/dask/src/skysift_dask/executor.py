"""Runs a scan's chunks on the workers of a dask.distributed scheduler."""

import pickle
import sys
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import suppress
from functools import cached_property
from typing import Any
from uuid import uuid4

from distributed import Client, Future, KilledWorker, WorkerPlugin, get_worker
from pydantic import Field

from skysift import Executor, InputError


class DaskExecutor(Executor):
    """Workers need the same Skysift, and the pool at the same paths. They may join and die during a scan."""

    scheduler: str = Field(min_length=1)
    """The scheduler's address, such as tcp://node:8786."""
    timeout: float = Field(10, gt=0)
    """Seconds to wait for the scheduler to answer."""

    def map(self, work: Callable[[Any], Any], chunks: Iterable[Any]) -> Iterator[Any]:
        name = f"skysift-{uuid4().hex}"
        with self._connect() as client:
            try:
                # Unlike scattered data, a plugin also reaches the workers that join later.
                client.register_plugin(_Work(pickle.dumps(work)), name)
                pending = deque[Future]()
                for at, chunk in enumerate(chunks):
                    if not pending and not _threads(client):
                        print(f"Waiting for a worker to join {self.scheduler}", file=sys.stderr)
                    # Earlier chunks get higher priority, because results are consumed in order.
                    pending.append(_submit(client, name, chunk, priority=-at))
                    while len(pending) > 3 * max(1, _threads(client)):
                        yield pending.popleft().result()
                while pending:
                    yield pending.popleft().result()
            except KilledWorker:
                raise ChildProcessError(
                    "one chunk killed several workers, perhaps from lack of memory"
                ) from None
            except CancelledError:
                raise ConnectionError(f"the scheduler at {self.scheduler} went away") from None
            finally:
                if client.status == "running":
                    with suppress(OSError):
                        client.unregister_worker_plugin(name)

    def _connect(self) -> Client:
        try:
            return Client(self.scheduler, timeout=self.timeout, set_as_default=False, direct_to_workers=True)
        except (OSError, ValueError) as error:
            raise InputError(
                f"--scheduler {self.scheduler}: no Dask scheduler answers ({error}). "
                "Give the address that `dask scheduler` prints, such as tcp://node:8786."
            ) from None


class _Work(WorkerPlugin):
    """The model, sent to each worker once."""

    def __init__(self, packed: bytes) -> None:
        self.packed = packed

    @cached_property
    def work(self) -> Callable[[Any], Any]:
        return pickle.loads(self.packed)


def _threads(client: Client) -> int:
    return sum(client.nthreads().values())


def _submit(client: Client, name: str, chunk: Any, priority: int) -> Future:
    with warnings.catch_warnings():
        # Chunks of a gzipped file include their bytes, so large tasks are expected.
        warnings.filterwarnings("ignore", "Sending large graph")
        # Send the chunk pickled, so that Dask does not scan it for tasks or unpickle it on the scheduler.
        return client.submit(_run_chunk, name, pickle.dumps(chunk), pure=False, priority=priority)


def _run_chunk(name: str, chunk: bytes) -> Any:
    plugin = get_worker().plugins[name]
    assert isinstance(plugin, _Work)
    return plugin.work(pickle.loads(chunk))
