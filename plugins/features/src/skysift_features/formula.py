"""A feature that is worked out from other columns."""

from pathlib import Path
from typing import Any

from pydantic import Field

from skysift import FeatureStep, InputError, Stars, State
from skysift_search.cuts.steps import Arithmetic, columns_of, parsed


class Formula(FeatureStep):
    """It may use any column of the file. It is missing where one of them is, or where it is infinite."""

    name: str = Field("formula", min_length=1)
    """The feature's name."""
    expression: Arithmetic
    """As in ADQL. A reduced proper motion is `G + 5 * log10(sqrt(pmra*pmra + pmdec*pmdec)) - 10`."""

    def columns_needed(self) -> list[str]:
        return parsed(self.expression, condition=False).names

    def apply(self, stars: Stars, state: State) -> Stars:
        if self.name in stars.feature_names:
            raise InputError(f"features: formula: there is a feature {self.name} already. Set another name.")
        values = parsed(self.expression, condition=False).values(columns_of(stars), len(stars))
        return stars.with_named_features({self.name: values})

    @classmethod
    def example(cls, folder: Path) -> dict[str, Any]:
        return {"options": {"expression": "G + 5 * log10(parallax) - 10"}}
