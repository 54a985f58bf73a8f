"""The stars that a purity forecast rests on, and what follows from them whatever the list's length."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from skysift_search.purity.forecast import Forecast
from skysift_search.purity.look_alikes import LookAlikes, find_look_alikes
from skysift_search.purity.mixture import Mixture
from skysift_search.purity.score_counts import ScoreCounts
from skysift_search.purity.shift import unexplained


@dataclass(frozen=True)
class ForecastInputs:
    """A pool's new stars beside the labelled ones, whether inside the domain or not."""

    pool: ScoreCounts
    positives: ScoreCounts
    negatives: ScoreCounts
    background: bool = False
    """Whether the negatives are only unlabelled stars."""
    stated_prevalence: float | None = None
    lost: float = 0.0
    """The share of the known positives that the recipe's cuts lose, which are not in `positives`."""
    mismatch: str | None = None
    """A reason, known from outside the scores, why the labelled stars do not represent this pool."""
    learned_verdicts: bool = False
    """Whether verdicts trained the model. The stars found so far have then left the pool, and they were found
    by their likeness to the known ones, so those no longer show how many are missed."""

    @cached_property
    def mixture(self) -> Mixture:
        return Mixture(self.pool.inside, self.positives.inside, self.negatives.inside)

    @cached_property
    def look_alikes(self) -> LookAlikes | None:
        return find_look_alikes(self.mixture)

    @property
    def prevalence(self) -> float:
        """The share of the pool that are positives, leaving out any suspected look-alikes."""
        if not self.look_alikes:
            return self.mixture.prevalence
        return min(self.mixture.prevalence, self.look_alikes.positives / self.mixture.pool.size)

    @cached_property
    def forecast(self) -> Forecast:
        # A prevalence that the user states can only lower the forecast.
        prevalence = min(self.prevalence, self.stated_prevalence or 1)
        return Forecast(self.mixture, prevalence * self.mixture.pool.size)

    @cached_property
    def unexplained_in_pool(self) -> float:
        """The share of the whole pool that the labelled stars do not explain."""
        return float(self.unexplained_above(-np.inf, with_outside=True).sum())

    def unexplained_above(self, cut: float, with_outside: bool) -> np.ndarray:
        """For each region, the share of the pool stars above the cut that the labelled ones do not explain.

        The first entry is for the stars outside the domain, which count only `with_outside`.
        """
        groups = (one if with_outside else one.inside for one in (self.pool, self.positives, self.negatives))
        return unexplained([one.by_region(cut) for one in groups], self.mixture.stands_for)
