"""The values that a search may give to each key."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from pydantic import ValidationError, model_validator

from skysift import Component, InputError, Recipe
from skysift_tuning.keys import dotted

if TYPE_CHECKING:
    from optuna import Trial

STEPS = ("augment", "features", "resampler", "graph", "model")


class Range(Component):
    """A range of integers if both ends are integers. Otherwise values are rounded to 3 significant digits."""

    low: int | float
    high: int | float
    log: bool = False

    @model_validator(mode="after")
    def _is_a_range(self) -> Self:
        if self.low >= self.high or (self.log and self.low <= 0):
            raise ValueError
        return self

    def draw(self, trial: "Trial", key: str) -> float:
        if isinstance(self.low, int) and isinstance(self.high, int):
            return trial.suggest_int(key, self.low, self.high, log=self.log)
        return self._rounded(trial.suggest_float(key, self.low, self.high, log=self.log))

    def grid(self, points: int) -> list[float]:
        values = (np.geomspace if self.log else np.linspace)(self.low, self.high, points)
        return list(dict.fromkeys(map(self._rounded, values.tolist())))

    def _rounded(self, value: float) -> float:
        if isinstance(self.low, int) and isinstance(self.high, int):
            return round(value)
        # A narrow range far from zero needs more digits.
        digits = 3 + max(0, int(np.log10(max(abs(self.low), abs(self.high)) / (self.high - self.low))))
        return float(min(max(float(f"{value:.{digits}g}"), self.low), self.high))


class Choices(Component):
    values: list[Any]

    def draw(self, trial: "Trial", key: str) -> Any:
        # Suggest an index, because Optuna does not accept lists or tables as choices.
        return self.values[trial.suggest_categorical(key, range(len(self.values)))]

    def grid(self, points: int) -> list[Any]:
        return self.values


Space = dict[str, Range | Choices]


def read_space(table: Mapping[str, Any]) -> Space:
    """Read a space from a recipe's lists and `{low, high, log}` tables, or a model's `search_space`."""
    space: Space = {}
    for key, values in dotted(table, unless_has="low").items():
        if isinstance(values, tuple) and len(values) in (2, 3):
            values = {"low": values[0], "high": values[1], "log": values[2:] == ("log",)}
        try:
            space[key] = (
                Choices(values=values)
                if isinstance(values, list) and values
                else Range.model_validate(values)
            )
        except ValidationError:
            raise ValueError(
                f"{key} needs a list of values or a range, such as {{low = 0.1, high = 10.0, log = true}}. "
                "low must be below high, and above 0 with log."
            ) from None
    return space


def space_of(recipe: Recipe, given: Mapping[str, Any]) -> Space:
    """The space that the recipe gives, or else its model's."""
    declared = {f"model.{option}": values for option, values in recipe.model.component.search_space.items()}
    try:
        space = read_space(given or declared)
    except ValueError as error:
        raise InputError(f"model.use: the search space of {recipe.model.name} is faulty: {error}") from None
    if not space:
        raise InputError(
            f"tune.space: {recipe.model.name} declares no search space. Give one in [tune.space]."
        )
    if fixed := [key for key in space if key.split(".")[0] not in STEPS]:
        raise InputError(f"tune.space: {fixed[0]} would change the stars or the folds. Remove it.")
    return space
