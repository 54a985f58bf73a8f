"""Scans on a Dask cluster."""

from skysift import Record, hookimpl


@hookimpl
def skysift_executors() -> list[Record]:
    summary = "The workers of a Dask cluster: --scheduler ADDRESS"
    citation = "Rocklin 2015, Proceedings of the 14th Python in Science Conference"
    return [Record("dask", summary, "skysift_dask.executor:DaskExecutor", citation, ("distributed",))]
