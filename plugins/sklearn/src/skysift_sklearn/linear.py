"""Linear models."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar, Literal

import numpy as np
from pydantic import Field
from sklearn import linear_model

from skysift import FitContext, State, Task, TaskKind
from skysift_sklearn.plain_arrays import ArrayModel, Scorer


class Linear(ArrayModel):
    @abstractmethod
    def estimator(self, context: FitContext) -> Any: ...

    def fit_arrays(
        self, x: np.ndarray, y: np.ndarray, weight: np.ndarray | None, context: FitContext
    ) -> State:
        fitted = self.estimator(context).fit(x, y, sample_weight=weight)
        return {"weights": np.atleast_2d(fitted.coef_).T, "bias": np.atleast_1d(fitted.intercept_)}

    def scorer(self, arrays: State, task: Task) -> Scorer:
        return lambda x: x @ arrays["weights"] + arrays["bias"]


class Logistic(Linear):
    tasks: ClassVar[frozenset[TaskKind]] = frozenset({"binary", "multiclass"})
    search_space: ClassVar[Mapping[str, Any]] = {"C": (0.01, 100.0, "log"), "penalty": ["l2", "l1"]}

    C: float = Field(1.0, gt=0)
    """Inverse strength of the penalty."""
    penalty: Literal["l2", "l1"] = "l2"
    """L1 sets weights to zero."""

    def estimator(self, context: FitContext) -> Any:
        lasso = self.penalty == "l1"
        return linear_model.LogisticRegression(
            C=self.C,
            l1_ratio=float(lasso),
            solver="saga" if lasso else "lbfgs",
            tol=1e-3 if lasso else 1e-4,
            max_iter=2000,
            random_state=context.seed,
        )


class Ridge(Linear):
    search_space: ClassVar[Mapping[str, Any]] = {"alpha": (0.01, 1000.0, "log")}

    alpha: float = Field(1.0, gt=0)
    """Strength of the penalty."""

    def estimator(self, context: FitContext) -> Any:
        return (linear_model.RidgeClassifier if context.task.classes else linear_model.Ridge)(self.alpha)


class PassiveAggressive(Linear):
    """The PA-I update of Crammer et al. (2006), through scikit-learn's SGD estimators."""

    search_space: ClassVar[Mapping[str, Any]] = {"C": (0.001, 10.0, "log")}

    C: float = Field(0.1, gt=0)
    """The largest step."""
    average: bool = True
    """Average the weights over all steps, so that the result does not depend on the last few rows."""

    def estimator(self, context: FitContext) -> Any:
        options = {"penalty": None, "learning_rate": "pa1", "eta0": self.C, "average": self.average}
        if context.task.classes:
            return linear_model.SGDClassifier("hinge", random_state=context.seed, **options)
        return linear_model.SGDRegressor("epsilon_insensitive", random_state=context.seed, **options)
