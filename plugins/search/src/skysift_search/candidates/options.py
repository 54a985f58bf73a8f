"""The recipe's `[select]` table."""

import numpy as np
from pydantic import Field

from skysift import Component, Inputs, Recipe
from skysift_search.cuts.steps import Condition

DEFAULT_TOP = 100
LONGEST_LIST = 1_000_000


class Select(Component):
    """A list obeys each of `purity`, `top` and `margin` that is given. With none, it is the top 100."""

    purity: float | None = Field(None, gt=0, lt=1)
    """The share of real stars wanted, such as 0.8. It takes confirmed negatives, or `follow_up`."""
    top: int | None = Field(None, ge=1, le=LONGEST_LIST)
    """How many candidates to list: the telescope's budget."""
    margin: float | None = None
    """Keep the stars whose logit margin is at least this."""
    where: Condition | None = None
    """A cut on the list before `top`, such as `G < 16 and dec > 0`."""
    prevalence: float | None = Field(None, gt=0, lt=1)
    """The share of the pool's new stars that are positives. It can only make a forecast more cautious."""
    known: Inputs = ()
    """Lists of objects already known, matched by id or position. They never count as discoveries."""
    follow_up: Inputs = ()
    """Verdicts on a random part of the list: ids or positions, and a column `confirmed` of 1 or 0."""
    positive: str | None = None
    """Among more than two classes, the one to search for. By default the rarest."""
    lowest: bool = False
    """For regression, list the lowest values instead of the highest."""
    explain: int = Field(1000, ge=0, le=100_000)
    """How many candidates get `nearest_known` and `driven_by`. It takes a second reading of the pool."""

    @property
    def rule(self) -> tuple[str, float]:
        """The foremost key that cuts the list, and its value."""
        if self.purity:
            return "purity", self.purity
        return ("top", self.top or DEFAULT_TOP) if self.margin is None else ("margin", self.margin)

    @property
    def budget(self) -> int | None:
        return self.top or (DEFAULT_TOP if self.rule[0] == "top" else None)

    def allowed(self, margins: np.ndarray) -> int:
        """How many of these stars, best first, `top` and `margin` let through."""
        return len((margins if self.margin is None else margins[margins >= self.margin])[: self.budget])


def select_options(recipe: Recipe) -> Select:
    options = recipe.commands["select"]
    assert isinstance(options, Select)
    return options
