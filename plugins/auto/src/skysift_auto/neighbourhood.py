"""Features from a star's nearest training stars: how dense each class is there, or their mean target."""

from functools import cached_property

import numpy as np
from scipy.spatial import KDTree

from skysift import Task
from skysift_auto.neighbour_index import NeighbourIndex

NEIGHBOURS = (4, 12, 32)


class Neighbourhood:
    def __init__(self, points: np.ndarray, y: np.ndarray, star: np.ndarray, task: Task) -> None:
        self.y, self.task = y, task
        groups = [y == at for at in range(len(task.classes))] or [np.ones(len(y), bool)]
        self.groups = [_Group(points[rows], star[rows]) for rows in groups]

    def features(self, points: np.ndarray, star: np.ndarray | None = None) -> np.ndarray:
        """Give `star` for training rows: a star never sees itself."""
        if not self.task.classes:
            return _means(self.y[self.groups[0].nearest(points, star)[1]])
        logs = np.log(np.array([_means(group.distances(points, star)) for group in self.groups]) + 1e-6)
        # Trees cannot subtract, so they also get each class's log distance minus the nearest other class's.
        contrasts = [logs[at] - np.delete(logs, at, axis=0).min(axis=0) for at in range(len(logs))]
        return np.hstack([*logs, *(contrasts[1:] if self.task.kind == "binary" else contrasts)])


class _Group:
    """The stars of one class. A training star gets as many neighbours among them as a new one."""

    def __init__(self, points: np.ndarray, star: np.ndarray) -> None:
        self.points, self.star = points, star
        self.count = min(NEIGHBOURS[-1], max(1, len(star) // 2))

    @cached_property
    def tree(self) -> KDTree:
        """Gives rows as well as distances, which only training and regression need."""
        return KDTree(self.points)

    @cached_property
    def index(self) -> NeighbourIndex:
        return NeighbourIndex.of(self.points)

    def distances(self, points: np.ndarray, star: np.ndarray | None) -> np.ndarray:
        return self.index.distances(points, self.count) if star is None else self.nearest(points, star)[0]

    def nearest(self, points: np.ndarray, star: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
        """Distances and rows, nearest first."""
        if star is None:
            return self.tree.query(points, range(1, self.count + 1))
        with_repeats = min(self.count + np.bincount(self.star).max(), len(self.star))
        distance, rows = self.tree.query(points, range(1, with_repeats + 1))
        others = np.argsort(self.star[rows] == star[:, None], axis=1, kind="stable")[:, : self.count]
        return np.take_along_axis(distance, others, 1), np.take_along_axis(rows, others, 1)


def _means(nearest_first: np.ndarray) -> np.ndarray:
    return np.column_stack([nearest_first[:, :count].mean(axis=1) for count in NEIGHBOURS])
