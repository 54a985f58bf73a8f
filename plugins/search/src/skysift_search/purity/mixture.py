"""Treats the pool as a mixture of stars like the known positives and like the confirmed negatives.

Comparing how many of each reach a score gives the prevalence: the share of the pool that are positives.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit, logit

from skysift import fit_log_odds
from skysift_search.purity.score_counts import ScoreCounts


@dataclass(frozen=True)
class Mixture:
    """The pool's new stars and the labelled ones, all inside the domain.

    Each labelled star was scored by a model that never saw it, so it stands for the pool stars like it.
    """

    pool: ScoreCounts
    positives: ScoreCounts
    negatives: ScoreCounts

    def recall(self, cut: np.ndarray | float) -> np.ndarray:
        """The share of the known positives that reach the cut."""
        return self.positives.reaching(cut) / self.positives.size

    def false_rate(self, cut: np.ndarray | float) -> np.ndarray:
        """The chance that a new negative reaches the cut: a conformal p-value, which is never zero."""
        return (self.negatives.reaching(cut) + 1) / (self.negatives.size + 1)

    @cached_property
    def counting_cut(self) -> float:
        """The cut at which the pool's positives are counted: the one that gives the smallest error.

        Higher up, too few positives reach it. Lower down, they are lost among the negatives.
        """
        cuts = np.quantile(self.positives.score, np.linspace(0.03, 0.6, 20))
        if (best_negative := self.negatives.score.max()) < cuts[0]:
            # In the gap between the classes, no small change in a star's score can move it across the cut.
            return float(best_negative + cuts[0]) / 2
        recall, false_rate = self.recall(cuts), self.false_rate(cuts)
        rough = np.median(self._prevalence_at(cuts))
        variance = (
            false_rate / self.negatives.size
            + self.pool.reaching(cuts) / self.pool.size**2
            + rough**2 * recall * (1 - recall) / self.positives.size
        )
        return float(cuts[np.argmin(variance / np.maximum(recall - false_rate, 1e-6) ** 2)])

    @cached_property
    def prevalence(self) -> float:
        """The share of the pool that are positives."""
        return float(self._prevalence_at(self.counting_cut))

    @property
    def stands_for(self) -> float:
        """How many of the pool's negatives each labelled negative stands for."""
        return max(self.pool.size * (1 - self.prevalence), 1) / (self.negatives.size + 1)

    def calibrated(self, score: np.ndarray) -> np.ndarray:
        """The chance that a pool star is a positive, by a logistic curve through the labelled stars."""
        # Half a star either way keeps the odds finite.
        least = 0.5 / (self.pool.size + 1)
        return expit(self.slope * score + self._curve[1] + logit(np.clip(self.prevalence, least, 1 - least)))

    @property
    def slope(self) -> float:
        """How fast the log-odds of being a positive rise with the score."""
        return self._curve[0]

    @cached_property
    def _curve(self) -> tuple[float, float]:
        """The slope and the offset of the log-odds, for equal numbers of positives and negatives."""
        labels = np.repeat([1, 0], [self.positives.size, self.negatives.size])
        slope, offset = fit_log_odds(np.append(self.positives.score, self.negatives.score), labels)
        return slope, offset - logit(labels.mean())

    def _prevalence_at(self, cut: np.ndarray | float) -> np.ndarray:
        """Solves: share of the pool above the cut = prevalence x recall + (1 - prevalence) x false rate."""
        share, false_rate = self.pool.reaching(cut) / self.pool.size, self.false_rate(cut)
        return np.clip((share - false_rate) / np.maximum(self.recall(cut) - false_rate, 1e-6), 0, 1)
