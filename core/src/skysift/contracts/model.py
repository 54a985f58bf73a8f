"""The contracts for a learner, and for a measure of how well it does."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Literal, Self

from skysift.contracts.component import Component
from skysift.data.fitting import FitContext
from skysift.data.predictions import Predictions
from skysift.data.task import State, Task, TaskKind

FitInput = Literal["sample_weight", "groups", "graph", "validation", "observed"]
"""The keywords that an estimator's `fit` may take besides `x` and `y`."""


class Model(Component):
    """Makes, stores and restores an estimator that follows scikit-learn's contract.

    Scores come from `decision_function`, else `predict_proba`; for regression, from `predict`.
    Features may hold NaN. The pipeline scores only with `load(save(fitted))`, so a model file cannot
    disagree with the evaluation.
    """

    tasks: ClassVar[frozenset[TaskKind]] = frozenset({"binary", "multiclass", "regression"})
    folds_in_threads: ClassVar[bool] = False
    """Whether fits release the GIL and share no random state, so that folds can run side by side."""
    for_few_examples: ClassVar[bool] = False
    """Whether the pool is scored by one fit to all the rows. The folds then serve only to test it."""
    needs_positives: ClassVar[bool] = True
    default_graph: ClassVar[str] = ""
    """For a model that takes a graph, the builder to use when the recipe names none."""
    search_space: ClassVar[Mapping[str, Any]] = {}
    """Options for `tune`: a list of choices, `(low, high)` or `(low, high, "log")`."""

    def fit_inputs(self) -> set[FitInput]:
        """The keywords `fit` takes. `validation` is `(x, y)`; `graph` also goes to the scoring method.

        `observed` marks the rows whose label is a verdict.
        """
        return set()

    def for_training(self) -> Self:
        """Called once before the folds. Return a copy if they are to share something, such as timings."""
        return self

    @abstractmethod
    def build(self, context: FitContext) -> Any: ...

    @abstractmethod
    def save(self, estimator: Any) -> State: ...

    @abstractmethod
    def load(self, state: State, task: Task) -> Any:
        """An object with the scoring method. It need not be able to fit."""

    def resolve(self, states: Sequence[State]) -> Self:
        """These options with the choices each fold made filled in, so that a rerun repeats them."""
        return self

    def inner_models(self) -> Sequence[str]:
        """The other models that these options run, by name, for the record of versions and citations."""
        return ()

    def remarks(self) -> list[str]:
        """Sentences for the summary on what these resolved options chose."""
        return []


class Metric(Component):
    """One number that says how good held-out predictions are."""

    tasks: ClassVar[frozenset[TaskKind]] = frozenset({"binary", "multiclass"})
    higher_is_better: ClassVar[bool] = True

    @abstractmethod
    def measure(self, predictions: Predictions) -> float: ...
