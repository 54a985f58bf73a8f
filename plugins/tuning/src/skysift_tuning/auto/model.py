"""`auto`: its options, what it stores, and how it scores."""

from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING, Self

import numpy as np
from pydantic import Field, field_validator

from skysift import FitContext, FitInput, InputError, Model, Names, State, Task, estimator_scores, installed
from skysift_tuning.auto.contenders import Choice
from skysift_tuning.auto.views import Views

if TYPE_CHECKING:
    from skysift_tuning.auto.trainer import Trainer


class Auto(Model):
    """Each fold races the installed models on its own training stars, and blends those that help.

    Common classes are thinned to their hard cases, and models may also see how dense each class is
    around a star. Scoring is much slower than with one `lightgbm`.
    """

    budget: float = Field(60, gt=0)
    """Seconds for the whole of training. Each fold fits at least one quick model, however few they are."""
    models: Names = ()
    """The models to try. By default, all that need no graph."""
    choices: tuple[Choice, ...] = ()
    """What each fold chose, as the resolved recipe records it. With these there is no race and no clock."""

    @field_validator("models")
    @classmethod
    def _are_installed(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        try:
            return tuple(installed().find("model", name).name for name in names)
        except InputError as error:
            raise ValueError(str(error)) from None

    def fit_inputs(self) -> set[FitInput]:
        return {"groups", "sample_weight"}

    def build(self, context: FitContext) -> "Trainer":
        from skysift_tuning.auto.trainer import Trainer

        if self.choices and {choice.fold for choice in self.choices} != set(range(context.folds)):
            raise InputError(
                f"model.choices: not recorded for {context.folds} folds. Restore evaluate.folds, "
                "or choose afresh with --set model.choices=[]."
            )
        choices = [choice for choice in self.choices if choice.fold == context.fold]
        return Trainer(context, self.budget, self.models, choices)

    def save(self, estimator: "Trainer") -> State:
        return estimator.state

    def load(self, state: State, task: Task) -> "Blend":
        return Blend(state, task)

    def resolve(self, states: Sequence[State]) -> Self:
        choices = tuple(Choice(**choice) for state in states for choice in state["choices"])
        return self.model_copy(update={"choices": choices})

    def remarks(self) -> list[str]:
        weights, folds = defaultdict[str, list[float]](list), {choice.fold for choice in self.choices}
        for choice in self.choices:
            weights[choice.description].append(choice.weight)
        return [
            f"auto chose {name}: weight {sum(each) / len(folds):.2f}, in {len(each)} of {len(folds)} folds"
            for name, each in sorted(weights.items(), key=lambda item: -sum(item[1]))
        ]


class Blend:
    """A weighted mean of margins, or of values."""

    def __init__(self, state: State, task: Task) -> None:
        self.task, self.views = task, Views(state["views"], task)
        choices = [Choice(**choice) for choice in state["choices"]]
        total = sum(choice.weight for choice in choices)
        self.wanted = {view for choice in choices for view in choice.views}
        self.parts = [
            (choice, choice.weight / total, [choice.component.load(fit, task) for fit in fits])
            for choice, fits in zip(choices, state["fits"], strict=True)
        ]

    def predict(self, x: np.ndarray) -> np.ndarray:
        views, terms = self.views.of(x, self.wanted), []
        for choice, weight, bags in self.parts:
            shown = choice.matrix(views)
            terms += [weight / len(bags) * estimator_scores(bag, self.task, shown) for bag in bags]
        return np.sum(terms, axis=0)

    decision_function = predict
