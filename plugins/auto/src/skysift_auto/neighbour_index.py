"""Distances to the nearest training stars, which are most of the cost of scoring a pool with `auto`.

A k-d tree spends its time on a heap and on mispredicted branches. This index splits the stars into leaves
of equal size, computes the distances to a whole leaf at once, and keeps the shortest without branching.
"""

from contextlib import suppress
from math import ceil
from typing import NamedTuple

import numpy as np
from numba import njit

LEAF_SIZE = 64


class NeighbourIndex(NamedTuple):
    points: np.ndarray
    """Coordinates, indexed by leaf, axis and star. The last leaf is padded with infinity."""
    low: np.ndarray
    """With `high`, the bounding box of each leaf, indexed by axis and leaf."""
    high: np.ndarray

    @classmethod
    def of(cls, points: np.ndarray) -> "NeighbourIndex":
        parts = [part.T for part in _split(points)]
        low, high = (np.column_stack([end(part, axis=1) for part in parts]) for end in (np.min, np.max))
        spare = LEAF_SIZE - parts[-1].shape[1]
        parts[-1] = np.pad(parts[-1], ((0, 0), (0, spare)), constant_values=np.inf)
        return cls(np.array(parts, order="C"), low, high)

    def distances(self, points: np.ndarray, count: int) -> np.ndarray:
        """From each of `points` to its `count` nearest stars, shortest first."""
        squares = np.empty((len(points), count))
        _search(self, np.ascontiguousarray(points), squares)
        return np.sqrt(squares)


def _split(points: np.ndarray) -> list[np.ndarray]:
    """Split along the axis of largest variance, recursively. Leaves with close indices are close in space."""
    leaves = ceil(len(points) / LEAF_SIZE)
    if leaves == 1:
        return [points]
    points = points[points[:, points.var(axis=0).argmax()].argsort()]
    cut = LEAF_SIZE * 2 ** ((leaves - 1).bit_length() - 1)
    return _split(points[:cut]) + _split(points[cut:])


@njit(nogil=True, error_model="numpy")
def _search(index: NeighbourIndex, points: np.ndarray, squares: np.ndarray) -> None:
    count, axes = squares.shape[1], points.shape[1]
    to_leaf, to_star = np.empty(len(index.points)), np.empty(LEAF_SIZE)
    # The shortest squared distances so far. A leading zero saves a special case for the first of them.
    best, better = np.zeros(count + 1), np.zeros(count + 1)
    for row, point in enumerate(points):
        best[1:], to_leaf[:] = np.inf, 0
        for axis in range(axes):
            at, low, high = point[axis], index.low[axis], index.high[axis]
            for leaf in range(len(to_leaf)):
                to_leaf[leaf] += max(low[leaf] - at, at - high[leaf], 0.0) ** 2
        nearest = int(to_leaf.argmin())
        for turn in range(2 * len(to_leaf)):
            # The XOR visits the nearest leaf, then its sibling, then the sibling of their parent, and so on.
            leaf, bound, nearer = nearest ^ turn, best[count], 0
            if leaf >= len(to_leaf) or to_leaf[leaf] >= bound:
                continue
            to_star[:] = 0
            for axis in range(axes):
                at, stars = point[axis], index.points[leaf, axis]
                for star in range(len(to_star)):
                    to_star[star] += (stars[star] - at) ** 2
            for square in to_star:
                to_star[nearer] = square
                nearer += int(square < bound)
            for square in to_star[:nearer]:
                for rank in range(count):
                    better[rank + 1] = min(best[rank + 1], max(best[rank], square))
                best, better = better, best
        for rank in range(count):
            squares[row, rank] = best[rank + 1]


# Where neither the installation nor the home folder can be written, each process compiles afresh.
with suppress(RuntimeError):
    _search.enable_caching()
