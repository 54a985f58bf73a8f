"""The best candidates' spectra around the lines that matter, beside those of normal stars like them."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from skysift_features.spectral.lines import Line, find_lines, measured_lines
from skysift_features.spectral.normalisation import divide_continuum
from skysift_report.scene import Scene

HALF_WIDTH = 15
"""In angstrom."""
MOST_CANDIDATES = 50
MOST_LINES = 5
MOST_LABELLED = 1000
LIKE_STARS = 15


@dataclass(frozen=True)
class Window:
    """Normalised flux around one line, with a row for each top candidate and NaN at bad pixels."""

    line: Line
    wavelength: np.ndarray
    flux: np.ndarray
    normal: np.ndarray
    named: bool
    """True if the recipe names the line, and False if it was chosen for its correlation with the label."""


def line_windows(scene: Scene) -> list[Window]:
    found = scene.search.selection.stars
    if not found or found.spectra is None or found.spectra.grid is None:
        return []
    rows, grid = scene.sample(MOST_LABELLED), found.spectra.grid
    named = measured_lines(scene.model.recipe)
    spectra = scene.prepared(rows).spectra
    assert spectra is not None
    labelled = divide_continuum(spectra, ignore=named)
    best = divide_continuum(found.spectra.take(np.arange(len(found))[:MOST_CANDIDATES]), ignore=named)
    signal, normal = _contrast(scene, scene.y[rows])
    asked = [line for line in find_lines(named) if grid[0] < line.wavelength < grid[-1]][:MOST_LINES]
    lines = asked or _most_correlated_lines(labelled.flux, signal, grid)
    pixels = [np.abs(grid - line.wavelength) <= HALF_WIDTH for line in lines]

    # Measure similarity outside the windows, or the comparison stars would share the candidate's unusual
    # lines.
    elsewhere, peers = ~np.any(pixels, axis=0), labelled.take(normal)
    distance = cdist(best.flux[:, elsewhere], peers.flux[:, elsewhere], "cityblock")
    nearest = np.argsort(distance, axis=1)[:, :LIKE_STARS]
    flux, peer_flux = (np.ma.masked_where(part.ivar == 0, part.flux) for part in (best, peers))
    return [
        Window(
            line,
            grid[near],
            flux[:, near].filled(np.nan),
            np.ma.median(peer_flux[:, near][nearest], axis=1).filled(np.nan),
            bool(asked),
        )
        for line, near in zip(lines, pixels, strict=True)
    ]


def _contrast(scene: Scene, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The quantity searched for, and which stars count as normal."""
    if scene.sought is not None:
        return y == scene.sought, y != scene.sought
    if scene.task.classes:
        commonest = y == np.bincount(y).argmax()
        return ~commonest, commonest
    from_middle = np.abs(y - np.median(y))
    return y, from_middle <= np.median(from_middle)


def _most_correlated_lines(flux: np.ndarray, signal: np.ndarray, grid: np.ndarray) -> list[Line]:
    """Find the three wavelengths where absorption correlates best with the label."""
    # Count only flux below the continuum, or the peaks between lines would be picked as often as lines.
    depth = 1 - flux.clip(0, 1)
    strength, lines = np.abs((signal - signal.mean()) @ depth) / (depth.std(axis=0) + 0.02), []
    for _ in range(3):
        centre = float(grid[strength.argmax()])
        strength[np.abs(grid - centre) < 4 * HALF_WIDTH] = -1
        lines.append(Line(f"{centre:.0f} Å", centre))
    return sorted(set(lines), key=lambda line: line.wavelength)
