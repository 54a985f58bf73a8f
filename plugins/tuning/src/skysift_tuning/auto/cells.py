"""Distances to the nearest training stars, which are most of the cost of scoring a pool with `auto`.

A k-d tree spends its time on a heap and on branches that the processor guesses wrongly. Here the stars lie
in cells of equal size. A whole cell is measured at once, and the best distances are sorted with no branch.
"""

from contextlib import suppress
from typing import NamedTuple

import numpy as np
from numba import njit

STARS_IN_A_CELL = 64


class Cells(NamedTuple):
    places: np.ndarray
    """Cells by axes by stars. The last cell is filled up with infinity."""
    low: np.ndarray
    """Axes by cells: with `high`, the box that holds each."""
    high: np.ndarray

    @classmethod
    def of(cls, places: np.ndarray) -> "Cells":
        parts = [part.T for part in _halved(places)]
        low, high = (np.column_stack([end(part, axis=1) for part in parts]) for end in (np.min, np.max))
        spare = STARS_IN_A_CELL - parts[-1].shape[1]
        parts[-1] = np.pad(parts[-1], ((0, 0), (0, spare)), constant_values=np.inf)
        return cls(np.array(parts, order="C"), low, high)

    def distances(self, places: np.ndarray, count: int) -> np.ndarray:
        """From each of `places` to its `count` nearest stars, shortest first."""
        squares = np.empty((len(places), count))
        _search(self, np.ascontiguousarray(places), squares)
        return np.sqrt(squares)


def _halved(places: np.ndarray) -> list[np.ndarray]:
    """Cut across the widest axis, again and again, so that cells near in number are near in space."""
    cells = -(-len(places) // STARS_IN_A_CELL)
    if cells == 1:
        return [places]
    places = places[places[:, places.var(axis=0).argmax()].argsort()]
    cut = STARS_IN_A_CELL * 2 ** ((cells - 1).bit_length() - 1)
    return _halved(places[:cut]) + _halved(places[cut:])


@njit(nogil=True, error_model="numpy")
def _search(cells: Cells, places: np.ndarray, squares: np.ndarray) -> None:
    count, axes = squares.shape[1], places.shape[1]
    to_cell, to_star = np.empty(len(cells.places)), np.empty(STARS_IN_A_CELL)
    # The shortest squared distances so far, after a zero that spares the first a special case.
    best, better = np.zeros(count + 1), np.zeros(count + 1)
    for row, place in enumerate(places):
        best[1:], to_cell[:] = np.inf, 0
        for axis in range(axes):
            at, low, high = place[axis], cells.low[axis], cells.high[axis]
            for cell in range(len(to_cell)):
                to_cell[cell] += max(low[cell] - at, at - high[cell], 0.0) ** 2
        nearest = int(to_cell.argmin())
        for turn in range(2 * len(to_cell)):
            # The nearest cell, then the other half of each cut above it.
            cell, bound, nearer = nearest ^ turn, best[count], 0
            if cell >= len(to_cell) or to_cell[cell] >= bound:
                continue
            to_star[:] = 0
            for axis in range(axes):
                at, stars = place[axis], cells.places[cell, axis]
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
