"""LightGBM through its native API, stored as its text format."""

from collections.abc import Mapping
from typing import Any, ClassVar, Self

import numpy as np
from pydantic import Field

from skysift import FitContext, FitInput, Model, State, Task
from skysift_lightgbm.trees import Trees


class LightGBM(Model):
    """Options have LightGBM's names. Missing values need no filling."""

    folds_in_threads: ClassVar[bool] = True
    search_space: ClassVar[Mapping[str, Any]] = {
        "n_estimators": (100, 1000, "log"),
        "learning_rate": (0.01, 0.2, "log"),
        "num_leaves": (4, 64, "log"),
        "min_child_samples": (2, 100, "log"),
        "colsample_bytree": (0.2, 1.0),
        "reg_lambda": (0.01, 100.0, "log"),
        "extra_trees": [False, True],
    }

    n_estimators: int = Field(400, ge=1)
    """Boosting rounds."""
    learning_rate: float = Field(0.05, gt=0)
    """The weight of each tree."""
    num_leaves: int = Field(15, ge=2, le=131072)
    """Leaves in a tree."""
    max_depth: int = -1
    """Levels in a tree; -1 for no limit."""
    min_child_samples: int = Field(20, ge=1)
    """Fewest rows in a leaf."""
    min_child_weight: float = Field(1e-3, ge=0)
    """Least sum of second derivatives in a leaf."""
    subsample: float = Field(0.8, gt=0, le=1)
    """Share of the rows that each tree sees."""
    colsample_bytree: float = Field(0.5, gt=0, le=1)
    """Share of the features that each tree sees."""
    reg_lambda: float = Field(5.0, ge=0)
    """L2 penalty on the leaves."""
    max_bin: int = Field(255, ge=2)
    """Bins for each feature."""
    extra_trees: bool = False
    """Draw thresholds at random, which smooths the boundary."""
    patience: int = Field(0, ge=0)
    """Stop after this many rounds without gain on validation stars; 0 runs every round."""

    def fit_inputs(self) -> set[FitInput]:
        return {"sample_weight", "validation"} if self.patience else {"sample_weight"}

    def build(self, context: FitContext) -> "Trainer":
        task = context.task
        return Trainer(
            self.model_dump(exclude={"n_estimators", "patience"})
            | {
                "objective": task.kind,
                "num_class": len(task.classes) if task.kind == "multiclass" else 1,
                "subsample_freq": 1,
                "early_stopping_round": self.patience,
                "seed": context.seed,
                "num_threads": context.threads,
                "deterministic": True,
                "force_col_wise": True,
                "verbosity": -1,
            },
            self.n_estimators,
        )

    def save(self, estimator: "Trainer") -> State:
        # Drop the parameters at the end of the text. They include the thread count, which would make
        # identical models differ.
        return {"trees": estimator.booster.model_to_string().partition("\nparameters:")[0].encode()}

    def load(self, state: State, task: Task) -> Trees:
        return Trees(state["trees"].decode())


class Trainer:
    def __init__(self, parameters: dict[str, Any], rounds: int) -> None:
        self.parameters, self.rounds = parameters, rounds

    def fit(
        self,
        x: np.ndarray,
        y: np.ndarray,
        sample_weight: np.ndarray | None = None,
        validation: tuple[np.ndarray, np.ndarray] | None = None,
    ) -> Self:
        import lightgbm  # Slow to import, and a scan never needs it.

        rows = lightgbm.Dataset(x, y, weight=sample_weight)
        watched = [rows.create_valid(*validation)] if validation else None
        self.booster = lightgbm.train(self.parameters, rows, self.rounds, watched)
        return self
