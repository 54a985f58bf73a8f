"""Turns scores into probabilities, or into prediction intervals, from out-of-fold rows."""

from dataclasses import dataclass

import numpy as np

from skysift.data.task import State, Task
from skysift.recipe.schema import Evaluate


@dataclass(frozen=True)
class Calibration:
    """For classes, a softmax of `slope * score + offsets`. It keeps the order and undoes any resampling."""

    task: Task
    state: State

    @classmethod
    def fit(cls, score: np.ndarray, y: np.ndarray, task: Task, options: Evaluate) -> "Calibration":
        if not task.classes:
            # A conformal interval: the error of this rank exceeds a new star's at the stated rate.
            rank = min(len(y), int(np.ceil((len(y) + 1) * options.interval)))
            half_width = np.sort(np.abs(y - score))[rank - 1]
            return cls(task, {"half_width": float(half_width), "constant": float(np.median(y))})
        if not y.any():
            # With no positive to calibrate on, the probabilities are left blank.
            return cls(task, {"slope": 1.0, "offsets": np.full(len(task.classes), np.nan)})
        if not options.calibrate:
            return cls(task, {"slope": 1.0, "offsets": np.zeros(len(task.classes))})
        return cls(task, _fit_softmax(_logits(score), y))

    def apply(self, score: np.ndarray) -> np.ndarray:
        """A probability column for each class; or the interval's two ends and the constant."""
        state = self.state
        if not self.task.classes:
            ends = score - state["half_width"], score + state["half_width"]
            return np.column_stack([*ends, np.full(len(score), state["constant"])])
        return _softmax(state["slope"] * _logits(score) + state["offsets"][:, None]).T


def fit_log_odds(score: np.ndarray, positive: np.ndarray) -> tuple[float, float]:
    """The slope and the offset that turn one score into the log-odds of being a positive."""
    state = _fit_softmax(_logits(score), positive.astype(np.intp))
    return state["slope"], float(state["offsets"][1] - state["offsets"][0])


def _logits(score: np.ndarray) -> np.ndarray:
    """One row for each class."""
    return np.stack([np.zeros_like(score), score]) if score.ndim == 1 else np.ascontiguousarray(score.T)


def _softmax(logits: np.ndarray) -> np.ndarray:
    odds = np.exp(logits - logits.max(axis=0))
    return odds / odds.sum(axis=0)


def _fit_softmax(logits: np.ndarray, y: np.ndarray) -> State:
    from scipy.optimize import minimize

    classes, spread = len(logits), (logits - logits.mean(axis=0)).std() or 1.0
    logits = logits / spread
    # Platt's softened targets keep the slope finite where the classes separate.
    smoothing = 1 / (np.bincount(y, minlength=classes)[y] + 2)
    target = np.where(np.arange(classes)[:, None] == y, 1 - smoothing, smoothing / (classes - 1))

    def loss(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        probability = _softmax(parameters[0] * logits + parameters[1:, None])
        error = probability - target
        gradient = np.array([(error * logits).sum(), *error.sum(axis=1)])
        return -(target * np.log(probability + 1e-300)).sum() / len(y), gradient / len(y)

    bounds = [(1e-3, None), *[(None, None)] * classes]
    best = minimize(loss, np.eye(classes + 1)[0], jac=True, bounds=bounds, tol=1e-9).x
    return {"slope": float(best[0] / spread), "offsets": best[1:]}
