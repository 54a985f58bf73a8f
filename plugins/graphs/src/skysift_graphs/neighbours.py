"""Neighbour tables from a k-d tree, and their summary statistics."""

from typing import Any

import numpy as np
from scipy.spatial import KDTree

CHUNK = 65_536


class NeighbourSearch:
    """Finds the `width` nearest of some fixed points.

    Both searches give a table of `rows` and one of distances, nearest first, padded with -1 and infinity.
    """

    def __init__(self, points: np.ndarray, rows: np.ndarray, width: int) -> None:
        self.points, self.rows, self.width = points, rows, width
        kept = _without_surplus_copies(points, width + 1)
        self._tree = KDTree(points[kept], leafsize=32, balanced_tree=False)
        self._row_of = np.append(rows[kept], -1).astype(np.int32)

    def around(self, points: np.ndarray, radius: float) -> tuple[np.ndarray, np.ndarray]:
        """The neighbours of new points."""
        return self._query(points, self.width, radius, threads=1)

    def among_themselves(self, radius: float, threads: int) -> tuple[np.ndarray, np.ndarray]:
        """Find the neighbours of the fixed points themselves. A point is never its own neighbour."""
        found, distance = self._query(self.points, self.width + 1, radius, threads)
        # Remove each star from its own list. Among identical stars it may not come first, or may not appear
        # at all, in which case the last neighbour is dropped instead.
        other = found != self.rows[:, None]
        other[other.all(axis=1), -1] = False
        return found[other].reshape(-1, self.width), distance[other].reshape(-1, self.width)

    def _query(
        self, points: np.ndarray, count: int, radius: float, threads: int
    ) -> tuple[np.ndarray, np.ndarray]:
        found = np.empty((len(points), count), dtype=np.int32)
        distance = np.empty((len(points), count))
        # Querying nearby points together, in the leaf order of a k-d tree, makes better use of the CPU cache.
        order = KDTree(points, leafsize=256, balanced_tree=False, compact_nodes=False).indices
        for start in range(0, len(points), CHUNK):
            chunk = order[start : start + CHUNK]
            distance[chunk], index = self._tree.query(
                points[chunk], range(1, count + 1), distance_upper_bound=radius, workers=threads
            )
            found[chunk] = self._row_of[index]
        return found, distance


def _without_surplus_copies(points: np.ndarray, copies: int) -> np.ndarray:
    """Return indices that keep at most `copies` of each point. A k-d tree cannot split identical points."""
    order = np.argsort(points.sum(axis=1), kind="stable")
    ordered, position = points[order], np.arange(len(points))
    starts_run = np.ones(len(points), dtype=bool)
    starts_run[1:] = (ordered[1:] != ordered[:-1]).any(axis=1)
    run_start = np.maximum.accumulate(np.where(starts_run, position, 0))
    return np.sort(order[position - run_start < copies])


def nearest_of_any(searches: list[tuple[np.ndarray, np.ndarray]]) -> np.ndarray:
    """Merge several searches for the same stars into one table, ranking a neighbour by its least distance."""
    if len(searches) == 1:
        return searches[0][0]
    found, distance = (np.hstack(tables) for tables in zip(*searches, strict=True))
    by_row = np.lexsort((distance, found))
    found, distance = np.take_along_axis(found, by_row, 1), np.take_along_axis(distance, by_row, 1)
    distance[:, 1:][found[:, 1:] == found[:, :-1]] = np.inf
    found[np.isinf(distance)] = -1
    width = searches[0][0].shape[1]
    return np.take_along_axis(found, np.argsort(distance, axis=1, kind="stable")[:, :width], 1)


def describe_edges(neighbours: np.ndarray, y: np.ndarray, classes: tuple[str, ...]) -> dict[str, Any]:
    """Degrees, isolated stars, and the share of edges that join stars of one class."""
    linked = neighbours >= 0
    degree = linked.sum(axis=1)
    figures: dict[str, Any] = {
        "stars": len(degree),
        "edges": int(degree.sum()),
        "mean_degree": float(degree.mean()),
        "median_degree": float(np.median(degree)),
        "max_degree": int(degree.max()),
        "isolated": int((degree == 0).sum()),
    }
    if classes and degree.any():
        alike = (linked & (y[neighbours] == y[:, None])).sum(axis=1)
        figures["same_class"] = float(alike.sum() / degree.sum())
        # Report each class too, because a common class dominates the overall share.
        figures["classes"] = [
            {"class": name, "edges": edges, "same_class": float(alike[y == number].sum() / edges)}
            for number, name in enumerate(classes)
            if (edges := int(degree[y == number].sum()))
        ]
    return figures
