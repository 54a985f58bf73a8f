"""A small dense network."""

import warnings
from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
from pydantic import Field, PositiveInt
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier, MLPRegressor

from skysift import FitContext, State, Task
from skysift_sklearn.plain_arrays import ArrayModel, Scorer, in_blocks

BATCH = 256
MOST_EPOCHS = 300


class Mlp(ArrayModel):
    """ReLU layers trained with Adam. scikit-learn's early stopping is not used: it splits rows, not stars."""

    folds_in_threads: ClassVar[bool] = False
    search_space: ClassVar[Mapping[str, Any]] = {
        "hidden": [[32], [64, 32], [128, 64]],
        "alpha": (1e-4, 1.0, "log"),
        "learning_rate": (3e-4, 1e-2, "log"),
    }

    hidden: tuple[PositiveInt, ...] = (64, 32)
    """Units in each hidden layer."""
    alpha: float = Field(0.01, ge=0)
    """L2 penalty."""
    learning_rate: float = Field(0.002, gt=0)
    """Adam's step."""
    steps: int = Field(4000, ge=1)
    """How many batches of 256 rows to train on, limited to between 5 and 300 passes over the data."""

    def fit_arrays(
        self, x: np.ndarray, y: np.ndarray, weight: np.ndarray | None, context: FitContext
    ) -> State:
        network = (MLPClassifier if context.task.classes else MLPRegressor)(
            hidden_layer_sizes=self.hidden,
            alpha=self.alpha,
            learning_rate_init=self.learning_rate,
            batch_size=min(BATCH, len(y)),
            max_iter=int(np.clip(self.steps * BATCH // len(y), 5, MOST_EPOCHS)),
            random_state=context.seed,
        )
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)
            network.fit(x.astype(np.float32), y, sample_weight=weight)
        return {"weights": network.coefs_, "biases": network.intercepts_}

    def scorer(self, arrays: State, task: Task) -> Scorer:
        *hidden, (last_weights, last_bias) = zip(arrays["weights"], arrays["biases"], strict=True)

        def score(x: np.ndarray) -> np.ndarray:
            for weights, bias in hidden:
                x = np.maximum(x @ weights + bias, 0)
            return x @ last_weights + last_bias

        return in_blocks(score, max(map(len, arrays["weights"])))
