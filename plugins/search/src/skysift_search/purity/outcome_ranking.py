"""Ranks the outcomes of draws from the two halves of a list, so that the exact interval comes out short.

By the Neyman-Pearson lemma, intervals are shortest on average if each total of real stars is ruled out by
the outcomes that are common among usual lists, but rare under a least favourable mixture of the ways to
split that total between the halves. Nothing here can make an interval miss more often.
"""

import numpy as np

from skysift import clopper_pearson
from skysift_search.purity.hypergeometric import MISS, Draw

FITTED_SPLITS, FITTING_ROUNDS = 25, 40
# The most totals times outcomes to fit. Beyond it, the weights of some totals are interpolated.
MOST_FITTED = 200_000
# How much a list counts as usual if its worse half is the purer one.
WEIGHT_IF_UPSIDE_DOWN = 0.2


class OutcomeRanking:
    """`better` and `worse` give the chance of each number of hits (columns) for each count of real stars."""

    def __init__(self, better: np.ndarray, worse: np.ndarray) -> None:
        self.better, self.worse = better, worse
        self.usual = _usual_outcomes(better.shape[1] - 1, worse.shape[1] - 1)
        self.last_total = len(better) + len(worse) - 2
        self.weights = self._fit_weights(min(self.last_total + 1, MOST_FITTED // self.usual.size))

    def rank(self, total: int) -> np.ndarray:
        """A number for each pair of hits. The lower it is, the more it speaks against this total."""
        place = total * (len(self.weights) - 1) / self.last_total
        below = min(int(place), len(self.weights) - 2)
        weights = np.array([below + 1 - place, place - below]) @ self.weights[below : below + 2]
        better, worse = self._some_splits(np.array(total))
        return (better.T * weights) @ worse / self.usual

    def _some_splits(self, totals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each half's chances, for splits of these totals that are evenly spaced over all possible ones."""
        fewest, most = np.maximum(totals - len(self.worse) + 1, 0), np.minimum(totals, len(self.better) - 1)
        splits = np.linspace(fewest, most, FITTED_SPLITS, axis=-1).round().astype(int)
        return self.better[splits], self.worse[totals[..., None] - splits]

    def _fit_weights(self, totals: int) -> np.ndarray:
        """Raise the weight of each split that is ruled out too often, and lower that of the others."""
        better, worse = self._some_splits(np.linspace(0, self.last_total, totals).round().astype(int))
        weights = np.full((totals, FITTED_SPLITS), 1 / FITTED_SPLITS)
        for pace in np.geomspace(1, 0.1, FITTING_ROUNDS):
            mixture = (better * weights[..., None]).transpose(0, 2, 1) @ worse
            ruled_out = ((better @ (mixture < self.usual).astype(float)) * worse).sum(axis=2)
            weights *= np.exp(pace * np.minimum(ruled_out / MISS - 1, 1))
        return weights


def _usual_outcomes(better: int, worse: int) -> np.ndarray:
    """How much a short interval matters for each pair of hits, in draws of these sizes."""
    purity = np.linspace(0.005, 0.995, 100)
    # Lists that are worth observing lean to the pure side: a pure one counts 17 times as much as a false one.
    lists = 0.25 + np.add.outer(purity, purity) ** 2
    lists *= np.where(purity[:, None] >= purity, 1, WEIGHT_IF_UPSIDE_DOWN)
    # A thousand stars for each one drawn are as good as an endless list.
    first, second = (
        Draw(1000 * drawn, drawn, 0).chance((1000 * drawn * purity[:, None]).round(), np.arange(drawn + 1))
        for drawn in (better, worse)
    )
    # Width counts in proportion to the plain interval's, so that the narrow ones near 0 and 1 matter too.
    low, high = clopper_pearson(np.add.outer(np.arange(better + 1), np.arange(worse + 1)), better + worse)
    usual = first.T @ lists @ second / (high - low)
    return usual / usual.sum()
