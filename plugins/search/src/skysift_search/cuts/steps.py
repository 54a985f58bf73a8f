"""The option types for expressions, and the step that applies a cut. sqlglot is imported on first use."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
import pyarrow as pa
from pydantic import AfterValidator, Field

from skysift import FeatureStep, Stars, State

if TYPE_CHECKING:
    from skysift_search.cuts.expression import Expression


def parsed(source: str, *, condition: bool) -> "Expression":
    from skysift_search.cuts.expression import parse

    return parse(source, condition=condition)


def _checked(source: str, *, condition: bool) -> str:
    parsed(source, condition=condition)
    return source


Condition = Annotated[str, AfterValidator(partial(_checked, condition=True))]
Arithmetic = Annotated[str, AfterValidator(partial(_checked, condition=False))]


def columns_of(stars: Stars) -> dict[str, np.ndarray | pa.Array]:
    """What an expression can name. The source's own columns, such as `G` and `dec`, come first."""
    return {**stars.extra, **stars.columns}


def passing(condition: str, stars: Stars) -> np.ndarray:
    return parsed(condition, condition=True).holds(columns_of(stars), len(stars))


class Where(FeatureStep):
    """Flags the rows for which a condition is not true, so that they are neither trained on nor scored.

    `data.where` and `pool.where` run it before all other steps. List it yourself to cut after `deredden`.
    """

    condition: Condition
    """As in ADQL, such as `parallax_over_error > 5 and ruwe < 1.4`."""
    flag: str = Field("cut", pattern=r"^\w+$")
    """The flag that the other rows get."""

    def columns_needed(self) -> list[str]:
        return parsed(self.condition, condition=True).names

    def apply(self, stars: Stars, state: State) -> Stars:
        return stars.flag(self.flag, ~passing(self.condition, stars), fatal=True)

    @classmethod
    def example(cls, folder: Path) -> dict[str, Any]:
        return {"options": {"condition": "G < 17"}}
