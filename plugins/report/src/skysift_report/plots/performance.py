"""How the model does on labelled stars that it never saw."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter
from scipy.stats import beta
from sklearn.metrics import precision_recall_curve

from skysift import Stars
from skysift_report.plots.canvas import (
    BLUE,
    INK,
    VERMILION,
    Plot,
    Shown,
    add_legend,
    dots,
    new_axes,
    short,
    shown_classes,
)
from skysift_report.scene import Scene
from skysift_report.wording import percent

PROBABILITY_EDGES = (0.02, 0.1, 0.3, 0.5, 0.7, 0.9, 0.98)
MOST_NAMED_CLASSES = 25
MOST_COUNTED_CLASSES = 8


def precision_recall(scene: Scene) -> Plot:
    figure, axes = new_axes("completeness (recall)", "purity (precision)")
    seen, selection, curve = scene.seen, scene.selection, scene.selection.curve
    for one in shown_classes(scene)[: 1 if curve else None]:
        members = seen.y == one.index
        purity, completeness, _ = precision_recall_curve(members, seen.calibrated[:, one.index])
        look = {"color": one.colour, "linestyle": one.dashes, "label": one.name}
        if curve or scene.task.kind == "binary":
            look = {
                "color": "#6B7480",
                "linestyle": "--",
                "label": f"labelled stars ({percent(members.mean())})",
            }
        axes.plot(completeness, purity, linewidth=1.1, **look)
    if curve:
        share = selection.prevalence and f" ({percent(selection.prevalence.value)})"
        points = np.array([(point.completeness, point.purity) for point in curve])
        axes.plot(*points.T, color=BLUE, linewidth=2, label=f"this pool{share or ''}")
        caption = (
            "A longer list is more complete and less pure. The solid curve is the forecast for your "
            "pool; in brackets is the share of each sample that belongs to the class sought."
        )
    else:
        caption = (
            "No curve is forecast for this pool. This one holds only at the labelled stars' mix: "
            "where a class is rarer, purity is lower."
        )
    if curve and selection.purity and selection.completeness:
        across, up = selection.completeness, selection.purity
        axes.plot([across.low, across.high], [up.value] * 2, color=VERMILION, linewidth=1)
        axes.plot([across.value] * 2, [up.low, up.high], color=VERMILION, linewidth=1)
        axes.plot(across.value, up.value, "D", color=VERMILION, markersize=6, label="this list")
    _as_shares(axes, both=True)
    add_legend(figure, axes)
    return Plot("precision-recall", "Purity against completeness", caption, figure)


def calibration(scene: Scene) -> Plot:
    figure, axes = new_axes("probability given", "share that are real")
    axes.plot([0, 1], [0, 1], ":", color=INK, linewidth=0.8)
    for one in shown_classes(scene):
        given, real = scene.seen.calibrated[:, one.index], scene.seen.y == one.index
        _shares(axes, given, real, np.digitize(given, PROBABILITY_EDGES), one)
    _as_shares(axes, both=True)
    if scene.task.kind == "multiclass":
        add_legend(figure, axes)
    caption = (
        "On the dotted line, stars given 70% are real 70% of the time. Bars are 95% intervals. These "
        "probabilities hold at the labelled stars' mix; the list's are corrected for the pool's."
    )
    return Plot("calibration", "Are the probabilities right?", caption, figure)


def confusion_matrix(scene: Scene) -> Plot:
    figure, axes = new_axes("called", "labelled")
    names = [short(name, 12) for name in scene.task.classes]
    counts = np.zeros((len(names), len(names)), int)
    np.add.at(counts, (scene.seen.y, scene.called), 1)
    shares = counts / counts.sum(axis=1, keepdims=True)
    axes.pcolormesh(*[np.arange(len(names))] * 2, shares, cmap="Blues", vmin=0, vmax=1, edgecolor="white")
    axes.invert_yaxis()
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0, labelsize=9 if len(names) <= MOST_COUNTED_CLASSES else 6)
    if len(names) <= MOST_NAMED_CLASSES:
        axes.set_xticks(range(len(names)), names, rotation=0 if len(names) < 4 else 90)
        axes.set_yticks(range(len(names)), names)
    for (row, column), count in np.ndenumerate(counts) if len(names) <= MOST_COUNTED_CLASSES else ():
        words = f"{count:,}\n{percent(shares[row, column])}" if len(names) < 5 else f"{count}"
        colour = "white" if shares[row, column] > 0.6 else INK
        axes.text(
            column, row, words, ha="center", va="center", color=colour, size=10 if len(names) < 5 else 7
        )
    return Plot("confusion", "Confusion matrix", f"{scene.rule} Shades are shares of each row.", figure)


def completeness(scene: Scene) -> Plot | None:
    # Verdicts are stars like the known ones, so they flatter the share of those that is found again.
    if "verdict" in scene.model.provenance.flags or not (depth := _depth(scene.tested_stars)):
        return None
    name, values = depth
    figure, axes = new_axes(name, "completeness")
    for one in shown_classes(scene):
        if (rows := (scene.seen.y == one.index) & np.isfinite(values)).any():
            _shares(axes, values[rows], scene.called[rows] == one.index, _equal_bins(values[rows]), one)
    _as_shares(axes)
    if scene.task.kind == "multiclass":
        add_legend(figure, axes)
    caption = f"The share of known members that are found again, with 95% intervals. {scene.rule}"
    return Plot("completeness", f"Completeness against {name}", caption, figure)


def predicted_against_true(scene: Scene) -> Plot:
    target, seen = short(scene.target), scene.seen.take(scene.sample(4000, tested=True))
    figure, axes = new_axes(f"true {target}", f"predicted {target}")
    ends, reach = np.array([seen.y.min(), seen.y.max()]), np.mean(seen.calibrated[:, 1] - seen.score)
    axes.fill_between(ends, ends - reach, ends + reach, color=BLUE, alpha=0.12, linewidth=0)
    dots(axes, np.column_stack([seen.y, seen.score]), "labelled stars", BLUE, "o")
    axes.plot(ends, ends, color=INK, linewidth=0.8, label="exact")
    axes.axhline(np.median(seen.y), color=VERMILION, linestyle="--", linewidth=1, label="a constant")
    add_legend(figure, axes)
    interval = scene.model.recipe.evaluate.interval
    caption = (
        f"The band is the {interval:.0%} prediction interval, ±{reach:.3g}. A model that had learned nothing "
        "would follow the dashed line."
    )
    return Plot("predicted-true", "Predicted against true", caption, figure)


def error_with_depth(scene: Scene) -> Plot | None:
    if not (depth := _depth(scene.tested_stars)):
        return None
    name, values = depth
    figure, axes = new_axes(name, f"mean error in {short(scene.target)}")
    seen, values = scene.seen.take(np.isfinite(values)), values[np.isfinite(values)]
    bins = _equal_bins(values)
    for guess, style, colour, label in (
        (seen.score, "o-", BLUE, "the model"),
        (seen.calibrated[:, 2], "s--", VERMILION, "a constant"),
    ):
        axes.plot(
            _means(values, bins), _means(np.abs(guess - seen.y), bins), style, color=colour, label=label
        )
    axes.set_ylim(bottom=0)
    add_legend(figure, axes)
    caption = "The mean absolute error, beside that of always answering the median."
    return Plot("error", f"Error against {name}", caption, figure)


def _depth(stars: Stars) -> tuple[str, np.ndarray] | None:
    """Return the name and values of a measure of observing depth: the S/N, or else a magnitude."""
    choices = {f"S/N ({name})": name for name in stars.columns if name.casefold().startswith("snr")}
    if stars.bands:
        band = "G" if "G" in stars.bands else stars.bands[len(stars.bands) // 2]
        choices[f"{band} magnitude"] = band
    known = [(title, stars.columns[name]) for title, name in choices.items()]
    return next(((short(title), values) for title, values in known if np.isfinite(values).any()), None)


def _equal_bins(values: np.ndarray) -> np.ndarray:
    """Up to eight bins, with at least twenty stars in each."""
    bins = np.clip(len(values) // 20, 1, 8)
    return np.digitize(values, np.quantile(values, np.arange(1, bins) / bins))


def _means(values: np.ndarray, bins: np.ndarray) -> np.ndarray:
    return np.array([values[bins == one].mean() for one in np.unique(bins)])


def _shares(axes: Axes, x: np.ndarray, hit: np.ndarray, bins: np.ndarray, look: Shown) -> None:
    """The share of hits in each bin, with Jeffreys' interval."""
    centre, share, stars = _means(x, bins), _means(hit, bins), np.unique(bins, return_counts=True)[1]
    low, high = beta.interval(0.95, share * stars + 0.5, (1 - share) * stars + 0.5)
    axes.vlines(
        centre, np.minimum(low, share), np.maximum(high, share), color=look.colour, linewidth=1, alpha=0.6
    )
    axes.plot(centre, share, marker=look.marker, color=look.colour, linewidth=1, label=look.name)


def _as_shares(axes: Axes, both: bool = False) -> None:
    axes.set_ylim(-0.02, 1.03)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    if both:
        axes.set_xlim(-0.02, 1.03)
        axes.xaxis.set_major_formatter(PercentFormatter(1))
