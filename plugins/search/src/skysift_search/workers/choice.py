"""Which executor a scan runs on."""

from skysift import Executor, InputError, installed, validate
from skysift.tables import available_cores
from skysift_search.workers.local_executor import LocalExecutor

# Each worker holds its own copy of the model, and a shared machine may have a hundred cores.
MOST_WORKERS_UNASKED = 8


def local_executor(workers: int | None = None) -> LocalExecutor:
    count = min(available_cores(), MOST_WORKERS_UNASKED) if workers is None else workers
    return validate(LocalExecutor, {"workers": count}, "")


def choose_executor(workers: int | None = None, scheduler: str | None = None) -> Executor:
    """Local processes, or a cluster: Dask's, unless an executor is named as in `NAME://ADDRESS`."""
    if scheduler is None:
        return local_executor(workers)
    if workers is not None:
        raise InputError("--workers counts local processes, and --scheduler uses a cluster's. Give only one.")
    scheme = scheduler.partition("://")[0]
    name = scheme if any(entry.name == scheme for entry in installed().of_kind("executor")) else "dask"
    cluster: Executor = validate(installed().find("executor", name).load(), {"scheduler": scheduler}, "")
    # An empty scan reports a wrong address now, and not after the training.
    list(cluster.map(str, []))
    return cluster
