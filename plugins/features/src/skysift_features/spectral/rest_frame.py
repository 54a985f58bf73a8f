"""The first step for spectra, which shifts them to the rest frame on a common wavelength grid."""

from dataclasses import replace
from typing import Self

import numpy as np
from pydantic import Field, model_validator

from skysift import FeatureStep, InputError, Spectra, Stars, State
from skysift_features.spectral.lines import vacuum_to_air

_FEWEST_GOOD = 0.5
_GAPS_BELOW = 0.9


def to_rest_frame(
    spectra: Spectra, redshift: np.ndarray, start: float, stop: float, log_step: float = 1e-4
) -> Spectra:
    """Interpolate onto vacuum rest wavelengths from `start` to `stop` angstrom.

    A pixel is bad if either neighbour was, and so is every pixel of a row with no redshift.
    """
    rows, pixels = len(redshift), int(np.log10(stop / start) / log_step) + 1
    grid = start * 10 ** (log_step * np.arange(pixels + 1))
    flux, ivar = np.zeros((2, rows, pixels + 1), np.float32)
    fraction = np.zeros((rows, 1), np.float32)
    for row in np.flatnonzero(redshift > -1).tolist():
        if spectra.medium == "vacuum" and spectra.log_step[row] == log_step:
            # On a logarithmic grid with the same step, a redshift is just a shift by some pixels. Shifting is
            # ten times faster than interpolating.
            offset = (np.log10(start * (1 + redshift[row])) - spectra.log_start[row]) / log_step
            first, fraction[row] = int(offset // 1), offset % 1
            source = slice(max(first, 0), max(first + pixels + 1, 0))
            for pixels_out, pixels_in in (flux, spectra.flux[row, source]), (ivar, spectra.ivar[row, source]):
                pixels_out[row, max(-first, 0) :][: len(pixels_in)] = pixels_in
        else:
            flux[row], ivar[row] = _sample(spectra, row, grid * (1 + redshift[row]))
    shifted = np.diff(flux)
    shifted *= fraction
    shifted += flux[:, :-1]
    return Spectra(
        shifted,
        np.minimum(ivar[:, :-1], ivar[:, 1:]),
        np.full(rows, np.log10(start)),
        np.full(rows, log_step),
        "vacuum",
        grid[:-1],
    )


def _sample(spectra: Spectra, row: int, vacuum: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    wanted = vacuum if spectra.medium == "vacuum" else vacuum_to_air(vacuum)
    given = spectra.wavelengths(row)
    flux, ivar, bad = (
        np.interp(wanted, given, values, left=0, right=0)
        for values in (spectra.flux[row], spectra.ivar[row], spectra.ivar[row] == 0)
    )
    return flux, np.where(bad > 0, 0, ivar)


def at_rest(stars: Stars) -> tuple[Spectra, np.ndarray]:
    """The spectra and their common grid, for a step that follows `rest-frame`."""
    if stars.spectra is None or stars.spectra.grid is None:
        raise InputError("features: the spectra are not on a common grid yet. Start with rest-frame.")
    return stars.spectra, stars.spectra.grid


def with_spectra(stars: Stars, spectra: Spectra) -> Stars:
    """Return the stars with their spectra replaced, and flag those with many bad pixels."""
    good = (spectra.ivar > 0).sum(axis=1, dtype=np.int32) / spectra.ivar.shape[1]
    stars = stars.flag("gaps", (good >= _FEWEST_GOOD) & (good < _GAPS_BELOW))
    return replace(stars.flag("few_good_pixels", good < _FEWEST_GOOD, fatal=True), spectra=spectra)


class RestFrame(FeatureStep):
    """Divides wavelengths by 1 + z and interpolates onto one logarithmic grid, in vacuum.

    A spectrum with under 90% good pixels on the grid is flagged `gaps`. One with under 50% is flagged
    `few_good_pixels` and is not scored.
    """

    start: float = Field(4000, ge=2000)
    """The first wavelength, in angstrom."""
    stop: float = Field(8000, le=100_000)
    """The last wavelength, in angstrom."""
    log_step: float = Field(1e-4, ge=1e-6, le=1e-3)
    """The step in log10(wavelength). Keep it near the spectra's own; LAMOST and SDSS use 0.0001."""

    @model_validator(mode="after")
    def _spans_pixels(self) -> Self:
        if self.stop < self.start * 10 ** (10 * self.log_step):
            raise ValueError("stop must lie at least ten pixels above start")
        return self

    def apply(self, stars: Stars, state: State) -> Stars:
        if stars.spectra is None:
            raise InputError(
                "rest-frame: the source gives no spectra. Set data.use to one that does: lamost."
            )
        redshift = stars.column("redshift")
        spectra = to_rest_frame(stars.spectra, redshift, self.start, self.stop, self.log_step)
        return with_spectra(stars.flag("no_redshift", np.isnan(redshift), fatal=True), spectra)
