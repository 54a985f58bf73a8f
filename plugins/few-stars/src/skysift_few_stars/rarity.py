"""Scores how far out in the pool's tails a star lies, less where the odd stars were rejected.

The measure is the sum over the features of the log tail probability, as in ECOD (Li et al. 2022). It favours
a star that is extreme in many colours over one with a single bad band, which a density would put first.
"""

from dataclasses import asdict, dataclass

import numpy as np

from skysift import State
from skysift_few_stars.correction import Correction

# The first guess at the log-odds of being interesting, for a typical star and for the oddest hundredth.
TYPICAL_LOG_ODDS, ODD_LOG_ODDS, ODD_SHARE = -7.0, -5.0, 0.01
QUANTILES_IN_A_TAIL = 32


@dataclass(frozen=True)
class Tails:
    directions: np.ndarray
    """The features, each as a combination of the axes."""
    quantiles: np.ndarray
    """A row for each feature."""
    log_tail: np.ndarray
    """For each quantile, the logarithm of the share of the background that lies beyond it."""

    @classmethod
    def learn(cls, background: np.ndarray, directions: np.ndarray) -> "Tails":
        tail = np.geomspace(1 / (len(background) + 1), 0.5, QUANTILES_IN_A_TAIL)
        quantiles = np.quantile(background @ directions, np.append(tail, 1 - tail[-2::-1]), axis=0).T
        return cls(directions, quantiles, np.log(np.append(tail, tail[-2::-1])))

    def surprise(self, points: np.ndarray) -> np.ndarray:
        total = np.zeros(len(points))
        for values, quantiles in zip((points @ self.directions).T, self.quantiles, strict=True):
            if span := quantiles[-1] - quantiles[0]:
                # A large pool has stars beyond all those of its sample, and they must not tie.
                beyond = np.abs(values - values.clip(quantiles[0], quantiles[-1])) / span
                total += np.log1p(beyond) - np.interp(values, quantiles, self.log_tail)
        return total


@dataclass(frozen=True)
class Rarity:
    tails: Tails
    typical: float
    """The median surprise of the background."""
    spread: float
    """How far above that its oddest hundredth begins."""
    correction: Correction

    @classmethod
    def fit(
        cls,
        points: np.ndarray,
        y: np.ndarray,
        observed: np.ndarray,
        feature_directions: np.ndarray,
        random: np.random.Generator,
    ) -> "Rarity":
        is_background = (y == 0) & ~observed
        tails = Tails.learn(points[is_background], feature_directions)
        surprise = tails.surprise(points)
        typical, odd = np.quantile(surprise[is_background], [0.5, 1 - ODD_SHARE]).tolist()
        spread = max(odd - typical, 1e-3)
        guess = _guess((surprise[observed] - typical) / spread)
        return cls(
            tails, typical, spread, Correction.fit(_drawn_in(points[observed]), y[observed], guess, random)
        )

    def score(self, points: np.ndarray) -> np.ndarray:
        guess = _guess((self.tails.surprise(points) - self.typical) / self.spread)
        return guess + self.correction.at(_drawn_in(points))

    def save(self) -> State:
        return asdict(self)

    @classmethod
    def load(cls, state: State) -> "Rarity":
        parts = {"tails": Tails(**state["tails"]), "correction": Correction(**state["correction"])}
        return cls(**{**state, **parts})


def _guess(oddness: np.ndarray) -> np.ndarray:
    """It levels off, since a star that is far odder than the others is not far likelier to be interesting."""
    return TYPICAL_LOG_ODDS + (ODD_LOG_ODDS - TYPICAL_LOG_ODDS) * np.arctan(oddness) / np.arctan(1)


def _drawn_in(points: np.ndarray) -> np.ndarray:
    """Distance from the centre grows logarithmically, so far stars are compared by their direction."""
    radius = np.maximum(np.linalg.norm(points, axis=1, keepdims=True), 1e-9)
    return points * (3 * np.arcsinh(radius) / radius)
