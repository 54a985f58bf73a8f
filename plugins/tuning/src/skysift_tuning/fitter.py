"""Fits folds in parallel, and caches their scores on disk so that a study can resume."""

from collections.abc import Generator, Iterable
from concurrent.futures import BrokenExecutor, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue
from typing import Self
from zipfile import BadZipFile

import numpy as np

from skysift import Recipe
from skysift.tables import writing
from skysift_search.workers.choice import local_executor
from skysift_search.workers.worker import Worker
from skysift_tuning.readings import Reading
from skysift_tuning.variants import Fit, Variant


class Fitter:
    """Runs fits in this process if there is one worker, or else in worker processes that isolate crashes."""

    def __init__(self, workers: int | None, folder: Path | None) -> None:
        workers = local_executor(workers).workers
        self.folder, self.idle = folder, SimpleQueue[FitWorker]()
        self.from_earlier = set(folder.glob("*.npz") if folder else ())
        self.workers = [FitWorker() for _ in range(workers)] if workers > 1 else []
        self.threads = ThreadPoolExecutor(workers)
        for worker in self.workers:
            self.idle.put(worker)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.threads.shutdown(wait=False, cancel_futures=True)
        for worker in self.workers:
            worker.stop()
        self.threads.shutdown()

    def fit(self, jobs: Iterable[tuple[Variant, int]]) -> Generator[Fit, None, None]:
        """Yield each (variant, fold)'s fit in order. Closing the generator cancels those not yet started."""
        yield from (self.threads.map if self.workers else map)(self._fit_or_load, jobs)

    def _fit_or_load(self, job: tuple[Variant, int]) -> Fit:
        if self.folder is None:
            return self._fit(*job)
        path = self.folder / f"{job[0].digest}-{job[1]}.npz"
        with suppress(FileNotFoundError, BadZipFile, EOFError), np.load(path) as kept:
            return Fit(
                kept["scores"], kept["held_out"], float(kept["seconds"]), resumed=path in self.from_earlier
            )
        if not (fit := self._fit(*job)).failure:
            with writing(path) as draft:
                np.savez(draft, scores=fit.scores, held_out=fit.held_out, seconds=fit.seconds)
        return fit

    def _fit(self, variant: Variant, fold: int) -> Fit:
        if not self.workers:
            return variant.fit(fold)
        worker = self.idle.get()
        try:
            return worker.fit(variant, fold)
        finally:
            self.idle.put(worker)


class FitWorker:
    """A worker process that is sent each set of labelled stars only once, and is restarted if it dies."""

    reading: Reading | None

    def __init__(self) -> None:
        self.stopped = False
        self._start()

    def fit(self, variant: Variant, fold: int) -> Fit:
        # Retry once if the process has run an earlier fit, which may have caused the crash. On macOS, for
        # example, LightGBM and torch cannot share a process.
        for _ in range(1 if self.reading is None else 2):
            with suppress(BrokenExecutor):
                if variant.reading is not self.reading:
                    self.reading = variant.reading
                    self.worker.hold(self.reading).result()
                return self.worker.submit(_fit_in_worker, variant.recipe, fold).result()
            if not self.stopped:
                self._start()
        return Fit.failed("Its process died, perhaps from lack of memory. Try fewer workers.")

    def _start(self) -> None:
        self.worker, self.reading = Worker(), None
        # Sending it this class makes the process import Skysift while the stars are being read.
        self.worker.hold(Variant)

    def stop(self) -> None:
        self.stopped = True
        self.worker.stop()


def _fit_in_worker(reading: Reading, recipe: Recipe, fold: int) -> Fit:
    return Variant(recipe, reading).fit(fold)
