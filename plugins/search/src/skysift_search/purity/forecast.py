"""The one estimate behind the forecast purity, `q_value` and `pool_probability`.

Each new star gets a chance of being real. A list's true finds are the sum of those chances, its purity is
their mean, and a star's q-value is one minus the purity of the list that ends with it.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from skysift_search.purity.look_alikes import VERY_BEST
from skysift_search.purity.mixture import Mixture


@dataclass(frozen=True)
class Forecast:
    mixture: Mixture
    positives: float
    """How many positives the pool is taken to hold."""

    def probability(self, score: np.ndarray) -> np.ndarray:
        """The chance that a pool star with this score is real."""
        place = np.searchsorted(-self._cuts, -score.round(6))
        return self._chances[np.minimum(place, len(self._cuts) - 1)]

    def finds(self, length: np.ndarray | int) -> np.ndarray:
        """The expected number of real stars among the best `length`."""
        return np.interp(length, *self._running_finds)

    def longest(self, purity: float, most: int) -> int:
        """The length of the longest list, of at most `most` stars, that is forecast to be this pure."""
        lengths = np.arange(1, min(most, int(self.positives / purity) + 1) + 1)
        return int((self.finds(lengths) >= purity * lengths).sum())

    def negatives_needed(self, purity: float) -> int:
        """About how many labelled negatives would put five above the cut of a list this pure."""
        mixture = self.mixture
        lengths = self._lengths[self._finds_by_curve >= purity * self._lengths]
        length = lengths.max(initial=0) or mixture.pool.reaching(np.median(mixture.positives.score))
        return int(float(f"{5 * mixture.pool.size / ((1 - purity) * max(length, 1)):.2g}"))

    @cached_property
    def _running_finds(self) -> tuple[np.ndarray, np.ndarray]:
        """The length of the list at each distinct score, from zero, and the real stars expected in it."""
        return np.append(0, self._lengths), np.append(0, np.cumsum(self._chances * self._tied))

    @cached_property
    def _chances(self) -> np.ndarray:
        """For the stars at each distinct score, best first."""
        from scipy.optimize import isotonic_regression

        mixture = self.mixture
        # The real stars above each cut are estimated in three ways, and the lowest estimate is taken.
        # Counting the labelled negatives there assumes nothing about the shape of the scores.
        by_count = self._lengths - mixture.stands_for * (mixture.negatives.reaching(self._cuts) + 1)
        # A list cannot hold more than its share of the pool's positives. Too few known ones score at the
        # very top to give that share there.
        by_positives = self.positives * np.maximum(mixture.recall(self._cuts), VERY_BEST)
        # Where the negatives above a cut are few by luck, the calibration curve is not misled.
        finds = np.min([by_count, by_positives, self._finds_by_curve], axis=0)
        # A longer list holds no fewer real stars, and a better score is no less likely to be real.
        added = np.diff(np.maximum.accumulate(finds.clip(0)), prepend=0)
        return isotonic_regression(added / self._tied, weights=self._tied, increasing=False).x.clip(0, 1)

    @cached_property
    def _finds_by_curve(self) -> np.ndarray:
        return np.cumsum(self._tied * self.mixture.calibrated(self._cuts))

    @cached_property
    def _cuts(self) -> np.ndarray:
        return np.unique(self.mixture.pool.score)[::-1]

    @cached_property
    def _lengths(self) -> np.ndarray:
        return self.mixture.pool.reaching(self._cuts)

    @cached_property
    def _tied(self) -> np.ndarray:
        """How many stars have each distinct score."""
        return np.diff(self._lengths, prepend=0)
