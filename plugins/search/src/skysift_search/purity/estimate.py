"""A figure with its 95% interval, and the figures that are stated for one list."""

from dataclasses import dataclass, field

import numpy as np


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float

    @classmethod
    def around(cls, value: float, *simulations: np.ndarray) -> "Estimate":
        """The interval that holds the value, and the central 95% of each simulation."""
        ends = np.quantile(simulations, [0.025, 0.975], axis=1)
        return Estimate(float(value), float(min(ends.min(), value)), float(max(ends.max(), value)))

    @property
    def width(self) -> float:
        return self.high - self.low

    def times(self, factor: float) -> "Estimate":
        return Estimate(self.value * factor, self.low * factor, self.high * factor)


@dataclass(frozen=True)
class KnownReaching:
    """How many known stars score well enough for the list, and of how many."""

    stars: int
    of: int


@dataclass(frozen=True)
class CurvePoint:
    """The forecast for a list of this many stars."""

    stars: int
    purity: float
    completeness: float


@dataclass(frozen=True)
class ListEstimates:
    """The figures for a list of `length` stars. One that the data cannot support is None."""

    length: int
    purity: Estimate | None = None
    completeness: Estimate | None = None
    prevalence: Estimate | None = None
    objection: str | None = None
    """Why no purity is forecast, as the end of a sentence."""
    known_reaching: KnownReaching | None = None
    """Given where the completeness rests on the known stars alone."""
    curve: list[CurvePoint] = field(default_factory=list)
