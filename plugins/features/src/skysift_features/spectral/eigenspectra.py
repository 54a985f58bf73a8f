"""Spectra reduced to the few patterns along which the training stars differ."""

import numpy as np
from pydantic import Field

from skysift import FeatureStep, Stars, State
from skysift_features.spectral.rest_frame import at_rest

_FULL_WEIGHT_SNR = 80
_SPECTRA_PER_COMPONENT = 5
_LEADING = 10
_TELLTALE_SIGMAS = 4.5  # In 2,500 pixels, noise alone exceeds this about once in sixty fits.


def row_product(rows: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """Compute `rows @ matrix` one row at a time, so that rounding does not depend on the chunk's size."""
    return (np.ascontiguousarray(rows)[:, None, :] @ matrix)[:, 0]


def fit_eigenspectra(flux: np.ndarray, ivar: np.ndarray, components: int) -> State:
    """Fit principal components, weighting pixels by their typical noise and down-weighting noisy spectra.

    Coefficients are in units of a typical spectrum's noise. If there are too few spectra to determine every
    component, the remaining components are zero.
    """
    from scipy.sparse.linalg import svds  # Imported here because a scan never needs it.

    good = ivar > 0
    mean = (flux * good).sum(axis=0) / np.maximum(good.sum(axis=0, dtype=np.float32), 1)
    pixel_weight = np.sqrt(np.median(ivar, axis=0))
    row_weight = np.minimum(np.sqrt(np.median(ivar, axis=1, keepdims=True)) / _FULL_WEIGHT_SNR, 1)
    weighted = (flux - mean) * good * pixel_weight * row_weight

    basis = np.zeros((components, flux.shape[1]), np.float32)
    found = min(components, min(flux.shape) // _SPECTRA_PER_COMPONENT)
    if found and weighted.any():
        vectors = svds(weighted, found, v0=np.ones(min(flux.shape), np.float32))[2][::-1]
        # The solver chooses each sign arbitrarily. Fix it, so that the folds agree.
        basis[:found] = vectors * np.sign(vectors @ (mean - 1))[:, None] * pixel_weight
    return {"mean": mean, "basis": basis}


def project(flux: np.ndarray, ivar: np.ndarray, state: State) -> np.ndarray:
    """Return each spectrum's coefficients. A bad pixel is replaced by the mean spectrum's value."""
    departure = flux - state["mean"]
    departure[ivar == 0] = 0
    return row_product(departure, state["basis"].T)


def telltale_patterns(flux: np.ndarray, ivar: np.ndarray, y: np.ndarray, state: State) -> np.ndarray:
    """Find weights on the few pixels, such as one line's, that correlate with each class or with the target.

    The leading components are first regressed out of both the flux and the target. A pattern is zero unless
    its pixels explain more of the target's variance than the leading components do.
    """
    if y.dtype.kind == "f":
        targets = y[:, None]
    else:
        # One indicator column for each class. Two classes need only the column of the positives.
        first_class = 1 if y.max() == 1 else 0
        targets = y[:, None] == np.arange(first_class, y.max() + 1)
    targets = (targets - targets.mean(axis=0)).astype(np.float32)
    leading = project(flux, ivar, state)[:, :_LEADING]
    regressors = np.linalg.qr(np.column_stack([np.ones(len(y), np.float32), leading]))[0]
    departure = (flux - state["mean"]) * (ivar > 0)
    residuals, unexplained = (
        values - regressors @ (regressors.T @ values) for values in (departure, targets)
    )

    # Residuals are scaled by each spectrum's noise and clipped, so that a cosmic ray cannot look like a line.
    noise = np.maximum(np.median(abs(residuals), axis=1, keepdims=True), 1e-6)
    sigmas = _unit_columns(unexplained).T @ _unit_columns((residuals / noise).clip(-4.5, 4.5)) * len(y) ** 0.5
    patterns = np.where(abs(sigmas) > _TELLTALE_SIGMAS, sigmas, 0)
    by_pixels = (_unit_columns(residuals @ patterns.T) * _unit_columns(targets)).sum(axis=0) ** 2
    by_leading = ((regressors.T @ _unit_columns(targets)) ** 2).sum(axis=0)

    patterns -= np.linalg.lstsq(leading, departure @ patterns.T)[0].T @ state["basis"][:_LEADING]
    # Give each pattern the same spread as the first component, so that distance-based models weigh them
    # alike.
    scale = leading[:, 0].std() / np.maximum((departure @ patterns.T).std(axis=0), 1e-20)
    return (patterns * (scale * (by_pixels > by_leading))[:, None]).astype(np.float32)


def _unit_columns(columns: np.ndarray) -> np.ndarray:
    return columns / np.maximum(np.linalg.norm(columns, axis=0), 1e-20)


class Eigenspectra(FeatureStep):
    """Keeps what temperature, gravity and composition do to a spectrum, and drops most of its noise.

    It belongs after `continuum`. For a class that shows in lines you can name, `line-excess` does better.
    """

    components: int = Field(20, ge=1, le=500)
    """How many coefficients to keep."""
    telltale: bool = True
    """Whether to add a weighted sum of the few pixels, if any, that predict better than the components."""

    def learn(self, stars: Stars) -> State:
        spectra, _ = at_rest(stars)
        state = fit_eigenspectra(spectra.flux, spectra.ivar, self.components)
        if not self.telltale or stars.y is None:
            return state
        patterns = telltale_patterns(spectra.flux, spectra.ivar, stars.y, state)
        return {**state, "basis": np.vstack([state["basis"], patterns])}

    def apply(self, stars: Stars, state: State) -> Stars:
        spectra, _ = at_rest(stars)
        names = [f"eigenspectrum_{number + 1}" for number in range(self.components)]
        names += [f"telltale_{number + 1}" for number in range(len(state["basis"]) - self.components)]
        return stars.with_features(names, project(spectra.flux, spectra.ivar, state))
