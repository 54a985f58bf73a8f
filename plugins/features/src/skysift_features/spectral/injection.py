"""Lines of known strength, added to real spectra."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from skysift import InputError, Stars
from skysift_features.spectral.lines import find_lines, gaussian, vacuum_to_air

BARIUM = {"Ba II 4554": 1.0, "Ba II 4934": 0.8, "Ba II 6496": 0.7}
STRONTIUM = {"Sr II 4077": 1.0, "Sr II 4215": 0.8}


def inject_lines(
    stars: Stars,
    width: ArrayLike,
    lines: Mapping[str, float] | Mapping[float, float] = BARIUM,
    resolving_power: float = 1800,
) -> Stars:
    """The stars with Gaussian absorption lines multiplied into their spectra, each at its own redshift.

    `width` is the added equivalent width in rest-frame angstrom, one for all stars or one each.
    `lines` maps a line's name or vacuum wavelength to its share of that width. The noise is left
    as it was, and a star with no redshift is unchanged.
    """
    spectra = stars.spectra
    if spectra is None:
        raise InputError("inject_lines: these stars have no spectra. Read them with a source such as lamost.")
    redshift = stars.column("redshift") if spectra.grid is None else np.zeros(len(stars))
    widths = np.broadcast_to(np.asarray(width, float), len(stars))
    shares = [(line, share) for name, share in lines.items() for line in find_lines([name])]
    flux = spectra.flux.copy()
    for row in np.flatnonzero((widths != 0) & np.isfinite(redshift)).tolist():
        wavelengths, stretch = spectra.wavelengths(row), 1 + redshift[row]
        for line, share in shares:
            centre = np.asarray(line.wavelength * stretch)
            centre = centre if spectra.medium == "vacuum" else vacuum_to_air(centre)
            offset = (wavelengths - centre) / stretch
            near = abs(offset) < 6 * line.sigma(resolving_power)
            depth = widths[row] * share * gaussian(offset[near], line.sigma(resolving_power))
            flux[row, near] *= np.maximum(1 - depth, 0)
    return replace(stars, spectra=replace(spectra, flux=flux))
