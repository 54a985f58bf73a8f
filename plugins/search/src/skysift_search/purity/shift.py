"""Finds the regions of the domain in which the pool has more stars than the labelled ones can explain."""

import numpy as np
from scipy.special import betainc

# The chance that some region of a pool that is like the labelled stars is called overfull, at one cut.
FALSE_ALARMS = 0.02


def unexplained(counts: list[np.ndarray], stands_for: float) -> np.ndarray:
    """For each region, its stars that no mixture of the labelled ones explains, as a share of the pool.

    `counts` are the pool's, the positives' and the negatives' in each region; a negative stands for
    `stands_for` in the pool. An excess counts only if chance, in either sample, could not have made it.
    """
    pool, positives, negatives = counts
    explained = np.ones(len(pool), bool)
    while True:
        scale = (pool - stands_for * negatives)[explained].sum().clip(0) / positives[explained].sum().clip(1)
        # A negative binomial: Poisson in the pool, around a mean that the labelled counts give only roughly.
        mean = scale * (positives + 0.5) + stands_for * (negatives + 0.5)
        spread = (scale**2 * (positives + 0.5) + stands_for**2 * (negatives + 0.5)) / mean
        chance = betainc(np.maximum(pool, 1e-9), mean / spread, spread / (1 + spread))
        crowded = explained & (chance < FALSE_ALARMS / ((pool > 0).sum() or 1))
        if not crowded.any():
            excess = pool - scale * positives - stands_for * negatives
            return np.where(explained, 0, excess) / max(pool.sum(), 1)
        explained &= ~crowded
