"""Which executor a scan runs on."""

from skysift.components import Executor
from skysift.cores import available_cores
from skysift.errors import InputError
from skysift.options import validate
from skysift.registry import installed

# Each holds its own copy of the model, and a shared machine may have a hundred cores.
MOST_WORKERS_UNASKED = 8


def choose_executor(workers: int | None = None, scheduler: str | None = None) -> Executor:
    """Local processes, or a cluster: Dask's, unless an executor is named as in `NAME://ADDRESS`."""
    if scheduler is None:
        count = min(available_cores(), MOST_WORKERS_UNASKED) if workers is None else workers
        return validate(installed().find("executor", "local").load(), {"workers": count}, "")
    if workers is not None:
        raise InputError("--workers counts local processes, and --scheduler uses a cluster's. Give only one.")
    scheme = scheduler.partition("://")[0]
    name = scheme if any(entry.name == scheme for entry in installed().of_kind("executor")) else "dask"
    cluster: Executor = validate(installed().find("executor", name).load(), {"scheduler": scheduler}, "")
    # An empty scan, so that a wrong address is told before any training.
    list(cluster.map(str, []))
    return cluster
