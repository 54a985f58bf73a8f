"""The t-SNE view of Liu et al. (arXiv:2212.10072, Figure 5), with the errors marked."""

import numpy as np
from sklearn.manifold import TSNE
from sklearn.preprocessing import scale
from threadpoolctl import threadpool_limits

from skysift_report.plots.canvas import INK, Plot, add_legend, dots, draw_labelled, new_axes
from skysift_report.scene import Scene
from skysift_report.wording import counted

STARS = 600
FEWEST_STARS = 20


def tsne(scene: Scene) -> Plot | None:
    rows = scene.sample(STARS, tested=True)
    x = scene.model.fold_models[0].transform(scene.prepared(rows)).matrix
    x = np.ma.masked_invalid(x).astype(float)
    x = (x - x.mean(axis=0)).filled(0)
    x = x[:, np.ptp(x, axis=0) > 0]
    if len(rows) < FEWEST_STARS or x.shape[1] < 2:
        return None
    method = TSNE(
        perplexity=min(25, len(rows) // 4), max_iter=400, angle=0.8, random_state=scene.model.recipe.seed
    )
    with threadpool_limits(1):  # Several threads would change the rounding, and so the embedding.
        points = method.fit_transform(scale(x))

    seen, sample = scene.seen.take(rows), counted(len(rows), "labelled star")
    if scene.task.classes:
        wrong, label = seen.calibrated.argmax(axis=1) != seen.y, "misclassified"
        sample += ", drawn evenly from the classes and given their most probable one"
    else:
        low, high, _ = seen.calibrated.T
        wrong, label = (seen.y < low) | (seen.y > high), "outside its interval"
    figure, axes = new_axes("t-SNE 1", "t-SNE 2")
    draw_labelled(scene, figure, axes, points, seen.y)
    dots(axes, points[wrong], label, INK, "x", markersize=4.5, markeredgewidth=0.7, alpha=1)
    axes.set(xticks=[], yticks=[])
    add_legend(figure, axes)
    caption = f"{sample}. Neighbours here have similar features; distances between clumps mean nothing."
    return Plot("tsne", "Where the errors are (t-SNE)", caption, figure)
