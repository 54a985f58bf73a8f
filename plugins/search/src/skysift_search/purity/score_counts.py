"""Counts a group of stars by score and by region of the domain, which is all that a forecast needs."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from skysift import OUTSIDE


@dataclass(frozen=True)
class ScoreCounts:
    """Each entry stands for `stars` stars, since the low scores of a large pool are only counted."""

    score: np.ndarray
    region: np.ndarray
    stars: np.ndarray

    @classmethod
    def of(cls, score: np.ndarray, region: np.ndarray) -> "ScoreCounts":
        # The mean of equal scores can differ from them in the last digit, and ties must stay ties.
        return cls(score.round(6), region, np.ones(len(score), int))

    def __add__(self, other: "ScoreCounts") -> "ScoreCounts":
        """The two groups together, best first."""
        order = np.argsort(-np.append(self.score, other.score), kind="stable")
        pairs = (self.score, other.score), (self.region, other.region), (self.stars, other.stars)
        return ScoreCounts(*(np.append(*pair)[order] for pair in pairs))

    @cached_property
    def size(self) -> int:
        return int(self.stars.sum())

    @cached_property
    def inside(self) -> "ScoreCounts":
        inside = self.region != OUTSIDE
        return ScoreCounts(self.score[inside], self.region[inside], self.stars[inside])

    def reaching(self, cut: np.ndarray | float) -> np.ndarray:
        """How many stars score at least `cut`."""
        negated, running = self._best_first
        return running[np.searchsorted(negated, -cut, "right")]

    def score_at(self, rank: float) -> float:
        """The score of the star in this place, counted from 1 at the best."""
        negated, running = self._best_first
        return -float(negated[np.searchsorted(running[1:], rank)])

    def by_region(self, cut: float) -> np.ndarray:
        """The stars at or above the cut in each region. The first count is of those outside the domain."""
        above = self.score >= cut
        return np.bincount(self.region[above].astype(int) - OUTSIDE, self.stars[above], minlength=128)

    @cached_property
    def _best_first(self) -> tuple[np.ndarray, np.ndarray]:
        """The scores, negated so that they ascend for searching, and the running count of stars from 0."""
        order = np.argsort(-self.score, kind="stable")
        return -self.score[order], np.append(0, np.cumsum(self.stars[order]))
