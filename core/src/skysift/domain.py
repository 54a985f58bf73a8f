"""The region the training stars cover. A star outside keeps its score, beside a flag."""

from dataclasses import dataclass

import numpy as np

from skysift.learning import State
from skysift.stars import Stars


@dataclass(frozen=True)
class Domain:
    state: State

    @classmethod
    def learn(cls, stars: Stars) -> "Domain":
        low, high = np.fmin.reduce(stars.matrix), np.fmax.reduce(stars.matrix)
        margin = 0.1 * (high - low)
        return cls(
            {"low": low - margin, "high": high + margin, "patterns": np.unique(_missing_pattern(stars))}
        )

    def flag(self, stars: Stars) -> Stars:
        beyond = (stars.matrix < self.state["low"]) | (stars.matrix > self.state["high"])
        stars = stars.flag("outside_domain", beyond.mean(axis=1) > 0.02)
        return stars.flag("unseen_missing_bands", ~np.isin(_missing_pattern(stars), self.state["patterns"]))


def _missing_pattern(stars: Stars) -> np.ndarray:
    pattern = np.zeros(len(stars), np.uint64)
    for name in (*stars.bands, *stars.colours):
        pattern = pattern * np.uint64(3) + np.isnan(stars.columns[name])
    return pattern
