"""The built-in metrics. With more than two classes, each is the mean over classes (one against the rest)."""

from abc import abstractmethod
from typing import ClassVar

import numpy as np

from skysift.contracts.model import Metric
from skysift.data.predictions import Predictions
from skysift.data.task import TaskKind


class ShareMetric(Metric):
    """A share of some stars. Its interval is at least as wide as the binomial one for so many stars."""

    def trials(self, predictions: Predictions) -> np.ndarray:
        """How many stars it is a share of: one number, or one for each class."""
        return np.array([len(predictions.y)])


class RankingMetric(ShareMetric):
    def trials(self, predictions: Predictions) -> np.ndarray:
        return np.array([min(true[-1], false[-1]) for true, false in predictions.curves])

    def measure(self, predictions: Predictions) -> float:
        return float(np.mean([self.area(true, false) for true, false in predictions.curves]))

    @abstractmethod
    def area(self, true: np.ndarray, false: np.ndarray) -> float:
        """From the true and false positives above each distinct score, highest first."""


class AveragePrecision(RankingMetric):
    def area(self, true: np.ndarray, false: np.ndarray) -> float:
        return (np.diff(true, prepend=0) * true / np.maximum(true + false, 1)).sum() / true[-1]


class RocAuc(RankingMetric):
    def area(self, true: np.ndarray, false: np.ndarray) -> float:
        return np.trapezoid(np.r_[0, true], np.r_[0, false]) / (true[-1] * false[-1])


class CountingMetric(ShareMetric):
    def trials(self, predictions: Predictions) -> np.ndarray:
        counts = predictions.confusion
        by_class = self.out_of(counts.sum(axis=0), counts.sum(axis=1))
        return by_class[1:] if predictions.task.kind == "binary" else by_class

    def measure(self, predictions: Predictions) -> float:
        counts = predictions.confusion
        by_class = counts.diagonal() / np.maximum(self.out_of(counts.sum(axis=0), counts.sum(axis=1)), 0.5)
        return float(by_class[1] if predictions.task.kind == "binary" else by_class.mean())

    @abstractmethod
    def out_of(self, predicted: np.ndarray, real: np.ndarray) -> np.ndarray:
        """What each class's correct count is divided by."""


class Precision(CountingMetric):
    def out_of(self, predicted: np.ndarray, real: np.ndarray) -> np.ndarray:
        return predicted


class Recall(CountingMetric):
    def out_of(self, predicted: np.ndarray, real: np.ndarray) -> np.ndarray:
        return real


class F1(CountingMetric):
    def out_of(self, predicted: np.ndarray, real: np.ndarray) -> np.ndarray:
        return (predicted + real) / 2


class Accuracy(ShareMetric):
    def measure(self, predictions: Predictions) -> float:
        return float(predictions.confusion.trace() / len(predictions.y))


class Brier(Metric):
    higher_is_better: ClassVar[bool] = False

    def measure(self, predictions: Predictions) -> float:
        columns = enumerate(predictions.calibrated.T)
        return float(np.mean([np.square(column - (predictions.y == at)).mean() for at, column in columns]))


class RegressionMetric(Metric):
    tasks: ClassVar[frozenset[TaskKind]] = frozenset({"regression"})
    higher_is_better: ClassVar[bool] = False


class Mae(RegressionMetric):
    def measure(self, predictions: Predictions) -> float:
        return float(np.abs(predictions.score - predictions.y).mean())


class Sigma(RegressionMetric):
    def measure(self, predictions: Predictions) -> float:
        return float(np.std(predictions.score - predictions.y))


class ConstantMae(RegressionMetric):
    def measure(self, predictions: Predictions) -> float:
        return float(np.abs(predictions.calibrated[:, 2] - predictions.y).mean())


class Coverage(RegressionMetric, ShareMetric):
    higher_is_better: ClassVar[bool] = True

    def measure(self, predictions: Predictions) -> float:
        low, high, _ = predictions.calibrated.T
        return float(np.mean((low <= predictions.y) & (predictions.y <= high)))
