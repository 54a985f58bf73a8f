"""Where the candidates lie: among the labelled stars, and on the sky."""

from collections.abc import Callable

import numpy as np
from matplotlib.ticker import FuncFormatter, MaxNLocator

from skysift import Stars
from skysift_features.photometric import distance_modulus
from skysift_report.plots.canvas import (
    GREY,
    INK,
    Plot,
    add_legend,
    dots,
    draw_candidates,
    draw_labelled,
    new_axes,
    short,
)
from skysift_report.sampling import pool_positions
from skysift_report.scene import Scene
from skysift_report.wording import counted

MOST_DOTS = 6000
MOST_CANDIDATES = 2000
GALACTIC_POLE = (192.8595, 27.1283)

Quantity = Callable[[Stars], np.ndarray]


def colour_magnitude(scene: Scene) -> Plot | None:
    stars, title = scene.stars, "Colour-magnitude diagram"
    if len(stars.bands) < 2:
        if len(stars.colours) < 2:
            return None
        axes = {name: _column(name) for name in stars.colours[:2]}
        return _diagram(scene, "colour-colour", "Colour-colour diagram", axes, invert="")
    middle = len(stars.bands) // 2
    blue, red, band = stars.bands[middle - 1], stars.bands[middle], stars.bands[middle]
    if {"BP", "RP", "G"} <= set(stars.bands):
        blue, red, band = "BP", "RP", "G"
    axes = {f"{blue} \N{MINUS SIGN} {red}": lambda stars: _column(blue)(stars) - _column(red)(stars)}
    if np.mean(_column("parallax")(stars) > 0) > 0.5:
        axes[f"absolute {band} magnitude"] = lambda stars: (
            _column(band)(stars) - distance_modulus(_column("parallax")(stars))
        )
    else:
        axes[f"{band} magnitude"] = _column(band)
    return _diagram(scene, "colour-magnitude", title, axes, invert="y")


def teff_logg(scene: Scene) -> Plot | None:
    axes = {"Teff (K)": _column("teff"), "log g": _column("logg")}
    return _diagram(scene, "teff-logg", "Temperature and gravity", axes, invert="xy")


def sky(scene: Scene) -> Plot | None:
    pool = pool_positions(scene.search.scores, MOST_DOTS)
    if not len(pool := pool[np.isfinite(pool).all(axis=1)]):
        return None
    best = scene.search.candidates[:MOST_CANDIDATES]
    candidates = np.column_stack([best[name].to_numpy() for name in ("ra", "dec")])
    # A field that straddles RA = 0 is drawn in one piece.
    start = -180 if np.ptp((pool[:, 0] + 180) % 360) < np.ptp(pool[:, 0]) - 10 else 0
    for points in (pool, candidates):
        points[:, 0] = (points[:, 0] - start) % 360 + start

    figure, axes = new_axes("right ascension (deg)", "declination (deg)")
    dots(axes, pool, "pool", GREY, ".")
    draw_candidates(axes, candidates)
    axes.set(xlim=axes.get_xlim()[::-1], ylim=np.clip(axes.get_ylim(), -90, 90))
    ra, (pole_ra, pole_dec) = np.arange(start, start + 361), np.radians(GALACTIC_POLE)
    plane = np.degrees(np.arctan(-np.cos(np.radians(ra) - pole_ra) / np.tan(pole_dec)))
    axes.plot(ra, plane, "--", color=INK, linewidth=0.7, label="Galactic plane")
    axes.xaxis.set_major_locator(MaxNLocator(7, steps=[1, 2, 3, 6, 10]))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda ra, _: f"{ra % 360:g}"))
    add_legend(figure, axes)
    caption = (
        f"Grey is {counted(len(pool), 'row')} from all through the pool. A tight clump of candidates may be "
        "a cluster, or one bad field."
    )
    return Plot("sky", "On the sky", caption, figure)


def _column(name: str) -> Quantity:
    """Return a function that reads the column, ignoring letter case.

    It gives NaN if the column is absent, since the pool may lack some of the labelled stars' columns.
    """

    def values(stars: Stars) -> np.ndarray:
        folded = {key.casefold(): column for key, column in stars.columns.items()}
        return stars.columns.get(name, folded.get(name, np.full(len(stars), np.nan)))

    return values


def _diagram(
    scene: Scene, name: str, title: str, quantities: dict[str, Quantity], invert: str
) -> Plot | None:
    def place(stars: Stars | None) -> np.ndarray:
        return np.column_stack([quantity(stars) if stars else [] for quantity in quantities.values()])

    rows = scene.sample(MOST_DOTS)
    labelled, candidates = (
        place(scene.stars.take(rows)),
        place(scene.search.selection.stars)[:MOST_CANDIDATES],
    )
    if not (placed := np.isfinite(labelled).all(axis=1)).any():
        return None
    candidates = candidates[np.isfinite(candidates).all(axis=1)]
    figure, axes = new_axes(*(short(label, 30) for label in quantities))
    draw_labelled(scene, figure, axes, labelled[placed], scene.y[rows][placed])
    draw_candidates(axes, candidates)
    # Set the limits from quantiles, so that outliers do not squash the plot, but include every candidate.
    ends = np.vstack([np.quantile(labelled[placed], [0.003, 0.997], axis=0), candidates])
    for axis, low, high in zip("xy", ends.min(axis=0), ends.max(axis=0), strict=True):
        margin = 0.06 * (high - low) or 1
        limits = (low - margin, high + margin)
        axes.set(**{f"{axis}lim": limits[::-1] if axis in invert else limits})
    add_legend(figure, axes)
    caption = f"{counted(placed.sum(), 'labelled star')}"
    if len(candidates):
        caption += f" and {counted(len(candidates), 'candidate')}. Look twice at any far from its kind"
    return Plot(name, title, f"{caption}.", figure)
