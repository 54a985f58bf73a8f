"""Spectra reduced to the few patterns along which the training stars differ."""

import numpy as np
from pydantic import Field

from skysift import FeatureStep, Stars, State
from skysift_features.spectral.rest_frame import at_rest

_FULL_WEIGHT_SNR = 80
_SPECTRA_PER_COMPONENT = 5


def row_product(rows: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """`rows @ matrix` a row at a time. In one product, rounding would depend on the chunk's size."""
    return (np.ascontiguousarray(rows)[:, None, :] @ matrix)[:, 0]


def fit_eigenspectra(flux: np.ndarray, ivar: np.ndarray, components: int) -> State:
    """Principal components, with pixels weighted by their typical noise and noisy spectra counting less.

    Coefficients come out in units of a typical spectrum's noise. Those that a small sample cannot fix are 0.
    """
    from scipy.sparse.linalg import svds  # A scan never needs it.

    good = ivar > 0
    mean = (flux * good).sum(axis=0) / np.maximum(good.sum(axis=0, dtype=np.float32), 1)
    pixel_weight = np.sqrt(np.median(ivar, axis=0))
    row_weight = np.minimum(np.sqrt(np.median(ivar, axis=1, keepdims=True)) / _FULL_WEIGHT_SNR, 1)
    weighted = (flux - mean) * good * pixel_weight * row_weight

    basis = np.zeros((components, flux.shape[1]), np.float32)
    found = min(components, min(flux.shape) // _SPECTRA_PER_COMPONENT)
    if found and weighted.any():
        vectors = svds(weighted, found, v0=np.ones(min(flux.shape), np.float32))[2][::-1]
        # The solver's choice of sign is arbitrary, and folds should agree.
        basis[:found] = vectors * np.sign(vectors @ (mean - 1))[:, None] * pixel_weight
    return {"mean": mean, "basis": basis}


def project(flux: np.ndarray, ivar: np.ndarray, state: State) -> np.ndarray:
    """Each spectrum's coefficients. A bad pixel counts as the mean spectrum's."""
    departure = flux - state["mean"]
    departure[ivar == 0] = 0
    return row_product(departure, state["basis"].T)


class Eigenspectra(FeatureStep):
    """Keeps what temperature, gravity and composition do to a spectrum, and drops most of its noise.

    It belongs after `continuum`. A class that shows in one weak line needs `line-excess` instead.
    """

    components: int = Field(20, ge=1, le=500)
    """How many coefficients to keep."""

    def learn(self, stars: Stars) -> State:
        spectra, _ = at_rest(stars)
        return fit_eigenspectra(spectra.flux, spectra.ivar, self.components)

    def apply(self, stars: Stars, state: State) -> Stars:
        spectra, _ = at_rest(stars)
        names = [f"eigenspectrum_{number + 1}" for number in range(self.components)]
        return stars.with_features(names, project(spectra.flux, spectra.ivar, state))
