"""The recipe's `[tune]` table."""

from typing import Any, Literal

from pydantic import Field, field_validator

from skysift import Component
from skysift_tuning.tune.space import read_space

DEFAULT_TRIALS = 30


class Tune(Component):
    method: Literal["bayesian", "grid"] = "bayesian"
    """"bayesian" is Optuna's TPE. "grid" tries every combination in a shuffled order.

    A space that has only lists, and no more combinations than `trials`, is always searched as a grid.
    """
    trials: int | None = Field(None, ge=1, le=100_000)
    """The most settings to try. If neither this nor `seconds` is given, it is 30, or the whole grid."""
    seconds: float | None = Field(None, gt=0)
    """Stop searching after this long."""
    holdout: float = Field(0.25, gt=0, lt=1)
    """The share of the stars that the search never sees, and that give the reported score."""
    prune: bool = True
    """Stop a trial early once its mean score so far is worse than the median of the finished trials."""
    points: int = Field(3, ge=2, le=100)
    """In a grid search, the values taken from each range."""
    space: dict[str, Any] = Field(default_factory=dict)
    """Recipe keys, each with a list or `{low, high, log}`. By default, the model's own search space."""

    @field_validator("space")
    @classmethod
    def _is_a_space(cls, space: dict[str, Any]) -> dict[str, Any]:
        read_space(space)
        return space
