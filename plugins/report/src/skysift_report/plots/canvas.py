"""The style that the figures share. Each colour comes with its own marker or dashes, for accessibility."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from skysift_report.scene import Scene

# Okabe & Ito's palette, whose colours stay distinct under the common kinds of colour blindness.
BLUE, VERMILION, GREY, INK = "#0072B2", "#D55E00", "#A3AAB4", "#1C2430"
LOOKS = (
    (BLUE, "o", "-"),
    ("#009E73", "^", "--"),
    ("#CC79A7", "s", "-."),
    ("#56B4E9", "v", ":"),
    ("#E69F00", "P", (0, (5, 1, 1, 1, 1, 1))),
)

STYLE: dict[Any, Any] = {
    "font.size": 9,
    "text.parse_math": False,  # A `$` in a class's name is not TeX.
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#6B7480",
    "axes.formatter.useoffset": False,
    "axes.titlesize": 9,
    "legend.frameon": False,
    "legend.fontsize": 8,
    "legend.columnspacing": 1.2,
    "legend.handletextpad": 0.4,
    "lines.linewidth": 1.5,
    "lines.markersize": 4,
    "savefig.dpi": 220,
    "pdf.fonttype": 42,  # Journals refuse Type 3 fonts.
    "svg.hashsalt": "skysift",  # A fixed salt makes the SVG reproducible.
}


@dataclass(frozen=True)
class Plot:
    name: str
    """The file's name under `figures/`."""
    title: str
    caption: str
    figure: Figure
    wide: bool = False


@dataclass(frozen=True)
class Shown:
    """A class that is drawn with its own colour, marker and dashes."""

    name: str
    index: int
    colour: str
    marker: str
    dashes: Any


def new_axes(x: str, y: str) -> tuple[Figure, Axes]:
    """A figure as wide as a journal's column."""
    figure = Figure(figsize=(3.9, 3.3), layout="constrained")
    return figure, figure.add_subplot(xlabel=x, ylabel=y)


def add_legend(figure: Figure, axes: Axes) -> None:
    """Put the legend above the axes, where it hides no star."""
    # Pass the labels explicitly, since matplotlib would skip any that starts with an underscore.
    lines = [line for line in axes.lines if not str(line.get_label()).startswith("_child")]
    labels = [str(line.get_label()) for line in lines]
    # Use the most columns that let the first row of labels fit across the figure.
    columns = next((fit for fit in (4, 3) if sum(len(label) + 8 for label in labels[:fit]) < 64), 2)
    for handle in figure.legend(lines, labels, loc="outside upper center", ncols=columns).legend_handles:
        if isinstance(handle, Line2D):
            handle.set(alpha=1, markersize=5)


def short(name: str, most: int = 22) -> str:
    return name if len(name) <= most else f"{name[: most - 1]}…"


def shown_classes(scene: Scene) -> list[Shown]:
    """Choose the classes to draw: the one searched for, then the largest others if there are several."""
    if scene.task.kind == "binary":
        return [Shown("known positives", 1, *LOOKS[0])]
    classes = scene.task.classes
    order = sorted(range(len(classes)), key=lambda at: (at != scene.sought, -np.sum(scene.y == at)))
    return [Shown(short(classes[at]), at, *look) for at, look in zip(order, LOOKS, strict=False)]


def dots(axes: Axes, points: np.ndarray, label: str, colour: str, marker: str, **look: Any) -> None:
    look = {"markersize": 3.5 if marker == "." else 2.4, "markeredgewidth": 0, "alpha": 0.7} | look
    axes.plot(*points.T, marker, color=colour, label=label, rasterized=len(points) > 500, **look)


def draw_labelled(scene: Scene, figure: Figure, axes: Axes, points: np.ndarray, y: np.ndarray) -> None:
    """Labelled stars by class, or shaded by their value."""
    if scene.task.classes:
        shown = shown_classes(scene)
        if (rest := ~np.isin(y, [one.index for one in shown])).any():
            others = "background" if scene.model.has_background else "negatives"
            dots(axes, points[rest], "other classes" if len(shown) > 1 else others, GREY, ".")
        for one in reversed(shown):
            if (members := y == one.index).any():
                dots(axes, points[members], one.name, one.colour, one.marker)
    else:
        low, high = np.quantile(y, [0.02, 0.98])
        shades = axes.scatter(points[:, 0], points[:, 1], 7, y.clip(low, high), cmap="cividis", lw=0)
        shades.set_rasterized(True)
        figure.colorbar(shades, label=f"true {short(scene.target)}", aspect=30, extend="both")


def draw_candidates(axes: Axes, points: np.ndarray) -> None:
    if len(points):
        look = {"markerfacecolor": "none", "markeredgewidth": 0.6, "alpha": 0.9}
        dots(axes, points, "candidates", VERMILION, "D", markersize=3.6 if len(points) < 300 else 2.4, **look)
