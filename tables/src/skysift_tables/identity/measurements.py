"""What the measurements say about which star a row is."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import product
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from skysift_tables.identity.ids import first_equal
from skysift_tables.identity.star_rows import StarRows

if TYPE_CHECKING:
    from scipy.spatial import KDTree

# With fewer measurements, different stars often have equal ones.
FEWEST_TO_IDENTIFY = 3
# How far a magnitude moves when it is stored as float32, or rounded to three decimals.
ROUNDING = 0.00051
RANDOM_PAIRS = 100_000
# Stands for a blank in the tree, farther from every value than any rounding.
BLANK = 1e30


def measured_names(stars: StarRows) -> list[str]:
    """The photometry or, without any, the other columns. Those of spectra describe only one visit."""
    if photometry := sorted([*stars.bands, *stars.colours]):
        return photometry
    return [] if stars.visits else sorted(stars.columns.keys() - {"ra", "dec"})


def single_precision(values: np.ndarray) -> np.ndarray:
    with np.errstate(over="ignore"):
        return values.astype(np.float32)


def row_keys(columns: Iterable[np.ndarray], rows: int) -> np.ndarray:
    """A 64-bit hash of each row's values. All blanks are alike."""
    keys = np.zeros(rows, np.uint64)
    for values in columns:
        # Adding zero turns -0.0 into 0.0.
        bits = (np.where(np.isfinite(values), values, np.inf).astype(np.float64) + 0.0).view(np.uint64)
        keys = (keys ^ bits) * np.uint64(0x9E3779B97F4A7C15)
        keys ^= keys >> np.uint64(29)
    return keys


class Measurements:
    """One table's measurements, to compare rows with. Its own stars set the scale of "alike"."""

    def __init__(self, stars: StarRows) -> None:
        self.stars, self.names = stars, measured_names(stars)

    def chance(
        self, rows: np.ndarray, others: StarRows, other_rows: np.ndarray, fewest: int = 1
    ) -> np.ndarray:
        """For each pair, the share of unrelated pairs that are more alike.

        Blanks make a pair look more alike, so it is NaN where `fewest` measurements cannot be compared.
        """
        distance = self._largest_difference(rows, others, other_rows, self._spread, fewest)
        chance = distance if np.isnan(distance).all() else self._share_closer(distance)
        return np.where(self._equal(rows, others, other_rows), 0, chance)

    def _equal(self, rows: np.ndarray, others: StarRows, other_rows: np.ndarray) -> np.ndarray:
        """Which pairs differ by no more than rounding, in all that both have measured."""
        return self._largest_difference(rows, others, other_rows, self._rounding, fewest=2) <= 1

    def comparable_with(self, others: StarRows) -> bool:
        return bool(others.columns.keys() & self.names)

    def copies(self, others: StarRows, count: int = 1) -> np.ndarray:
        """For each of `others`, `count` rows here with the same values and blanks, up to rounding; or -1."""
        found = np.full((len(others), count), -1)
        if not len(others) or len(self.names) < FEWEST_TO_IDENTIFY or {*self.names} - others.columns.keys():
            return found
        # Most rows are no copy, and their first three measurements show that without a search of the tree.
        slots = _slots(self._points(others, self.names[:3]), len(self._occupied))
        if len(asked := np.flatnonzero(self._occupied[slots])):
            rows, tree = self._tree
            points = self._points(others, self.names, asked)
            nearest = tree.query(points, range(1, count + 1), p=np.inf, distance_upper_bound=1)[1]
            found[asked] = np.append(rows, -1)[nearest]
        return found

    @cached_property
    def keys(self) -> pa.Array:
        """Equal for rows with equal values in single precision. Blank where too little is measured."""
        return self._keys(self.names, FEWEST_TO_IDENTIFY)

    @cached_property
    def identify_stars(self) -> bool:
        """Whether the values are so fine that different stars seldom share them all.

        True copies would spoil a count of equal rows, so this asks whether the rows that differ still
        differ with one measurement left out.
        """
        with_all, without_one = (len(self._keys(names, 0).unique()) for names in (self.names, self.names[1:]))
        return without_one >= 0.9 * with_all

    def _keys(self, names: Sequence[str], fewest: int) -> pa.Array:
        columns = [single_precision(self.stars.columns[name]) for name in names]
        measured = sum((np.isfinite(values) for values in columns), np.zeros(len(self.stars), int))
        return pa.array(row_keys(columns, len(self.stars)), mask=measured < fewest)

    @cached_property
    def _spread(self) -> dict[str, float]:
        """Each column's range without its outliers, so that columns in any units count alike."""
        spread = {}
        for name in self.names:
            values = self.stars.columns[name][np.isfinite(self.stars.columns[name])]
            least, low, high, most = np.quantile(values if len(values) else 0, [0, 0.1, 0.9, 1])
            spread[name] = float(high - low or most - least or 1)
        return spread

    @cached_property
    def _rounding(self) -> dict[str, float]:
        """Less than `ROUNDING` for a column of tiny numbers, and more for one of huge numbers."""
        return {name: min(max(ROUNDING, size * 1e-6), size / 100) for name, size in self._spread.items()}

    def _share_closer(self, distance: np.ndarray) -> np.ndarray:
        unrelated, rows = self._unrelated_distances, len(self.stars)
        if not len(unrelated):
            return np.full(len(distance), np.nan)
        # Below the closest pair that was tried, the share falls with the volume that is left.
        volume = np.minimum(distance / unrelated[0], 1) ** min(len(self.names), FEWEST_TO_IDENTIFY)
        pairs_tried = min(rows * (rows - 1) / 2, len(unrelated))
        return np.maximum(np.searchsorted(unrelated, distance) / len(unrelated), volume / pairs_tried)

    @cached_property
    def _unrelated_distances(self) -> np.ndarray:
        """Between random pairs of rows, in ascending order."""
        first, second = np.random.default_rng(0).integers(len(self.stars), size=(2, RANDOM_PAIRS))
        distance = self._largest_difference(first, self.stars, second, self._spread, FEWEST_TO_IDENTIFY)
        return np.sort(distance[distance > 0])

    def _largest_difference(
        self, rows: np.ndarray, others: StarRows, other_rows: np.ndarray, unit: dict[str, float], fewest: int
    ) -> np.ndarray:
        """For each pair, in `unit`. NaN where blanks leave fewer than `fewest` measurements to compare."""
        largest, compared = np.full(len(rows), np.nan), np.zeros(len(rows), int)
        for name in others.columns.keys() & self.names:
            difference = np.abs(self.stars.columns[name][rows] - others.columns[name][other_rows])
            largest = np.fmax(largest, difference / unit[name])
            compared += ~np.isnan(difference)
        return np.where(compared >= min(len(self.names), fewest), largest, np.nan)

    @cached_property
    def _tree(self) -> tuple[np.ndarray, "KDTree"]:
        from scipy.spatial import KDTree

        first = first_equal(self.keys)
        rows = np.flatnonzero(
            (first == np.arange(len(first))) & self.keys.is_valid().to_numpy(zero_copy_only=False)
        )
        return rows, KDTree(self._points(self.stars, self.names, rows), balanced_tree=False)

    @cached_property
    def _occupied(self) -> np.ndarray:
        """Which `_slots` lie within rounding of a row here. About one in thirty does."""
        points = self._points(self.stars, self.names[:3])
        occupied = np.zeros(2 ** min(len(points).bit_length() + 8, 27), bool)
        for corner in product((-1, 1), repeat=3):
            occupied[_slots(points + corner, len(occupied))] = True
        return occupied

    def _points(
        self, stars: StarRows, names: Sequence[str], rows: np.ndarray | slice = slice(None)
    ) -> np.ndarray:
        """The measurements in units of their rounding."""
        points = np.stack([stars.columns[name][rows] / self._rounding[name] for name in names]).T
        return np.where(np.isfinite(points), points, BLANK)


def _slots(points: np.ndarray, slots: int) -> np.ndarray:
    """A hash of each point's cell, in a grid whose cells are as wide as the rounding either way."""
    cells = np.floor(np.clip(points, -1e15, 1e15) / 2).astype(np.int64)
    # The usual primes for a spatial hash (Teschner et al. 2003). `slots` is a power of two.
    return (cells @ np.array([73856093, 19349663, 83492791])) & (slots - 1)
