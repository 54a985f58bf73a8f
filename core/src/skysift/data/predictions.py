"""Held-out predictions, and the counts that several metrics share."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from skysift.data.task import Task


@dataclass(frozen=True)
class Predictions:
    """Held-out rows beside what was predicted for them, as a metric sees them."""

    task: Task
    y: np.ndarray
    score: np.ndarray
    """The model's own output: a margin (two classes), a column for each class, or the value."""
    calibrated: np.ndarray
    """A probability column for each class; or, for regression, the interval's two ends and a constant."""

    def take(self, rows: np.ndarray) -> "Predictions":
        rows = np.flatnonzero(rows) if rows.dtype == bool else rows
        parts = self.y, self.score, self.calibrated
        return Predictions(self.task, *(part.take(rows, axis=0) for part in parts))

    @cached_property
    def confusion(self) -> np.ndarray:
        """Counts with a row for each true class and a column for each most probable class."""
        classes = len(self.task.classes)
        cells = self.y * classes + self.calibrated.argmax(axis=1)
        return np.bincount(cells, minlength=classes**2).reshape(classes, classes)

    @cached_property
    def curves(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """True and false positives above a falling cut: for the class sought, or for each of many."""
        columns = {1: self.score} if self.task.kind == "binary" else dict(enumerate(self.calibrated.T))
        return [_curve(self.y == at, score) for at, score in columns.items()]


def _curve(positive: np.ndarray, score: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    # The areas under a curve change only at a positive's score, and just above it.
    thresholds = np.unique(score[positive])
    thresholds = np.column_stack([thresholds, np.nextafter(thresholds, np.inf)]).ravel()[::-1]
    thresholds = np.append(thresholds, -np.inf)
    true, false = (
        len(part) - np.searchsorted(np.sort(part), thresholds) for part in (score[positive], score[~positive])
    )
    return true, false
