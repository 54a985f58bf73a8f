"""Steps whose features are the pixels themselves."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from pydantic import Field, model_validator

from skysift import FeatureStep, InputError, Spectra, Stars, State
from skysift_features.spectral.lines import LineNames, LineStep, find_lines
from skysift_features.spectral.normalisation import min_max
from skysift_features.spectral.rest_frame import at_rest


def window(grid: np.ndarray, low: float, high: float) -> slice:
    """The pixels from `low` to `high` angstrom, which must lie on the grid."""
    pixels = slice(*map(int, np.searchsorted(grid, [low, high])))
    if low < grid[0] or high > grid[-1] or pixels.stop <= pixels.start:
        raise InputError(
            f"features: the window {low:.0f} to {high:.0f} A is empty or runs off the grid, "
            f"{grid[0]:.0f} to {grid[-1]:.0f} A. Change it, or rest-frame's start and stop."
        )
    return pixels


def _flux(spectra: Spectra, pixels: slice, mask: bool) -> np.ndarray:
    flux = spectra.flux[:, pixels]
    return np.where(spectra.ivar[:, pixels] > 0, flux, np.nan) if mask else flux


def _names(wavelengths: np.ndarray) -> list[str]:
    return [f"flux_{wavelength:.2f}" for wavelength in wavelengths.tolist()]


class WholeSpectrum(FeatureStep):
    """Every pixel of the grid."""

    mask: bool = True
    """Whether bad pixels reach the model as missing values. The paper keeps their flux."""

    def apply(self, stars: Stars, state: State) -> Stars:
        spectra, grid = at_rest(stars)
        return stars.with_features(_names(grid), _flux(spectra, slice(None), self.mask))


class LineWindows(LineStep):
    """The pixels on each side of some lines, or in ranges of your own."""

    lines: LineNames = ()
    """Names ("Ba II 4554"), species ("Ba II", "Sr II") or vacuum wavelengths."""
    half_width: float = Field(20, gt=0)
    """Angstrom on each side of a line. The paper tries 20 and 70."""
    ranges: tuple[tuple[float, float], ...] = ()
    """Further windows, each as [low, high] in vacuum angstrom."""
    mask: bool = True
    """Whether bad pixels reach the model as missing values. The paper keeps their flux."""
    scale_each: bool = False
    """Whether each window is scaled to run from 0 to 1 by itself."""

    def line_names(self) -> Sequence[str | float]:
        return self.lines

    @model_validator(mode="after")
    def _has_a_window(self) -> Self:
        if not self.lines and not self.ranges:
            raise ValueError('give lines, such as ["Ba II"], or ranges')
        return self

    def apply(self, stars: Stars, state: State) -> Stars:
        spectra, grid = at_rest(stars)
        centres = [line.wavelength for line in find_lines(self.lines)]
        for low, high in [*((at - self.half_width, at + self.half_width) for at in centres), *self.ranges]:
            pixels = window(grid, low, high)
            flux = _flux(spectra, pixels, self.mask)
            flux = min_max(flux) if self.scale_each else flux
            taken = set(stars.feature_names)  # Wide windows can overlap, so skip pixels already added.
            names = {name: at for at, name in enumerate(_names(grid[pixels])) if name not in taken}
            stars = stars.with_features(list(names), flux[:, list(names.values())])
        return stars
