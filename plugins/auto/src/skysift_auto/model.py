"""`auto`: its options, and what it records."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, Self

from pydantic import Field, PrivateAttr, ValidationInfo, field_validator

from skysift import FitContext, FitInput, InputError, Model, Names, State, Task, installed
from skysift_auto.blend import Blend
from skysift_auto.candidates import Choice
from skysift_auto.timings import Timings
from skysift_auto.trainer import Trainer
from skysift_auto.trials import usable_models


class Auto(Model):
    """Each fold cross-validates the installed models on its own training stars, and blends those that help.

    Common classes are thinned to their hard cases, and models may also see how dense each class is
    around a star. Scoring is much slower than with one `lightgbm`.
    """

    budget: float = Field(60, gt=0)
    """Seconds for the whole of training. Each fold fits at least one quick model, however few they are."""
    choices: tuple[Choice, ...] = ()
    """What each fold chose, as the resolved recipe records it. Given these, nothing is tried or timed."""
    pilot: dict[str, Any] | None = None
    """The model that found the hard rows, recorded with `choices`."""
    models: Names = ()
    """The models to try. By default, all that need no graph."""

    _timings: Timings | None = PrivateAttr(None)

    @field_validator("models")
    @classmethod
    def _are_installed(cls, names: tuple[str, ...], info: ValidationInfo) -> tuple[str, ...]:
        if info.data.get("choices"):  # A model file needs only those that were chosen.
            return names
        try:
            return tuple(installed().find("model", name).name for name in names)
        except InputError as error:
            raise ValueError(str(error)) from None

    def inner_models(self) -> list[str]:
        tables = [self.pilot, *(choice.model for choice in self.choices)]
        names = [table.get("use") for table in tables if table] if self.choices else self.models
        return [name for name in usable_models() if name in names or not names]

    def fit_inputs(self) -> set[FitInput]:
        return {"groups", "sample_weight"}

    def for_training(self) -> Self:
        fresh = self.model_copy()
        fresh._timings = Timings()
        return fresh

    def build(self, context: FitContext) -> Trainer:
        if self.choices and {choice.fold for choice in self.choices} != set(range(context.folds)):
            raise InputError(
                f"model.choices: not recorded for {context.folds} folds. Restore evaluate.folds, "
                "or choose afresh with --set model.choices=[]."
            )
        return Trainer(context, self._timings or Timings(), **dict(self))

    def save(self, estimator: Trainer) -> State:
        return estimator.state

    def load(self, state: State, task: Task) -> Blend:
        return Blend(state, task)

    def resolve(self, states: Sequence[State]) -> Self:
        choices = tuple(Choice(**choice) for state in states for choice in state["choices"])
        return self.model_copy(update={"choices": choices, "pilot": states[0]["pilot"]})

    def remarks(self) -> list[str]:
        weights, folds = defaultdict[str, list[float]](list), {choice.fold for choice in self.choices}
        for choice in self.choices:
            weights[choice.description].append(choice.weight)
        return [
            f"auto chose {name}: weight {sum(each) / len(folds):.2f}, in {len(each)} of {len(folds)} folds"
            for name, each in sorted(weights.items(), key=lambda item: -sum(item[1]))
        ]
