"""Metrics on rows that neither the model nor its calibration saw, with intervals."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from skysift.contracts.model import Metric
from skysift.data.predictions import Predictions
from skysift.data.task import Task
from skysift.errors import InputError
from skysift.labelled.folds import HELD_OUT
from skysift.model.binomial import clopper_pearson
from skysift.model.calibration import Calibration
from skysift.model.metrics import ShareMetric
from skysift.model.out_of_fold import OutOfFold
from skysift.recipe.parsing import choose
from skysift.recipe.resolved import Recipe, Use
from skysift.recipe.schema import Evaluate

CLASS_METRICS = ("average-precision", "roc-auc", "precision", "recall", "f1", "accuracy", "brier")
# Among unlabelled background, a real star counts as an error and a probability is that of being already
# known. Only the ranking of the known stars means anything.
BACKGROUND_METRICS = ("average-precision", "roc-auc")
REGRESSION_METRICS = ("mae", "sigma", "constant-mae", "coverage")
RESAMPLES = 200


def chosen_metrics(recipe: Recipe, task: Task) -> dict[str, Metric]:
    """The recipe's metrics, the headline one first."""
    usual = CLASS_METRICS if task.classes else REGRESSION_METRICS
    asked = recipe.evaluate.metrics or (
        BACKGROUND_METRICS if task.classes and recipe.data.has_background else usual
    )
    uses = [choose("metric", Metric, one, "evaluate.metrics") for one in asked]
    metrics = {_title(use): use.component for use in uses}
    for name, metric in metrics.items():
        if task.kind not in metric.tasks:
            raise InputError(f"evaluate.metrics: {name} does not apply to a {task.kind} task. Remove it.")
    return metrics


def _title(use: Use[Metric]) -> str:
    """With any options given, as in `top-purity(top=20)`, so that one metric can be asked for twice."""
    options = use.component.model_dump(mode="json", exclude_unset=True)
    given = ", ".join(f"{key}={value}" for key, value in options.items())
    return f"{use.name}({given})" if given else use.name


@dataclass(frozen=True)
class Evaluation:
    """One row for each tested star: every fold's, or the hold-out's."""

    predictions: Predictions
    rows: np.ndarray
    """Their indices in the model's `out_of_fold`."""
    star: np.ndarray
    seed: int

    @classmethod
    def of(cls, out_of_fold: OutOfFold, task: Task, options: Evaluate, seed: int) -> "Evaluation":
        out_of_fold.require_test(task)
        score, y, fold = out_of_fold.score, out_of_fold.y, out_of_fold.fold
        once = out_of_fold.once_each(task, seed)
        rows = once[fold[once] == HELD_OUT] if options.holdout else once
        calibrated = np.empty((len(y), len(task.classes) or 3))
        for one in np.unique(fold[rows]):
            others = once[fold[once] != one]
            calibration = Calibration.fit(score[others], y[others], task, options)
            calibrated[fold == one] = calibration.apply(score[fold == one])
        return cls(Predictions(task, y, score, calibrated).take(rows), rows, out_of_fold.star[rows], seed)

    def resamples(self) -> Iterator[Predictions]:
        """Bootstrap draws of whole stars. The same stars and seed give the same draws, for paired tests."""
        predictions, random = self.predictions, np.random.default_rng(self.seed)
        _, first, star = np.unique(self.star, return_index=True, return_inverse=True)
        rows, stars = np.arange(len(star)), len(first)
        for _ in range(RESAMPLES):
            drawn = np.bincount(random.integers(stars, size=stars), minlength=stars)
            resample = predictions.take(np.repeat(rows, drawn[star]))
            classes = len(predictions.task.classes)
            if not classes or np.bincount(resample.y, minlength=classes).all():
                yield resample

    def measure(self, metrics: Mapping[str, Metric]) -> dict[str, dict[str, float]]:
        """Each metric's value, with the `low` and `high` ends of a 95% interval."""
        values = [metric.measure(self.predictions) for metric in metrics.values()]
        draws = [[metric.measure(resample) for metric in metrics.values()] for resample in self.resamples()]
        by_metric = zip(metrics.items(), values, np.reshape(draws, (-1, len(metrics))).T, strict=True)
        measured = {}
        for (name, metric), value, own_draws in by_metric:
            low, high = self.interval(metric, value, own_draws)
            measured[name] = {"value": value, "low": low, "high": high}
        return measured

    def interval(self, metric: Metric, value: float, draws: np.ndarray) -> tuple[float, float]:
        """The 95% interval of a metric, from its values on the `resamples`.

        If 116 of 116 stars are right, every bootstrap draw is perfect too, and its interval has no width.
        For a share, the interval is therefore at least as wide as the exact one for so many stars.
        """
        ends = [value, *np.quantile([value, *draws], [0.025, 0.975])]
        if isinstance(metric, ShareMetric):
            trials = metric.trials(self.predictions)
            # A mean of several classes' shares is as precise as one share of this many stars.
            stars = len(trials) ** 2 / (1 / trials).sum() if trials.all() else 0
            ends += clopper_pearson(value * stars, stars)
        return float(min(ends)), float(max(ends))
