"""Support vector machines."""

from collections.abc import Mapping
from typing import Any, ClassVar, Literal

import numpy as np
from pydantic import Field
from sklearn.metrics import pairwise_kernels
from sklearn.svm import SVC, SVR

from skysift import FitContext, InputError, State, Task
from skysift_sklearn.plain_arrays import ArrayModel, Scorer, in_blocks

MOST_ROWS = 300_000


class Svm(ArrayModel):
    """With more than two classes it fits one-against-the-rest machines. It takes up to 300,000 rows."""

    search_space: ClassVar[Mapping[str, Any]] = {"C": (0.1, 2000.0, "log"), "gamma": (1e-4, 20.0, "log")}

    C: float = Field(3.0, gt=0)
    """The penalty for a row on the wrong side of the margin."""
    kernel: Literal["rbf", "poly", "sigmoid", "linear"] = "rbf"
    """The kernel function. "poly" has degree 3."""
    gamma: float | None = Field(None, gt=0)
    """The kernel's inverse width; by default 1 / (features x variance)."""

    def fit_arrays(
        self, x: np.ndarray, y: np.ndarray, weight: np.ndarray | None, context: FitContext
    ) -> State:
        if len(y) > MOST_ROWS:
            raise InputError(
                f"model.use: svm takes up to {MOST_ROWS:,} rows, not {len(y):,}. Use undersample."
            )
        gamma, classes = self.gamma or 1 / (x.shape[1] * (x.var() or 1)), len(context.task.classes)
        machines = [
            (SVC if classes else SVR)(C=self.C, kernel=self.kernel, gamma=gamma).fit(x, target, weight)
            for target in ([y == at for at in range(classes)] if classes > 2 else [y])
        ]
        weights = np.zeros((len(x), len(machines)))
        for at, machine in enumerate(machines):
            weights[machine.support_, at] = machine.dual_coef_[0]
        # Row 0 is always kept: a constant target has no support vector, but a kernel needs one.
        support = np.union1d(np.flatnonzero(weights.any(axis=1)), [0])
        bias = np.concatenate([machine.intercept_ for machine in machines])
        return {"support": x[support], "weights": weights[support], "bias": bias, "gamma": float(gamma)}

    def scorer(self, arrays: State, task: Task) -> Scorer:
        support, shape = arrays["support"], {"gamma": arrays["gamma"], "coef0": 0}

        def margins(x: np.ndarray) -> np.ndarray:
            kernel = pairwise_kernels(x, support, self.kernel, filter_params=True, **shape)
            return kernel @ arrays["weights"] + arrays["bias"]

        return in_blocks(margins, len(support))
