"""Exact intervals for a share that was counted."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betaincinv


def clopper_pearson(hits: ArrayLike, trials: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """The ends of an interval that holds the true share at least 95% of the time, however few the trials."""
    hits = np.asarray(hits, float)
    misses = trials - hits
    low = np.where(hits > 0, betaincinv(hits, misses + 1, 0.025), 0.0)
    high = np.where(misses > 0, betaincinv(hits + 1, misses, 0.975), 1.0)
    return low, high
