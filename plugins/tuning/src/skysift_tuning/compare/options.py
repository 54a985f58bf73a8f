"""The recipe's `[compare]` table."""

from itertools import product
from math import prod
from typing import Any, Self

from pydantic import Field, field_validator, model_validator

from skysift import Component, Settings
from skysift_tuning.keys import dotted, spelled

MOST_CELLS = 1000
CASE = "case"


class Compare(Component):
    grid: dict[str, list[Any]] = Field(default_factory=dict)
    """Recipe keys, each with the values to try. Each combination is a cell. A single value applies to all."""
    cases: dict[str, dict[str, Any]] = Field(default_factory=dict)
    """Named groups of settings, such as a model with its options. They form one more axis of the grid."""

    @field_validator("grid", mode="before")
    @classmethod
    def _lists(cls, grid: Any) -> Any:
        if not isinstance(grid, dict):
            return grid
        grid = dotted(grid, unless_has="")
        for key, values in grid.items():
            if not isinstance(values, list | tuple) or not values:
                raise ValueError(f'{key} needs a list of values, such as "model.use" = ["lightgbm", "svm"].')
            if len(set(map(spelled, values))) < len(values):
                raise ValueError(f"{key} lists a value twice. Remove one.")
        return grid

    @model_validator(mode="after")
    def _within_the_limit(self) -> Self:
        if (count := prod(map(len, self.grid.values())) * (len(self.cases) or 1)) > MOST_CELLS:
            raise ValueError(
                f"{count:,} cells, over the limit of {MOST_CELLS:,}. Use fewer, or `skysift tune`."
            )
        return self

    def cells(self) -> list[tuple[dict[str, str], Settings]]:
        """Each cell's label on every axis that varies, and its settings."""
        axes = {key: {spelled(value): {key: value} for value in values} for key, values in self.grid.items()}
        if self.cases:
            axes = {CASE: {name: dotted(case, unless_has="use") for name, case in self.cases.items()}, **axes}
        cells: list[tuple[dict[str, str], Settings]] = []
        for combination in product(*axes.values()):
            labels = dict(zip(axes, combination, strict=True))
            settings = {key: value for axis in axes for key, value in axes[axis][labels[axis]].items()}
            cells.append(({axis: labels[axis] for axis in axes if len(axes[axis]) > 1}, settings))
        return cells
