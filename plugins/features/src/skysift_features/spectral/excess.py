"""How much stronger a line is than the rest of the spectrum predicts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from pydantic import Field

from skysift import InputError, Spectra, Stars, State
from skysift_features.spectral.eigenspectra import fit_eigenspectra, project, row_product
from skysift_features.spectral.lines import Line, LineNames, LineStep, find_lines, gaussian
from skysift_features.spectral.pixels import window
from skysift_features.spectral.rest_frame import at_rest

_CORE_SIGMAS = 3.2
_WINDOW_SIGMAS = 25
_FEWEST_NORMAL = 10
# In angstrom. It only weights the fit, and the reported errors use the measured scatter.
_TYPICAL_SCATTER = 0.02
_TYPICAL_NOISE = 0.015


@dataclass(frozen=True)
class _Window:
    """The pixels around one line, in some spectra."""

    flux: np.ndarray
    ivar: np.ndarray
    context: np.ndarray
    """The predictors of each star's normal profile. None of them depends on the line itself."""
    core: np.ndarray
    sides: np.ndarray
    profile: np.ndarray
    """The depth in each core pixel of a line whose equivalent width is 1 angstrom."""

    def take(self, rows: np.ndarray) -> "_Window":
        return replace(self, flux=self.flux[rows], ivar=self.ivar[rows], context=self.context[rows])

    def residuals(self, expected: np.ndarray) -> np.ndarray:
        """Return flux minus `expected` beside the line, with spikes clipped and bad pixels set to 0."""
        ivar = self.ivar[:, self.sides]
        limit = 3 * np.sqrt(1 / np.maximum(ivar, 1e-6) + 1e-4) * (ivar > 0)
        return np.minimum(np.maximum((self.flux - expected)[:, self.sides], -limit), limit)

    def measure(self, fit: State) -> tuple[np.ndarray, np.ndarray]:
        """The excess equivalent width and its variance from noise. NaN where the core is mostly masked."""
        expected = row_product(self.context, fit["from_context"])
        residuals = self.residuals(expected)
        normal = expected[:, self.core] + row_product(residuals, fit["from_sides"])
        depth, ivar = self.profile * normal, self.ivar[:, self.core]
        seen = _row_dot(ivar > 0, self.profile**2) > 0.5 * (self.profile**2).sum()
        information = _row_dot(depth**2, ivar)
        information[~seen | (information == 0)] = np.nan
        excess = _row_dot(depth * ivar, normal - self.flux[:, self.core]) / information
        # The survey's ivar can be far off, and does not reflect a poor fit. So the noise is also estimated
        # from the residuals beside the line.
        pairs = residuals[:, 1:] + residuals[:, :-1]
        local = _row_dot(pairs, pairs) / (2 * pairs.shape[1] * (self.profile**2).sum())
        return excess, np.maximum(local, 0.5 / information)

    def fit(self) -> State:
        """Learn to predict a normal line core by ridge regression, iteratively down-weighting outliers."""
        whole = (self.ivar > 0).all(axis=1)
        variance = 1 / np.maximum(self.ivar[:, self.core] @ self.profile**2, 1e-6) + _TYPICAL_SCATTER**2
        weight = whole / variance
        for _ in range(3):
            from_context = _ridge(self.context, self.flux, weight, penalty=1)
            expected = self.context @ from_context
            core = (self.flux - expected)[:, self.core]
            from_sides = _ridge(self.residuals(expected), core, weight, penalty=0.3 * _TYPICAL_NOISE**2)
            fit = {"from_context": from_context, "from_sides": from_sides}
            weight = whole / (4 * variance + np.nan_to_num(self.measure(fit)[0]) ** 2)
        return fit

    def fit_errors(self) -> State:
        """Fit a noise scale and an intrinsic scatter that put 68% of held-out stars within their error."""
        part = np.arange(len(self.flux)) % 5
        held_out = [self.take(part == k).measure(self.take(part != k).fit()) for k in range(5)]
        excess, noise = np.concatenate(held_out, axis=1)
        scatters = np.geomspace(0.002, 0.2, 25)[:, None]
        variances = noise + scatters**2
        variances *= np.nanquantile(excess**2 / variances, 0.6827, axis=1, keepdims=True) + 1e-6
        # Choose the scatter with the highest likelihood under a Student's t with 4 degrees of freedom.
        best = np.nansum(np.log(variances) + 5 * np.log1p(excess**2 / variances / 4), axis=1).argmin()
        scale = np.nanmedian(variances[best] / (noise + scatters[best] ** 2))
        return {"scale": float(scale), "scatter": float(scatters[best, 0])}


def _row_dot(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(a * b).sum(axis=1)


def _ridge(x: np.ndarray, y: np.ndarray, weight: np.ndarray, penalty: float) -> np.ndarray:
    weighted = x.T * (weight.astype(float) / max(weight.sum(), 1e-30))
    return np.linalg.solve(weighted @ x + penalty * np.eye(x.shape[1]), weighted @ y).astype(np.float32)


class LineExcess(LineStep):
    """Adds `<line>_excess` and `<line>_error`, in angstrom. It belongs after `continuum`.

    The line's normal profile is predicted from the star's eigenspectrum coefficients and the pixels
    beside the line, by a fit to the training stars outside the class searched for. When training
    for a quantity, normal means its lowest tenth. A line lost to bad pixels is flagged `masked_line`.
    """

    lines: LineNames = Field(min_length=1)
    """Names ("Ba II 4554"), species ("Ba II", "Sr II") or vacuum wavelengths."""
    resolving_power: float = Field(1800, ge=100)
    """The spectrograph's resolving power, which sets the width of the lines."""
    context: tuple[float, float] = (4000, 5400)
    """The wavelength range used to judge which stars are similar. The line cores are left out."""
    components: int = Field(30, ge=1, le=200)
    """How many eigenspectra describe the context."""

    def line_names(self) -> Sequence[str | float]:
        return self.lines

    def learn(self, stars: Stars) -> State:
        spectra, grid = at_rest(stars)
        normal, enhancement = _normal_stars(stars)
        spectra, pixels = spectra.take(normal), window(grid, *self.context)
        ivar = (spectra.ivar * ~self._cores(grid))[:, pixels]
        eigenspectra = fit_eigenspectra(spectra.flux[:, pixels], ivar, self.components)
        fits = []
        for line, around in self._windows(spectra, grid, eigenspectra, enhancement[normal]).items():
            if (whole := (around.ivar > 0).all(axis=1).sum()) < _FEWEST_NORMAL:
                raise InputError(
                    f"line-excess: {whole} normal training spectra have no bad pixel near {line.name}, "
                    f"and {_FEWEST_NORMAL} are needed. Add ordinary stars to the labelled ones."
                )
            fits.append({**around.fit(), **around.fit_errors()})
        return {"eigenspectra": eigenspectra, "lines": fits}

    def apply(self, stars: Stars, state: State) -> Stars:
        spectra, grid = at_rest(stars)
        windows = self._windows(spectra, grid, state["eigenspectra"], np.zeros(len(stars)))
        for (line, around), fit in zip(windows.items(), state["lines"], strict=True):
            excess, noise = around.measure(fit)
            error = np.sqrt(fit["scale"] * (noise + fit["scatter"] ** 2))
            names = [f"{line.key}_excess", f"{line.key}_error"]
            stars = stars.with_features(names, np.column_stack([excess, error]))
            stars = stars.flag("masked_line", np.isnan(excess))
        return stars

    def _sigma(self, line: Line, grid: np.ndarray) -> float:
        # Interpolating to the rest frame widens a line, by a variance of a sixth of a pixel squared.
        pixel = line.wavelength * (grid[1] / grid[0] - 1)
        return float(np.sqrt(line.sigma(self.resolving_power) ** 2 + pixel**2 / 6))

    def _cores(self, grid: np.ndarray) -> np.ndarray:
        lines = find_lines(self.lines)
        return np.any(
            [abs(grid - at.wavelength) < _CORE_SIGMAS * self._sigma(at, grid) for at in lines], axis=0
        )

    def _windows(
        self, spectra: Spectra, grid: np.ndarray, eigenspectra: State, enhancement: np.ndarray
    ) -> dict[Line, _Window]:
        pixels = window(grid, *self.context)
        coefficients = project(spectra.flux[:, pixels], spectra.ivar[:, pixels], eigenspectra)
        # Scaling these columns up makes the ridge penalty on the intercept and the enhancement negligible.
        unpenalised = 1000 * np.column_stack([np.ones(len(enhancement)), enhancement])
        context = np.hstack([unpenalised, coefficients], dtype=np.float32)
        cores, windows = self._cores(grid), {}
        for line in find_lines(self.lines):
            sigma = self._sigma(line, grid)
            pixels = window(grid, *(line.wavelength + _WINDOW_SIGMAS * sigma * np.array([-1, 1])))
            offset = grid[pixels] - line.wavelength
            core = abs(offset) < _CORE_SIGMAS * sigma
            profile = gaussian(offset[core], sigma).astype(np.float32)
            flux, ivar = spectra.flux[:, pixels], spectra.ivar[:, pixels]
            windows[line] = _Window(flux, ivar, context, core, ~cores[pixels], profile)
        return windows


def _normal_stars(stars: Stars) -> tuple[np.ndarray, np.ndarray]:
    """The rows to learn from, and how far each lies above normal in the quantity being trained for."""
    y = np.zeros(len(stars), int) if stars.y is None else stars.y
    if y.dtype.kind == "f":
        return np.arange(len(y)), (y - np.quantile(y, 0.1)) / (y.std() or 1)
    normal_class = 0 if y.max() <= 1 else np.bincount(y).argmax()
    return np.flatnonzero(y == normal_class), np.zeros(len(y))
