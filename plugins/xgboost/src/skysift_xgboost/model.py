"""XGBoost through its native API, stored as UBJSON."""

from collections.abc import Mapping
from typing import Any, ClassVar, Self

import numpy as np
import xgboost
from pydantic import Field

from skysift import FitContext, FitInput, Model, State, Task

OBJECTIVES = {"binary": "binary:logistic", "multiclass": "multi:softprob", "regression": "reg:squarederror"}


class XGBoost(Model):
    """Options have XGBoost's names. Missing values need no filling."""

    folds_in_threads: ClassVar[bool] = True
    search_space: ClassVar[Mapping[str, Any]] = {
        "n_estimators": (100, 1000, "log"),
        "learning_rate": (0.01, 0.3, "log"),
        "max_depth": (2, 10),
        "min_child_weight": (0.1, 20.0, "log"),
        "colsample_bytree": (0.2, 1.0),
        "reg_lambda": (0.01, 100.0, "log"),
    }

    n_estimators: int = Field(300, ge=1)
    """Boosting rounds."""
    learning_rate: float = Field(0.04, gt=0)
    """The weight of each tree."""
    max_depth: int = Field(5, ge=1)
    """Levels in a tree."""
    min_child_weight: float = Field(1.0, ge=0)
    """Least sum of second derivatives in a leaf."""
    subsample: float = Field(0.8, gt=0, le=1)
    """Share of the rows that each tree sees."""
    colsample_bytree: float = Field(0.5, gt=0, le=1)
    """Share of the features that each tree sees."""
    reg_lambda: float = Field(5.0, ge=0)
    """L2 penalty on the leaves."""

    def fit_inputs(self) -> set[FitInput]:
        return {"sample_weight"}

    def build(self, context: FitContext) -> "Trainer":
        parameters = self.model_dump(exclude={"n_estimators"})
        parameters |= {
            "objective": OBJECTIVES[context.task.kind],
            "seed": context.seed,
            "nthread": context.threads,
        }
        if context.task.kind == "multiclass":
            parameters["num_class"] = len(context.task.classes)
        return Trainer(parameters, self.n_estimators)

    def save(self, estimator: "Trainer") -> State:
        return {"trees": bytes(estimator.booster.save_raw("ubj"))}

    def load(self, state: State, task: Task) -> "Trees":
        return Trees(xgboost.Booster(model_file=bytearray(state["trees"])))


class Trainer:
    def __init__(self, parameters: dict[str, Any], rounds: int) -> None:
        self.parameters, self.rounds = parameters, rounds

    def fit(self, x: np.ndarray, y: np.ndarray, sample_weight: np.ndarray | None = None) -> Self:
        rows = xgboost.DMatrix(x, y, weight=sample_weight, nthread=self.parameters["nthread"])
        self.booster = xgboost.train(self.parameters, rows, self.rounds)
        return self


class Trees:
    def __init__(self, booster: xgboost.Booster) -> None:
        self.booster = booster

    def predict(self, x: np.ndarray) -> np.ndarray:
        return self.booster.inplace_predict(x, predict_type="margin")

    decision_function = predict
