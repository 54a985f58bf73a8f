"""Simulated stars with a little of everything that a component may ask for. None is real."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from itertools import pairwise

import numpy as np
import pyarrow as pa

from skysift import Spectra, Stars, Task

TASKS = {
    "binary": Task(("negative", "positive")),
    "multiclass": Task(("cool", "warm", "hot")),
    "regression": Task(),
}
ROWS = 240
BANDS = ("BP", "G", "RP", "i", "z", "y")
LOG_START, LOG_STEP, PIXELS = 3.568, 1e-4, 3900
GRID = 10 ** (LOG_START + LOG_STEP * np.arange(PIXELS))
# Ca II, Sr II, Balmer, Mg I and Ba II, in vacuum angstrom.
LINES = np.array([3934.8, 4078.9, 4216.7, 4555.3, 4862.7, 4935.5, 5174.1, 6498.7, 6564.6])


@cache
def simulate(task: Task, more_columns: Sequence[str] = ()) -> Stars:
    """Stars as a source gives them. Hotter ones are bluer, have deeper lines and a higher `y`."""
    random = np.random.default_rng(0)
    heat = random.normal(size=ROWS)
    magnitudes = random.uniform(13, 18, (ROWS, 1)) + random.normal(0, 0.03, (ROWS, len(BANDS)))
    magnitudes -= np.outer(1 - 0.3 * heat, np.linspace(0, 1, len(BANDS)))
    # Some stars are near twins, in training and held out, so that a graph of any radius has edges.
    for twins in (slice(100, 120), slice(200, 220)):
        heat[twins], magnitudes[twins] = heat[:20], magnitudes[:20] + random.normal(0, 5e-4, (20, len(BANDS)))
    magnitudes[::17, -1] = np.nan
    columns = {
        **{name: random.uniform(0.1, 1, ROWS) for name in more_columns},
        **dict(zip(BANDS, magnitudes.T.copy(), strict=True)),
        "ra": random.uniform(0, 360, ROWS),
        "dec": random.uniform(-30, 80, ROWS),
        "parallax": random.normal(1, 0.5, ROWS),
        "ebv": random.uniform(0, 0.1, ROWS),
        "teff": 5500 + 400 * heat,
        "logg": random.uniform(1.5, 4.5, ROWS),
        "feh": random.normal(-0.3, 0.3, ROWS),
        "redshift": random.normal(0, 2e-5, ROWS),
    }
    # Odd and above 2**62, so that no float can hold one.
    ids = pa.array(random.integers(2**61, 3 * 2**60, ROWS) * 2 + 1)
    edges = {"binary": [0.7], "multiclass": [-0.2, 0.8]}
    y = np.digitize(heat, edges[task.kind]) if task.classes else heat
    return Stars(ids, columns, BANDS, spectra=_spectra(heat, random), y=y)


def prepared(stars: Stars) -> Stars:
    """The stars as they stand after a recipe's first steps: with colours, and spectra on a common grid."""
    assert stars.spectra is not None
    colours = [stars.columns[blue] - stars.columns[red] for blue, red in pairwise(BANDS)]
    names = [*(f"colour {at + 1}" for at in range(len(colours))), "brightness"]
    stars = replace(stars, spectra=replace(stars.spectra, grid=GRID))
    return stars.with_features(names, np.column_stack([*colours, stars.columns["G"]]))


def _spectra(heat: np.ndarray, random: np.random.Generator) -> Spectra:
    depth = np.exp(-0.5 * ((GRID[:, None] - LINES) / 1.3) ** 2).sum(axis=1)
    flux = 1 - np.outer(0.3 + 0.08 * heat, depth) + random.normal(0, 0.02, (ROWS, PIXELS))
    good = abs(np.arange(PIXELS) - random.integers(PIXELS, size=(ROWS, 1))) > 3
    flux, ivar = (good * flux).astype(np.float32), (good / 0.02**2).astype(np.float32)
    return Spectra(flux, ivar, np.full(ROWS, LOG_START), np.full(ROWS, LOG_STEP), "vacuum")
