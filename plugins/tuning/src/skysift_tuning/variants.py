"""A variant of a recipe, and the result of fitting one of its folds."""

import time
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from skysift import HELD_OUT, Evaluation, InputError, Pipeline, Recipe, paths_in, versions
from skysift_search.scan.digests import digest_of, files_digest
from skysift_tuning.readings import Reading


@dataclass(frozen=True)
class Fit:
    """One fold model's scores for the stars it never saw, or why it has none."""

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
        """A hash of everything that the scores depend on. The reading's hash covers `[data]`."""
        recipe, document = self.recipe, self.recipe.document()
        steps = [document.get(key) for key in ("seed", "features", "resampler", "graph", "model")]
        # A step's options may name files, such as templates or weights.
        files = files_digest(paths_in([use.component for use in recipe.uses if use is not recipe.source]))
        split = [recipe.evaluate.folds, recipe.evaluate.holdout, recipe.evaluate.validation]
        return digest_of([steps, recipe.few_examples, files, split, self.reading.digest, versions(recipe)])

    @property
    def jobs(self) -> list[tuple["Variant", int]]:
        return [(self, fold) for fold in range(self.recipe.evaluate.folds)]

    def fit(self, fold: int) -> Fit:
        started = time.perf_counter()
        try:
            # Make a new pipeline, because a model's time budget starts when its pipeline is created.
            pipeline = Pipeline(self.recipe, self.reading.labelled)
            fold_model, scores = pipeline.fit_fold(fold)
            held_out = pipeline.score(fold_model, HELD_OUT) if self.recipe.evaluate.holdout else np.empty(0)
        except Exception as error:  # One variant's failure must not stop the others.
            return Fit.failed(describe_failure(error))
        if not (np.isfinite(scores).all() and np.isfinite(held_out).all()):
            return Fit.failed("Some of its scores are not numbers.")
        return Fit(scores, held_out, time.perf_counter() - started)

    def evaluation(self, fits: list[Fit]) -> Evaluation:
        """Return what `evaluate` would: results for the hold-out if there is one, or else for all folds."""
        held_out = [fit.held_out for fit in fits] if self.recipe.evaluate.holdout else []
        out_of_fold = self.pipeline.gather_scores([fit.scores for fit in fits], held_out)
        return Evaluation.of(out_of_fold, self.reading.labelled.task, self.recipe.evaluate, self.recipe.seed)


def describe_failure(error: Exception) -> str:
    cause = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
    return " ".join(cause.split())
