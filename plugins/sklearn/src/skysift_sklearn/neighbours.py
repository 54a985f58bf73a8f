"""Nearest neighbours."""

from collections.abc import Mapping
from typing import Any, ClassVar, Literal

import numpy as np
from pydantic import Field
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

from skysift import FitContext, FitInput, State, Task
from skysift_sklearn.plain_arrays import ArrayModel, Scorer, vote_margins

# Up to this many features a k-d tree beats brute force, because even many colours span only a few dimensions.
MOST_TREE_FEATURES = 64


class Knn(ArrayModel):
    """Nearest neighbours. It does not support class weights, so use `smote` or `undersample` instead."""

    search_space: ClassVar[Mapping[str, Any]] = {
        "n_neighbors": (3, 100, "log"),
        "weights": ["distance", "uniform"],
    }

    n_neighbors: int = Field(25, ge=1)
    """How many neighbours vote."""
    weights: Literal["distance", "uniform"] = "distance"
    """Whether nearer ones count for more."""

    def fit_inputs(self) -> set[FitInput]:
        return set()

    def fit_arrays(
        self, x: np.ndarray, y: np.ndarray, weight: np.ndarray | None, context: FitContext
    ) -> State:
        return {"x": x, "y": y}

    def scorer(self, arrays: State, task: Task) -> Scorer:
        rows, features = arrays["x"].shape
        voters = min(self.n_neighbors, rows)
        algorithm = "kd_tree" if features <= MOST_TREE_FEATURES else "brute"
        kind = KNeighborsClassifier if task.classes else KNeighborsRegressor
        fitted = kind(voters, weights=self.weights, algorithm=algorithm).fit(arrays["x"], arrays["y"])
        if task.classes:
            return lambda x: vote_margins(fitted.predict_proba(x), voters)
        return lambda x: fitted.predict(x)[:, None]
