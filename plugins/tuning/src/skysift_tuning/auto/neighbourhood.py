"""Features from a star's nearest training stars: how dense each class is there, or their mean target."""

import numpy as np
from scipy.spatial import KDTree

from skysift import Task

NEIGHBOURS = (4, 12, 32)


class Neighbourhood:
    def __init__(self, places: np.ndarray, y: np.ndarray, task: Task) -> None:
        self.y, self.task = y, task
        self.groups = [np.flatnonzero(y == at) for at in range(len(task.classes))] or [np.arange(len(y))]
        self.trees = [KDTree(places[rows]) for rows in self.groups]

    def features(self, places: np.ndarray, own: tuple[np.ndarray, np.ndarray] | None = None) -> np.ndarray:
        """For training rows, `own` is their stars and the neighbours' stars: a star never sees itself."""
        columns = []
        for rows, tree in zip(self.groups, self.trees, strict=True):
            distance, nearest = _nearest(tree, places, own and (own[0], own[1][rows]))
            values = distance if self.task.classes else self.y[nearest]
            columns.append(np.column_stack([values[:, :count].mean(axis=1) for count in NEIGHBOURS]))
        if not self.task.classes:
            return columns[0]
        logs = np.log(np.array(columns) + 1e-6)
        # Trees cannot subtract, so give them each class against its nearest rival.
        contrasts = [logs[at] - np.delete(logs, at, axis=0).min(axis=0) for at in range(len(logs))]
        return np.hstack([*logs, *(contrasts[1:] if self.task.kind == "binary" else contrasts)])


def _nearest(
    tree: KDTree, places: np.ndarray, own: tuple[np.ndarray, np.ndarray] | None
) -> tuple[np.ndarray, np.ndarray]:
    """Distances and rows, nearest first. There are as many for a training star as for a new one."""
    repeats = int(np.bincount(own[1]).max()) if own else 0
    count = min(NEIGHBOURS[-1], max(1, tree.n // 2))
    distance, nearest = tree.query(places, range(1, min(count + repeats, tree.n) + 1))
    if not own:
        return distance, nearest
    others_first = np.argsort(own[1][nearest] == own[0][:, None], axis=1, kind="stable")[:, :count]
    return np.take_along_axis(distance, others_first, 1), np.take_along_axis(nearest, others_first, 1)
