"""What a random draw, without replacement, says of the number of real stars in a list."""

from bisect import bisect_left
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import gammaln

# The chance that a 95% interval may miss.
MISS = 0.05


@dataclass(frozen=True)
class Draw:
    """Of `stars`, `drawn` were observed at random, and `hits` of those were real."""

    stars: int
    drawn: int
    hits: int

    def chance(self, real: ArrayLike, hits: ArrayLike) -> np.ndarray:
        """The chance of exactly `hits` in a draw of this size, if `real` of the stars are real."""
        real, hits = np.asarray(real), np.asarray(hits)
        ways = log_choose(real, hits) + log_choose(self.stars - real, self.drawn - hits)
        return np.exp(ways - log_choose(self.stars, self.drawn))

    def chance_of_as_many(self, real: int) -> float:
        """The chance of this many hits or more, if `real` of the stars are real."""
        return float(self.chance(real, np.arange(self.hits, self.drawn + 1)).sum())

    def fewest_real(self, miss: float = MISS / 2) -> int:
        """A lower limit that lies above the truth with a chance of at most `miss`."""
        return bisect_left(range(self.stars), True, key=lambda real: self.chance_of_as_many(real) > miss)

    def most_real(self, miss: float = MISS / 2) -> int:
        return self.stars - Draw(self.stars, self.drawn, self.drawn - self.hits).fewest_real(miss)


def log_choose(total: ArrayLike, chosen: ArrayLike) -> np.ndarray:
    """The logarithm of the binomial coefficient, which is minus infinity where there is no way to choose."""
    total, chosen = np.asarray(total), np.asarray(chosen)
    # The gamma function has poles at zero and below, where gammaln is infinite.
    return gammaln(total + 1) - gammaln(chosen + 1) - gammaln(total - chosen + 1)
