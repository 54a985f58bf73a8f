"""Finds a kind of star that was never labelled, and that scores well but below the positives.

No labelled negative stands for such stars, so they would be counted as positives. But few of them reach
the very top. So the pool's positives are counted twice: from all its well-scoring stars, and from its very
best. With no look-alikes the two counts agree.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from skysift_search.purity.mixture import Mixture

# The "very best" stars score as well as this share of the known positives.
VERY_BEST = 0.3
# Chance gives an excess of this many standard errors in one pool of twenty.
SIGNIFICANT = 1.645


@dataclass(frozen=True)
class LookAlikes:
    stars: float
    """About how many the pool holds."""
    positives: float
    """The pool's positives without them: the count from the very best stars, less one standard error."""
    cut: float
    """The score at which the very best stars begin."""


def find_look_alikes(mixture: Mixture) -> LookAlikes | None:
    cut = float(np.quantile(mixture.positives.score, 1 - VERY_BEST))

    def weights(score: np.ndarray) -> np.ndarray:
        # A pool star's score is the mean of the fold models, which moves it across any sharp cut.
        # So each star gets a smooth weight in each count: one row for the good stars, one for the best.
        good = mixture.calibrated(score)
        return np.stack([good, good * expit(mixture.slope * (score - cut))])

    # Scaled so that the average positive counts as one star in both.
    scale = weights(mixture.positives.score).mean(axis=1, keepdims=True)
    pool, positives, negatives = (
        weights(group.score) / scale for group in (mixture.pool, mixture.positives, mixture.negatives)
    )
    good, best = (pool @ mixture.pool.stars - mixture.stands_for * negatives.sum(axis=1)).clip(0)

    # Chance acts once in the pool and again, magnified, among the labelled stars that stand for it.
    per_positive = mixture.prevalence * mixture.pool.size / mixture.positives.size
    variance = 1.0
    for stands_for, (as_good, as_best) in (per_positive, positives), (mixture.stands_for, negatives):
        variance += (stands_for + stands_for**2) * np.square(as_good - as_best).sum()
    error = np.sqrt(variance)
    if good - best <= SIGNIFICANT * error:
        return None
    return LookAlikes(float(good - best), float(max(best - error, 0)), cut)
