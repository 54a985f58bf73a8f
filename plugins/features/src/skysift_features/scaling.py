"""Rescale the features made so far, with constants learned on the training rows."""

from dataclasses import replace

import numpy as np

from skysift import FeatureStep, Stars, State


class Scaling(FeatureStep):
    def apply(self, stars: Stars, state: State) -> Stars:
        return replace(stars, features=(stars.matrix - state["offset"]) / state["scale"])


class Standardise(Scaling):
    """Zero mean and unit variance."""

    def learn(self, stars: Stars) -> State:
        x = np.ma.masked_invalid(stars.matrix)
        # Rounding error can give a constant feature a tiny standard deviation, so set that to zero.
        return _constants(x.mean(axis=0), x.std(axis=0) * (x.ptp(axis=0) > 0))


class MinMax(Scaling):
    """Each feature to [0, 1] over the training stars."""

    def learn(self, stars: Stars) -> State:
        x = np.ma.masked_invalid(stars.matrix)
        return _constants(x.min(axis=0), x.ptp(axis=0))


class L2Normalise(Scaling):
    """Divides each feature by its L2 norm across the training stars. The values end up tiny and similar."""

    def learn(self, stars: Stars) -> State:
        norm = np.sqrt(np.nansum(stars.matrix**2, axis=0))
        return _constants(np.zeros_like(norm), norm)


def _constants(offset: np.ndarray, scale: np.ndarray) -> State:
    scale = np.ma.filled(scale, 0)
    return {"offset": np.ma.filled(offset, 0), "scale": np.where(scale > 0, scale, 1)}
