"""Two ways to take a star's brightness out of its spectrum."""

import math
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from pydantic import Field

from skysift import FeatureStep, Spectra, Stars, State
from skysift_features.spectral.lines import LineNames, find_lines
from skysift_features.spectral.rest_frame import at_rest, with_spectra

_KM_S_PER_DEX = 299_792.458 * np.log(10)
_IGNORED_KM_S = 250


def divide_continuum(
    spectra: Spectra, smoothing: float = 1700, ignore: Iterable[str | float] = ()
) -> Spectra:
    """Divide rest-frame spectra by a running mean of their good pixels. Bad pixels become 1.

    `smoothing` is the Gaussian sigma in km/s. The cores of the lines in `ignore` are left out of the mean.
    """
    if spectra.grid is None:
        raise ValueError("divide_continuum takes the result of to_rest_frame")
    km_s = np.log10(spectra.grid) * _KM_S_PER_DEX
    used = spectra.ivar > 0
    for line in find_lines(ignore):
        used[:, abs(km_s - np.log10(line.wavelength) * _KM_S_PER_DEX) < _IGNORED_KM_S] = False
    continuum = _running_mean(spectra.flux, used, sigma=smoothing / (km_s[1] - km_s[0]))

    bad = (spectra.ivar == 0) | (continuum <= 0)
    continuum[bad] = 1
    flux = spectra.flux / continuum
    ivar = spectra.ivar * continuum
    ivar *= continuum
    flux[bad], ivar[bad] = 1, 0
    return replace(spectra, flux=flux, ivar=ivar)


def _running_mean(flux: np.ndarray, used: np.ndarray, sigma: float) -> np.ndarray:
    """Approximate a Gaussian running mean of the `used` pixels.

    Pixels are summed in blocks about one sigma wide, and the smoothed blocks are interpolated linearly. This
    is much faster than smoothing every pixel.
    """
    (rows, pixels), block = flux.shape, max(round(sigma), 1)
    blocks = math.ceil(pixels / block)
    terms = np.zeros((2, rows, blocks * block), np.float32)
    terms[1, :, :pixels] = used
    np.multiply(flux, terms[1, :, :pixels], out=terms[0, :, :pixels])
    sums = terms.reshape(2, rows, blocks, block) @ np.ones(block, np.float32)

    # The mean at each edge between blocks, from the three blocks on either side.
    nearby = np.pad(sums, ((0, 0), (0, 0), (3, 3)))
    weights = np.exp(-0.5 * np.arange(-2.5, 3) ** 2, dtype=np.float32)
    total, count = np.sum([weights[at] * nearby[..., at : at + blocks + 1] for at in range(6)], axis=0)
    edges = total / np.maximum(count, 1e-3)

    ramp = (np.arange(block, dtype=np.float32) + 0.5) / block
    joined = np.stack([edges[:, :-1], edges[:, 1:]], axis=-1) @ np.stack([1 - ramp, ramp])
    return joined.reshape(rows, blocks * block)[:, :pixels]


def min_max(flux: np.ndarray) -> np.ndarray:
    """Each row scaled to run from 0 to 1. A flat row becomes 0, and NaN stays NaN."""
    low, high = np.fmin.reduce(flux, axis=1, keepdims=True), np.fmax.reduce(flux, axis=1, keepdims=True)
    return (flux - low) / np.where(high > low, high - low, 1)


class Continuum(FeatureStep):
    """Divides each spectrum by a running mean of its good pixels, so that only its lines are left."""

    smoothing: float = Field(1700, ge=200, le=100_000)
    """The running mean's Gaussian sigma, in km/s."""
    ignore: LineNames = ()
    """Lines left out of the mean. Name those you measure, or a strong one lowers its own continuum."""
    ceiling: float = Field(1.5, gt=1)
    """The result is clipped to between 0 and this, which limits cosmic rays. Raise it for emission lines."""

    def apply(self, stars: Stars, state: State) -> Stars:
        spectra = divide_continuum(at_rest(stars)[0], self.smoothing, self.ignore)
        return with_spectra(stars, replace(spectra, flux=spectra.flux.clip(0, self.ceiling)))


class FluxMinMax(FeatureStep):
    """The paper's scaling of the raw flux to [0, 1]. Bad pixels are included, and often set the minimum."""

    def apply(self, stars: Stars, state: State) -> Stars:
        spectra, _ = at_rest(stars)
        ivar = spectra.ivar * np.ptp(spectra.flux, axis=1, keepdims=True) ** 2
        return with_spectra(stars, replace(spectra, flux=min_max(spectra.flux), ivar=ivar))
