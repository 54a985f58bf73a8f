"""Matches positions on the sky with a KD-tree of unit vectors, so RA = 0 and the poles are not special.

Most searches find nothing, so a coarse map of the occupied sky rejects them before any trigonometry.
"""

from functools import cached_property
from itertools import product
from typing import TYPE_CHECKING

import numpy as np

from skysift_tables.cpu_count import available_cores

if TYPE_CHECKING:
    from scipy.spatial import KDTree

ARCSEC = np.pi / 180 / 3600
POLAR_DEGREES = 80.0
WIDEST_MAPPED_ARCSEC = 3600.0
# Small enough for the temporary arrays to stay in the processor's cache.
BLOCK_ROWS = 2**15


def unit_vectors(positions: np.ndarray) -> np.ndarray:
    """Convert rows of RA and Dec in degrees to Cartesian unit vectors."""
    ra, dec = np.radians(positions).T
    cos_dec = np.cos(dec)
    return np.column_stack([cos_dec * np.cos(ra), cos_dec * np.sin(ra), np.sin(dec)])


def separation(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return the angle in arcseconds between corresponding rows of two arrays of RA and Dec in degrees."""
    return _arcsec(np.linalg.norm(unit_vectors(first) - unit_vectors(second), axis=1))


class SkyIndex:
    """An index for searches by position, built from rows of RA and Dec in degrees. NaN matches nothing."""

    def __init__(self, positions: np.ndarray) -> None:
        self._rows = _sorted_by_patch(positions, np.flatnonzero(_known(positions)))
        self._positions = positions.take(self._rows, axis=0)
        self._footprints: dict[float, _Footprint] = {}
        self._searches = 0

    @cached_property
    def _vectors(self) -> np.ndarray:
        return unit_vectors(self._positions)

    @cached_property
    def _tree(self) -> "KDTree":
        from scipy.spatial import KDTree

        return KDTree(self._vectors, leafsize=32, balanced_tree=False, compact_nodes=False)

    def within_reach(self, positions: np.ndarray, radius: float) -> np.ndarray:
        """Return which positions may have an indexed row within `radius` arcsec.

        This is a fast prefilter. It misses no match, but has some false positives.
        """
        if radius > WIDEST_MAPPED_ARCSEC:
            return _known(positions)
        if radius not in self._footprints:
            self._footprints[radius] = _Footprint(self._positions, radius)
        return self._footprints[radius].covers(positions)

    def nearest(self, positions: np.ndarray, radius: float) -> tuple[np.ndarray, np.ndarray]:
        """For each position, the nearest row within `radius` arcsec (or -1) and its separation."""
        rows, distance = self.neighbours(positions, radius, 1)
        return rows[:, 0], distance[:, 0]

    def neighbours(self, positions: np.ndarray, radius: float, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Like `nearest`, but with one column for each of the `count` nearest rows."""
        rows, distance = np.full((len(positions), count), -1), np.full((len(positions), count), np.nan)
        self._searches += len(positions)
        # Adding a row to the map costs about as much as the map saves on one search, so it is used only once
        # there have been more searches than rows.
        worth_mapping = self._searches > len(self._rows)
        possible = self.within_reach(positions, radius) if worth_mapping else _known(positions)
        queries = _sorted_by_patch(positions, np.flatnonzero(possible))
        if not len(queries):
            return rows, distance
        chord, found = self._tree.query(
            unit_vectors(positions.take(queries, axis=0)),
            range(1, count + 1),
            distance_upper_bound=_chord(radius),
            workers=available_cores() if len(queries) > BLOCK_ROWS else 1,
        )
        hit, rank = np.nonzero(np.isfinite(chord))
        rows[queries[hit], rank] = self._rows[found[hit, rank]]
        distance[queries[hit], rank] = _arcsec(chord[hit, rank])
        return rows, distance

    def pairs(self, radius: float) -> np.ndarray:
        """Return every pair of indexed rows within `radius` arcsec, with the lower row number first."""
        return np.sort(self._rows[self._tree.query_pairs(_chord(radius), output_type="ndarray")], axis=1)


class _Footprint:
    """A hash table that marks the cells of an RA-Dec grid within `radius` arcsec of the given positions.

    Cells become narrow towards the poles, so the polar caps always count as covered.
    """

    def __init__(self, positions: np.ndarray, radius: float) -> None:
        # The padding allows for rounding, and stops the cells from having zero size.
        dec_reach = (radius + 0.01) / 3600
        ra_reach = np.degrees(np.arcsin(np.sin(np.radians(dec_reach)) / np.cos(np.radians(POLAR_DEGREES))))
        # A cell is at least as wide as the search box around a star, so marking the box's four corners marks
        # every cell that it overlaps.
        self.cells_per_circle = 2 ** int(np.log2(180 / ra_reach))
        self.bits = min(len(positions).bit_length() + 5, 27)
        self.marks = np.zeros(2**self.bits, bool)
        for start in range(0, len(positions), BLOCK_ROWS):
            ra, dec = positions[start : start + BLOCK_ROWS].T.astype(float)
            for east, north in product((-ra_reach, ra_reach), (-dec_reach, dec_reach)):
                self.marks[self._slots(ra + east, dec + north)] = True

    def covers(self, positions: np.ndarray) -> np.ndarray:
        covered = _known(positions)
        for start in range(0, len(positions), BLOCK_ROWS):
            block = slice(start, start + BLOCK_ROWS)
            ra, dec = positions[block].T.astype(float, copy=False)
            covered[block] &= self.marks.take(self._slots(ra, dec)) | (np.abs(dec) > POLAR_DEGREES)
        return covered

    def _slots(self, ra: np.ndarray, dec: np.ndarray) -> np.ndarray:
        with np.errstate(invalid="ignore"):
            column, row = (
                np.floor(angle * (self.cells_per_circle / 360)).astype(np.int64) for angle in (ra, dec)
            )
        cell = (row * self.cells_per_circle + (column & (self.cells_per_circle - 1))).view(np.uint64)
        # Fibonacci hashing: the top bits of the product with 2**64 over the golden ratio.
        return ((cell * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(64 - self.bits)).view(np.int64)


def _known(positions: np.ndarray) -> np.ndarray:
    return np.isfinite(positions[:, 0]) & np.isfinite(positions[:, 1])


def _sorted_by_patch(positions: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Sort `rows` by one-degree patch of sky. A KD-tree is built and searched several times faster then."""
    ra, dec = positions.take(rows, axis=0).T
    patch = (dec + 90).astype(np.uint16) * np.uint16(360) + ra.astype(np.int16).view(np.uint16)
    return rows[np.argsort(patch, kind="stable")]


def _chord(arcsec: float) -> float:
    return float(2 * np.sin(arcsec * ARCSEC / 2)) if arcsec < 180 * 3600 else np.inf


def _arcsec(chord: np.ndarray) -> np.ndarray:
    return 2 * np.arcsin(np.minimum(chord / 2, 1)) / ARCSEC
