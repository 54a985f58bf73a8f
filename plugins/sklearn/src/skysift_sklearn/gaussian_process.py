"""A Gaussian process on a limited number of the training rows, stored as plain arrays."""

from collections.abc import Mapping
from typing import Any, ClassVar, Self

import numpy as np
from pydantic import Field

from skysift import FitContext, FitInput, Model, State, Task
from skysift_sklearn.plain_arrays import in_blocks


def _row_product(x: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """Compute `x @ matrix` one row at a time, so that rounding does not depend on the chunk's size."""
    return (x[:, None, :] @ matrix)[:, 0]


def _separations(x: np.ndarray, centres: np.ndarray) -> np.ndarray:
    squared = _row_product(-2 * x, centres.T)
    squared += (centres**2).sum(axis=1)
    squared += (x**2).sum(axis=1, keepdims=True)
    return np.sqrt(np.abs(squared, out=squared), out=squared)


def _matern(x: np.ndarray, centres: np.ndarray) -> np.ndarray:
    separation = _separations(x, centres)
    return np.exp(-separation) * (1 + separation)


class KernelExpansion:
    """A weighted sum of Matern 3/2 kernels around some training rows."""

    def __init__(self, state: State) -> None:
        self.state = state

    def place(self, x: np.ndarray) -> np.ndarray:
        """Map rows to the space where the length scale is 1. A missing value takes the training mean."""
        return _row_product(
            np.nan_to_num(np.subtract(x, self.state["mean"], order="C")), self.state["stretch"]
        )

    def predict(self, x: np.ndarray) -> np.ndarray:
        centres, weights = self.state["centres"], self.state["weights"]
        sums = in_blocks(lambda placed: _row_product(_matern(placed, centres), weights), len(centres))
        scores = sums(self.place(x)) + self.state["intercept"]
        return scores[:, 0] if scores.shape[1] == 1 else scores

    decision_function = predict

    def slopes(self, x: np.ndarray) -> np.ndarray:
        """Sum the outer products of the scores' gradients. It is large along the directions that matter."""
        placed, centres = self.place(x), self.state["centres"]
        decay = np.exp(-_separations(placed, centres))
        gradients = [
            (decay * weights) @ centres - (decay @ weights)[:, None] * placed
            for weights in self.state["weights"].T
        ]
        return np.sum([gradient.T @ gradient for gradient in gradients], axis=0)


class _Trainer(KernelExpansion):
    def __init__(self, options: "GaussianProcess", context: FitContext) -> None:
        self.options, self.context = options, context

    def fit(self, x: np.ndarray, y: np.ndarray, sample_weight: np.ndarray | None = None) -> Self:
        chosen = self._choose_centres(y)
        known = np.ma.masked_invalid(x.astype(float))
        # Rounding error can give a constant feature a tiny standard deviation, which must not be divided by.
        deviation = (known.std(axis=0) * (known.ptp(axis=0) > 0)).filled(0)
        spread = deviation if self.options.standardise else np.ones(x.shape[1])
        stretch = np.diag(1 / np.where(spread > 0, spread, np.inf))
        for refits_left in range(self.options.refits, -1, -1):
            self.state = {"mean": known.mean(axis=0).filled(0), "stretch": stretch}
            centres = self.place(x[chosen])
            length = self.options.length * np.median(_separations(centres, centres)) or 1
            self.state = {**self.state, "stretch": stretch / length, "centres": centres / length}
            self.state = {**self.state, **self._solve(x, y, sample_weight)}
            if refits_left:
                # Radhakrishnan et al. 2024, the recursive feature machine.
                strength, directions = np.linalg.eigh(self.slopes(x))
                stretch = stretch @ directions * (strength.clip(0) / (strength.max() or 1)) ** 0.25
        return self

    def _choose_centres(self, y: np.ndarray) -> np.ndarray:
        """Sample rows at random, giving each class equal total weight so that rare ones are covered."""
        chance = np.ones(len(y)) if self.context.task.kind == "regression" else 1 / np.bincount(y)[y]
        size = min(len(y), self.options.centres)
        return np.random.default_rng(self.context.seed).choice(
            len(y), size, replace=False, p=chance / chance.sum()
        )

    def _solve(self, x: np.ndarray, y: np.ndarray, weight: np.ndarray | None) -> State:
        """In Nystrom coordinates the posterior mode is that of a linear model with a ridge penalty."""
        from sklearn.linear_model import LogisticRegression, RidgeCV  # A scan needs neither.

        centres = self.state["centres"]
        variance, directions = np.linalg.eigh(_matern(centres, centres))
        kept = variance > 1e-8 * variance.max()
        whiten = directions[:, kept] / np.sqrt(variance[kept])
        if self.context.task.kind == "regression":
            linear = RidgeCV(np.geomspace(1e-4, 10, 11))
        else:
            linear = LogisticRegression(C=self.options.amplitude**2, solver="newton-cg", tol=1e-6)
        linear.fit(_matern(self.place(x), centres) @ whiten, y, sample_weight=weight)
        return {
            "weights": whiten @ np.atleast_2d(linear.coef_).T,
            "intercept": np.atleast_1d(linear.intercept_),
        }


class GaussianProcess(Model):
    """A smooth function of a few tens of features, which beats trees when there are few labelled stars.

    The kernel is Matern 3/2 and the fit is the posterior mode. Regression finds its own noise level.
    """

    search_space: ClassVar[Mapping[str, Any]] = {
        "length": (0.15, 3.0, "log"),
        "amplitude": (2.0, 60.0, "log"),
        "refits": [0, 1, 2],
    }

    length: float = Field(0.5, gt=0)
    """The kernel's length scale, as a fraction of the median distance between training rows."""
    amplitude: float = Field(14, gt=0)
    """For classification, the prior's standard deviation in log odds."""
    centres: int = Field(600, ge=10, le=5000)
    """The most training rows to use as kernel centres. Scoring time is proportional to it."""
    standardise: bool = True
    """Whether features are scaled to equal variance. Leave eigenspectrum coefficients as they are."""
    refits: int = Field(0, ge=0, le=10)
    """How many times to rescale the features by the fit's gradients and refit. This mutes useless features.
    """

    def fit_inputs(self) -> set[FitInput]:
        return {"sample_weight"}

    def build(self, context: FitContext) -> KernelExpansion:
        return _Trainer(self, context)

    def save(self, estimator: KernelExpansion) -> State:
        return estimator.state

    def load(self, state: State, task: Task) -> KernelExpansion:
        return KernelExpansion(state)
