"""Fits single folds, side by side, and keeps their scores on disk so that a study can resume."""

import hashlib
import json
import time
from collections.abc import Generator, Iterable
from concurrent.futures import BrokenExecutor, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from queue import SimpleQueue
from typing import Self, cast
from zipfile import BadZipFile

import numpy as np

from skysift import (
    HELD_OUT,
    Evaluation,
    InputError,
    Labelled,
    LocalExecutor,
    Pipeline,
    Recipe,
    choose_executor,
    versions,
    worker_process,
    writing,
)
from skysift_tuning.readings import Reading

_labelled: Labelled


@dataclass(frozen=True)
class Fit:
    """One member's scores for the stars it never saw, or why it has none."""

    scores: np.ndarray
    held_out: np.ndarray
    seconds: float
    failure: str = ""
    resumed: bool = False

    @classmethod
    def failed(cls, cause: str) -> "Fit":
        return cls(np.empty(0), np.empty(0), 0, cause)


@dataclass(frozen=True)
class Variant:
    """A recipe, with the stars it is tried on."""

    recipe: Recipe
    reading: Reading

    @cached_property
    def pipeline(self) -> Pipeline:
        return Pipeline(self.recipe, self.reading.labelled)

    @cached_property
    def digest(self) -> str:
        """Of everything that its scores depend on. The reading stands for `[data]`."""
        recipe, options = self.recipe.document(), self.recipe.evaluate
        steps = [recipe.get(key) for key in ("seed", "features", "resampler", "graph", "model")]
        split = [options.folds, options.holdout, options.validation]
        text = json.dumps([steps, split, self.reading.digest, versions(self.recipe)])
        return hashlib.sha256(text.encode()).hexdigest()[:32]

    @property
    def jobs(self) -> list[tuple["Variant", int]]:
        return [(self, fold) for fold in range(self.recipe.evaluate.folds)]

    def evaluation(self, fits: list[Fit]) -> Evaluation:
        """Just what `evaluate` would find: for every fold's stars, or for the hold-out's if there is one."""
        held_out = [fit.held_out for fit in fits] if self.recipe.evaluate.holdout else []
        training = self.pipeline.remember([fit.scores for fit in fits], held_out)
        return Evaluation.of(training, self.reading.labelled.task, self.recipe)


class Fitter:
    """With one worker, fits run in this process. With more, a fit that crashes takes down no other."""

    def __init__(self, workers: int | None, folder: Path | None) -> None:
        workers = cast(LocalExecutor, choose_executor(workers)).workers
        self.folder, self.idle = folder, SimpleQueue[Worker]()
        self.workers = [Worker() for _ in range(workers)] if workers > 1 else []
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
        """Each variant's fit for its fold, in order. Closing this drops those that have not begun."""
        yield from (self.threads.map if self.workers else map)(self._fit_or_recall, jobs)

    def _fit_or_recall(self, job: tuple[Variant, int]) -> Fit:
        if self.folder is None:
            return self._fit(*job)
        path = self.folder / f"{job[0].digest}-{job[1]}.npz"
        with suppress(FileNotFoundError, BadZipFile, EOFError), np.load(path) as kept:
            return Fit(kept["scores"], kept["held_out"], float(kept["seconds"]), resumed=True)
        if not (fit := self._fit(*job)).failure:
            with writing(path) as draft:
                np.savez(draft, scores=fit.scores, held_out=fit.held_out, seconds=fit.seconds)
        return fit

    def _fit(self, variant: Variant, fold: int) -> Fit:
        if not self.workers:
            return _fit_fold(variant.recipe, fold, variant.reading.labelled)
        worker = self.idle.get()
        try:
            return worker.fit(variant, fold)
        finally:
            self.idle.put(worker)


class Worker:
    """A process that is sent each reading once, and is replaced if it dies."""

    reading: Reading | None

    def __init__(self) -> None:
        self.stopped = False
        self._start()

    def fit(self, variant: Variant, fold: int) -> Fit:
        # An earlier fit may be to blame for a crash: on macOS, LightGBM and torch cannot share a process.
        for _ in range(1 if self.reading is None else 2):
            news = None if variant.reading is self.reading else variant.reading.labelled
            self.reading = variant.reading
            with suppress(BrokenExecutor):
                return self.process.submit(_fit_fold_there, variant.recipe, fold, news).result()
            if not self.stopped:
                self._start()
        return Fit.failed("Its process died, perhaps for want of memory. Try fewer workers.")

    def _start(self) -> None:
        self.process = worker_process()
        self.reading = None
        # Has it import Skysift while the stars are being read.
        self.process.submit(Fit.failed, "")

    def stop(self) -> None:
        self.stopped = True
        self.process.shutdown(kill_workers=True)


def describe_failure(error: Exception) -> str:
    cause = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
    return " ".join(cause.split())


def _fit_fold_there(recipe: Recipe, fold: int, news: Labelled | None) -> Fit:
    global _labelled
    _labelled = news or _labelled
    return _fit_fold(recipe, fold, _labelled)


def _fit_fold(recipe: Recipe, fold: int, labelled: Labelled) -> Fit:
    started = time.perf_counter()
    try:
        pipeline = Pipeline(recipe, labelled)
        member, scores = pipeline.fit_fold(fold)
        held_out = pipeline.score(member, HELD_OUT) if recipe.evaluate.holdout else np.empty(0)
    except Exception as error:  # Whatever one variant does, the others go on.
        return Fit.failed(describe_failure(error))
    if not (np.isfinite(scores).all() and np.isfinite(held_out).all()):
        return Fit.failed("Some of its scores are not numbers.")
    return Fit(scores, held_out, time.perf_counter() - started)
