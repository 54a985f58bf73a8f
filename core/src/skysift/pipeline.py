"""The one pipeline: split by star, fit a model for each fold, and calibrate on the out-of-fold scores."""

import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from skysift.contracts.model import Model
from skysift.data.fitting import FitContext
from skysift.errors import InputError
from skysift.labelled.folds import HELD_OUT, TRAINS_ONLY, assign_folds, untested_rows
from skysift.labelled.preparation import Labelled, prepare
from skysift.labelled.provenance import versions
from skysift.model.calibration import Calibration
from skysift.model.domain import Domain
from skysift.model.evaluation import chosen_metrics
from skysift.model.fold_model import FoldModel
from skysift.model.out_of_fold import OutOfFold
from skysift.model.trained_model import TrainedModel
from skysift.progress_bars import progress
from skysift.recipe.parsing import for_examples
from skysift.recipe.resolved import Recipe
from skysift_tables import available_cores


class Pipeline:
    """Pass `labelled` to share one reading among recipes that differ only in the steps that learn.

    With `test=False`, a model for few examples skips its folds. Its scores for a pool stay the same.
    """

    def __init__(
        self, recipe: Recipe, labelled: Labelled | None = None, threads: int | None = None, test: bool = True
    ) -> None:
        self.started, self.threads = time.monotonic(), threads or available_cores()
        self.labelled = labelled = prepare(recipe) if labelled is None else labelled
        if (task := labelled.task).kind == "binary":
            recipe = for_examples(recipe, len(np.unique(labelled.star[labelled.y == 1])))
        self.recipe, model = _with_model(recipe, recipe.model.component.for_training()), recipe.model
        if task.kind not in model.component.tasks:
            raise InputError(f"model.use: {model.name} does no {task.kind}. `skysift list model` has others.")
        # A metric that does not suit the task is refused now, and not after the training.
        chosen_metrics(recipe, task)
        untested = untested_rows(labelled, recipe, test or not model.component.for_few_examples)
        self.fold = assign_folds(labelled, recipe.evaluate, recipe.seed, untested)

    def fit(self) -> TrainedModel:
        recipe, task = self.recipe, self.labelled.task
        models, scores = self._fit_models()
        held_out = [self.score(model, HELD_OUT) for model in models] if recipe.evaluate.holdout else []
        out_of_fold = self.gather_scores(scores, held_out)
        if (in_sample := out_of_fold.fold == TRAINS_ONLY).any():
            out_of_fold.score[in_sample] = self.score(models[0], TRAINS_ONLY)
        once = out_of_fold.once_each(task, recipe.seed)
        seen = once[out_of_fold.fold[once] != HELD_OUT]
        calibration = Calibration.fit(out_of_fold.score[seen], out_of_fold.y[seen], task, recipe.evaluate)
        # BLAS sums in another order on several threads, and equal runs must write equal files.
        with threadpool_limits(1, "blas"):
            domain = Domain.learn(models[0].transform(self.labelled.stars.take(self.labelled.scored)))
        recipe = _with_model(recipe, recipe.model.component.resolve([one.state["model"] for one in models]))
        provenance = replace(self.labelled.provenance, versions=versions(recipe))
        return TrainedModel(recipe, task, models, calibration, domain, out_of_fold, provenance)

    def _fit_models(self) -> tuple[Sequence[FoldModel], Sequence[np.ndarray]]:
        """The models that will score a pool, and the scores of each fold's rows."""
        model, folds = self.recipe.model.component, self.recipe.evaluate.folds
        # No row is in the fold after the last, so its model trains on them all.
        whole = [self._fit(folds, self.threads)] if model.for_few_examples else []
        if whole and not self.labelled.y[self.fold >= 0].any():
            return whole, [self.score(whole[0], fold) for fold in range(folds)]
        # Running all the folds at once leaves no core idle while the last one finishes.
        side_by_side = folds if model.folds_in_threads and self.threads > 1 else 1
        threads = max(1, self.threads // side_by_side)
        with ThreadPoolExecutor(side_by_side) as pool:
            run = pool.map if side_by_side > 1 else map
            fits = run(lambda fold: self.fit_fold(fold, threads), range(folds))
            models, scores = zip(*progress(fits, "Training folds", folds), strict=True)
        return whole or models, scores

    def fit_fold(self, fold: int, threads: int | None = None) -> tuple[FoldModel, np.ndarray]:
        """The model that never saw `fold`, and its scores for that fold's real rows."""
        model = self._fit(fold, threads or self.threads)
        return model, self.score(model, fold)

    def _fit(self, fold: int, threads: int) -> FoldModel:
        task, seed, folds = self.labelled.task, self.recipe.seed + fold, self.recipe.evaluate.folds
        context = FitContext(task, seed, threads, fold=fold, folds=folds, started=self.started)
        rows = self.labelled.take((self.fold != fold) & (self.fold != HELD_OUT))
        return FoldModel.fit(self.recipe, rows, context)

    def score(self, model: FoldModel, fold: int) -> np.ndarray:
        """A fold model's scores for the real rows of a fold, or of `HELD_OUT`."""
        unseen = self.labelled.stars.take((self.fold == fold) & self.labelled.scored)
        return model.score(model.transform(unseen).matrix)

    def gather_scores(self, scores: Sequence[np.ndarray], held_out: Sequence[np.ndarray]) -> OutOfFold:
        """Put each fold model's scores, for its own fold and for any hold-out, in the order of the rows."""
        scored = self.labelled.scored
        fold = self.fold[scored]
        score = np.zeros((len(fold), *scores[0].shape[1:]))
        for at, part in enumerate(scores):
            score[fold == at] = part
        if held_out:
            score[fold == HELD_OUT] = np.mean(held_out, axis=0)
        stars = replace(self.labelled.stars, payloads={}, features=None, feature_names=()).take(scored)
        return OutOfFold(stars, self.labelled.star[scored], fold, score)


def _with_model(recipe: Recipe, model: Model) -> Recipe:
    return replace(recipe, model=replace(recipe.model, component=model))
