"""The line windows of the first few candidates, as a figure for a paper."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from skysift_report.plots.canvas import INK, VERMILION, Plot, add_legend, short
from skysift_report.scene import Scene
from skysift_report.windows import LIKE_STARS, Window

STACKED = 5


def stacked_windows(scene: Scene, windows: Sequence[Window]) -> Plot | None:
    if not windows:
        return None
    stars = min(STACKED, len(windows[0].flux))
    figure = Figure(figsize=(10, 1.4 + 0.5 * stars), layout="constrained")
    panels = figure.subplots(1, len(windows), sharey=True, squeeze=False)[0]
    depths = np.ma.masked_invalid(np.hstack([1 - window.flux[:stars] for window in windows]))
    step = max(0.1, round(1.2 * float(np.abs(depths).filled(0).max()), 1))
    offsets = -step * np.arange(stars)
    for axes, window in zip(panels, windows, strict=True):
        axes.axvline(window.line.wavelength, color=INK, linewidth=0.5, linestyle=":")
        normal = axes.plot(
            window.wavelength, window.normal[:stars].T + offsets, color="#9AA1AB", linewidth=2.2
        )
        found = axes.plot(window.wavelength, window.flux[:stars].T + offsets, color=VERMILION, linewidth=1)
        axes.set(title=window.line.name, xlabel="rest wavelength in vacuum (Å)")
        axes.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    found[0].set_label("candidate")
    normal[0].set_label("normal stars like it")
    ids = scene.search.candidates["id"][:stars].to_pylist()
    panels[0].set_yticks(1 + offsets, [short(str(id), 30) for id in ids])
    add_legend(figure, panels[-1])
    caption = (
        f"Flux over the continuum, each star {step:g} below the last. Grey is the median of the {LIKE_STARS} "
        "normal labelled stars whose spectra are closest to the candidate's outside these windows."
    )
    if not windows[0].named:
        caption += " The recipe names no line, so these are the places that follow the label most closely."
    return Plot("line-windows", "The first candidates' lines", caption, figure, wide=True)
