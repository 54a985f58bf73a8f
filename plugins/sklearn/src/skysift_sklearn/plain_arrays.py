"""Fits with scikit-learn, but stores plain arrays, since its objects are not portable between versions."""

from abc import abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar, Self

import numpy as np

from skysift import FitContext, FitInput, Model, State, Task

CELLS_IN_A_BLOCK = 2**20

Scorer = Callable[[np.ndarray], np.ndarray]
"""A function from filled, scaled features to one column of margins or values, or to one for each class."""


class ArrayModel(Model):
    """A missing value is replaced by the training median, and marked in an extra indicator feature."""

    folds_in_threads: ClassVar[bool] = True

    scale: bool = True
    """Standardise the features, and a regression's target, on the training rows."""

    @abstractmethod
    def fit_arrays(
        self, x: np.ndarray, y: np.ndarray, weight: np.ndarray | None, context: FitContext
    ) -> State: ...

    @abstractmethod
    def scorer(self, arrays: State, task: Task) -> Scorer: ...

    def fit_inputs(self) -> set[FitInput]:
        return {"sample_weight"}

    def build(self, context: FitContext) -> "Trainer":
        return Trainer(self, context)

    def save(self, estimator: "Trainer") -> State:
        return estimator.state

    def load(self, state: State, task: Task) -> "Fitted":
        return Fitted(state, self.scorer(state["arrays"], task))


class Trainer:
    def __init__(self, model: ArrayModel, context: FitContext) -> None:
        self.model, self.context = model, context

    def fit(self, x: np.ndarray, y: np.ndarray, sample_weight: np.ndarray | None = None) -> Self:
        missing = np.isnan(x)
        # Features that are always missing together, such as the colours of one band, share one indicator.
        first_with = {missing[:, at].tobytes(): at for at in np.flatnonzero(missing.any(axis=0))[::-1]}
        marked = np.array([first_with[gaps] for gaps in sorted(first_with)], np.intp)
        median = np.nanmedian(np.where(missing.all(axis=0), 0, x), axis=0)
        state: dict[str, Any] = {"median": median, "marked": marked, "x": (0.0, 1.0), "y": (0.0, 1.0)}
        if self.model.scale:
            state["x"] = _centre_and_spread(_prepared(x, state))
            if not self.context.task.classes:
                centre, spread = state["y"] = _centre_and_spread(y)
                y = (y - centre) / spread
        state["arrays"] = self.model.fit_arrays(_prepared(x, state), y, sample_weight, self.context)
        self.state = state
        return self


class Fitted:
    def __init__(self, state: State, scorer: Scorer) -> None:
        self.state, self.scorer = state, scorer

    def predict(self, x: np.ndarray) -> np.ndarray:
        centre, spread = self.state["y"]
        score = centre + spread * self.scorer(_prepared(x, self.state))
        return score[:, 0] if score.shape[1] == 1 else score

    decision_function = predict


def in_blocks(score: Scorer, width: int) -> Scorer:
    """`score` on a few rows at a time, so that its arrays of `width` columns stay small."""
    rows = max(CELLS_IN_A_BLOCK // width, 1)
    return lambda x: np.concatenate([score(block) for block in np.split(x, range(rows, len(x), rows))])


def vote_margins(shares: np.ndarray, voters: int) -> np.ndarray:
    """Convert vote shares to log odds. A pseudo-count of half a vote keeps a unanimous vote finite."""
    logs = np.log(shares + 0.5 / voters)
    return logs[:, 1:] - logs[:, :1] if logs.shape[1] == 2 else logs


def _prepared(x: np.ndarray, state: State) -> np.ndarray:
    missing, (centre, spread) = np.isnan(x), state["x"]
    filled = np.hstack([np.where(missing, state["median"], x), missing[:, state["marked"]]], dtype=float)
    return (filled - centre) / spread


def _centre_and_spread(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return values.mean(axis=0), np.where(np.ptp(values, axis=0) > 0, values.std(axis=0), 1)
