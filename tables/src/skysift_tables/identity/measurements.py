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
# Replaces a missing value in the KD-tree. It is too far from any real value to match one.
BLANK = 1e30


def measured_names(stars: StarRows) -> list[str]:
    """Return the columns to compare: the photometry or, if there is none, the other columns.

    The other columns of spectra are not used, because they describe a visit and not the star.
    """
    if photometry := sorted([*stars.bands, *stars.colours]):
        return photometry
    return [] if stars.visits else sorted(stars.columns.keys() - {"ra", "dec"})


def single_precision(values: np.ndarray) -> np.ndarray:
    with np.errstate(over="ignore"):
        return values.astype(np.float32)


def row_keys(columns: Iterable[np.ndarray], rows: int) -> np.ndarray:
    """Return a 64-bit hash of each row's values. All missing values hash the same."""
    keys = np.zeros(rows, np.uint64)
    for values in columns:
        # Adding zero turns -0.0 into 0.0.
        bits = (np.where(np.isfinite(values), values, np.inf).astype(np.float64) + 0.0).view(np.uint64)
        keys = (keys ^ bits) * np.uint64(0x9E3779B97F4A7C15)
        keys ^= keys >> np.uint64(29)
    return keys


class Measurements:
    """One table's measurements, for comparison with other rows.

    How close two rows must be to count as alike is calibrated on random pairs of this table's stars.
    """

    def __init__(self, stars: StarRows) -> None:
        self.stars, self.names = stars, measured_names(stars)

    def chance(
        self, rows: np.ndarray, others: StarRows, other_rows: np.ndarray, fewest: int = 1
    ) -> np.ndarray:
        """For each pair of rows, return the fraction of unrelated pairs that agree more closely.

        Missing values make a pair look more alike. The result is therefore NaN where they leave fewer than
        `fewest` measurements to compare.
        """
        distance = self._largest_difference(rows, others, other_rows, self._spread, fewest)
        chance = distance if np.isnan(distance).all() else self._share_closer(distance)
        return np.where(self._equal(rows, others, other_rows), 0, chance)

    def _equal(self, rows: np.ndarray, others: StarRows, other_rows: np.ndarray) -> np.ndarray:
        """Return which pairs differ by no more than rounding in every measurement that both rows have."""
        return self._largest_difference(rows, others, other_rows, self._rounding, fewest=2) <= 1

    def comparable_with(self, others: StarRows) -> bool:
        return bool(others.columns.keys() & self.names)

    def copies(self, others: StarRows, count: int = 1) -> np.ndarray:
        """For each row of `others`, return up to `count` rows of this table that are copies of it.

        A copy has the same values, up to rounding, and the same missing values. Unused places hold -1.
        """
        found = np.full((len(others), count), -1)
        if not len(others) or len(self.names) < FEWEST_TO_IDENTIFY or {*self.names} - others.columns.keys():
            return found
        # Most rows are not copies. A hash of their first three measurements rules them out without a tree
        # search.
        slots = _slots(self._points(others, self.names[:3]), len(self._occupied))
        if len(queries := np.flatnonzero(self._occupied[slots])):
            rows, tree = self._tree
            points = self._points(others, self.names, queries)
            nearest = tree.query(points, range(1, count + 1), p=np.inf, distance_upper_bound=1)[1]
            found[queries] = np.append(rows, -1)[nearest]
        return found

    @cached_property
    def keys(self) -> pa.Array:
        """A hash of each row's values in single precision. It is null if the row has too few measurements."""
        return self._keys(self.names, FEWEST_TO_IDENTIFY)

    @cached_property
    def identify_stars(self) -> bool:
        """Whether the values are precise enough that different stars seldom share all of them.

        Counting equal rows would also count true copies. Instead, this tests whether the rows that differ
        still differ when one measurement is left out.
        """
        with_all, without_one = (len(self._keys(names, 0).unique()) for names in (self.names, self.names[1:]))
        return without_one >= 0.9 * with_all

    def _keys(self, names: Sequence[str], fewest: int) -> pa.Array:
        columns = [single_precision(self.stars.columns[name]) for name in names]
        measured = sum((np.isfinite(values) for values in columns), np.zeros(len(self.stars), int))
        return pa.array(row_keys(columns, len(self.stars)), mask=measured < fewest)

    @cached_property
    def _spread(self) -> dict[str, float]:
        """Each column's range without its outliers. Dividing by it makes columns in any unit comparable."""
        spread = {}
        for name in self.names:
            values = self.stars.columns[name][np.isfinite(self.stars.columns[name])]
            least, low, high, most = np.quantile(values if len(values) else 0, [0, 0.1, 0.9, 1])
            spread[name] = float(high - low or most - least or 1)
        return spread

    @cached_property
    def _rounding(self) -> dict[str, float]:
        """Each column's rounding tolerance: `ROUNDING`, adjusted for a very small or very large spread."""
        return {name: min(max(ROUNDING, size * 1e-6), size / 100) for name, size in self._spread.items()}

    def _share_closer(self, distance: np.ndarray) -> np.ndarray:
        unrelated, rows = self._unrelated_distances, len(self.stars)
        if not len(unrelated):
            return np.full(len(distance), np.nan)
        # Below the smallest sampled distance, extrapolate: the fraction scales with the enclosed volume.
        volume = np.minimum(distance / unrelated[0], 1) ** min(len(self.names), FEWEST_TO_IDENTIFY)
        pairs_tried = min(rows * (rows - 1) / 2, len(unrelated))
        return np.maximum(np.searchsorted(unrelated, distance) / len(unrelated), volume / pairs_tried)

    @cached_property
    def _unrelated_distances(self) -> np.ndarray:
        """The distances between random pairs of rows, in ascending order."""
        first, second = np.random.default_rng(0).integers(len(self.stars), size=(2, RANDOM_PAIRS))
        distance = self._largest_difference(first, self.stars, second, self._spread, FEWEST_TO_IDENTIFY)
        return np.sort(distance[distance > 0])

    def _largest_difference(
        self, rows: np.ndarray, others: StarRows, other_rows: np.ndarray, unit: dict[str, float], fewest: int
    ) -> np.ndarray:
        """For each pair, return the largest difference in any measurement, in multiples of `unit`.

        It is NaN where missing values leave fewer than `fewest` measurements to compare.
        """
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
        """A mask of the `_slots` within rounding of a row of this table. About one in thirty is set."""
        points = self._points(self.stars, self.names[:3])
        occupied = np.zeros(2 ** min(len(points).bit_length() + 8, 27), bool)
        for corner in product((-1, 1), repeat=3):
            occupied[_slots(points + corner, len(occupied))] = True
        return occupied

    def _points(
        self, stars: StarRows, names: Sequence[str], rows: np.ndarray | slice = slice(None)
    ) -> np.ndarray:
        """Return the measurements divided by their rounding tolerance."""
        points = np.stack([stars.columns[name][rows] / self._rounding[name] for name in names]).T
        return np.where(np.isfinite(points), points, BLANK)


def _slots(points: np.ndarray, slots: int) -> np.ndarray:
    """Hash each point's grid cell to an index below `slots`. Cells are two rounding tolerances wide."""
    cells = np.floor(np.clip(points, -1e15, 1e15) / 2).astype(np.int64)
    # The usual primes for a spatial hash (Teschner et al. 2003). `slots` is a power of two.
    return (cells @ np.array([73856093, 19349663, 83492791])) & (slots - 1)
