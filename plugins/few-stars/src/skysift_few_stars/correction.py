"""Corrects a first guess at the log-odds by a Gaussian process on the verdicts."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.spatial.distance import cdist
from scipy.special import expit

# How far the first guess may be wrong, in log-odds: from place to place, and everywhere alike.
AMPLITUDE, OFFSET = 2.0, 1.0
# The distance over which that error changes, for each axis, in the units of the points.
LENGTH = 2.0
# The time of a fit grows as the cube of the number of verdicts, so a random part of more is used.
MOST_VERDICTS = 2000
NEWTON_STEPS = 12
BLOCK = 1024


@dataclass(frozen=True)
class Correction:
    points: np.ndarray
    weights: np.ndarray

    @classmethod
    def fit(
        cls, points: np.ndarray, confirmed: np.ndarray, guess: np.ndarray, random: np.random.Generator
    ) -> "Correction":
        """The mode of the posterior (Rasmussen & Williams 2006, algorithm 3.1)."""
        rows = np.sort(random.permutation(len(points))[:MOST_VERDICTS])
        points, confirmed, guess = points[rows], confirmed[rows], guess[rows]
        kernel, weights = _kernel(points, points), np.zeros(len(points))
        for _ in range(NEWTON_STEPS if len(points) else 0):
            change = kernel @ weights
            chance = expit(guess + change)
            root = np.sqrt(chance * (1 - chance))
            target = root**2 * change + confirmed - chance
            system = cho_factor(np.eye(len(points)) + root[:, None] * kernel * root)
            # Half steps keep Newton's method from oscillating where the guess is confidently wrong.
            weights = (weights + target - root * cho_solve(system, root * (kernel @ target))) / 2
        return cls(points, weights)

    def at(self, points: np.ndarray) -> np.ndarray:
        blocks = np.split(points, range(BLOCK, len(points), BLOCK))
        return np.concatenate([_kernel(block, self.points) @ self.weights for block in blocks])


def _kernel(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """An exponential kernel, which can follow the sharp edge of a class."""
    return AMPLITUDE**2 * np.exp(cdist(first, second) / (-LENGTH * np.sqrt(first.shape[1]))) + OFFSET**2
