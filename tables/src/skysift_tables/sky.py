"""The one sky matcher: a KD-tree on unit vectors, so that RA = 0 and the poles need no care.

Most searches find nothing, so a map of the occupied sky turns them away before any trigonometry.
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
    """From rows of RA and Dec in degrees."""
    ra, dec = np.radians(positions).T
    ring = np.cos(dec)
    return np.column_stack([ring * np.cos(ra), ring * np.sin(ra), np.sin(dec)])


def separation(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Arcseconds between paired positions."""
    return _arcsec(np.linalg.norm(unit_vectors(first) - unit_vectors(second), axis=1))


class SkyIndex:
    """Positions to search among. Those that are NaN match nothing."""

    def __init__(self, positions: np.ndarray) -> None:
        self._rows = _along_the_sky(positions, np.flatnonzero(_known(positions)))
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
        """A quick first cut: true for each position with a row within `radius` arcsec, and a few more."""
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
        """As `nearest`, with a column for each of the `count` nearest rows."""
        rows, distance = np.full((len(positions), count), -1), np.full((len(positions), count), np.nan)
        self._searches += len(positions)
        # Mapping a row costs about what the map saves on a search.
        worth_mapping = self._searches > len(self._rows)
        possible = self.within_reach(positions, radius) if worth_mapping else _known(positions)
        asked = _along_the_sky(positions, np.flatnonzero(possible))
        if not len(asked):
            return rows, distance
        chord, found = self._tree.query(
            unit_vectors(positions.take(asked, axis=0)),
            range(1, count + 1),
            distance_upper_bound=_chord(radius),
            workers=available_cores() if len(asked) > BLOCK_ROWS else 1,
        )
        hit, rank = np.nonzero(np.isfinite(chord))
        rows[asked[hit], rank] = self._rows[found[hit, rank]]
        distance[asked[hit], rank] = _arcsec(chord[hit, rank])
        return rows, distance

    def pairs(self, radius: float) -> np.ndarray:
        """Every pair of its own rows within `radius` arcsec, the lower row first."""
        return np.sort(self._rows[self._tree.query_pairs(_chord(radius), output_type="ndarray")], axis=1)


class _Footprint:
    """The cells of an RA-Dec grid that lie near any of some positions, hashed into one array of marks.

    Cells narrow towards the poles, so the polar caps count as covered.
    """

    def __init__(self, positions: np.ndarray, radius: float) -> None:
        # The padding is for rounding, and keeps the grid finite.
        dec_reach = (radius + 0.01) / 3600
        ra_reach = np.degrees(np.arcsin(np.sin(np.radians(dec_reach)) / np.cos(np.radians(POLAR_DEGREES))))
        # A cell is no narrower than a star's reach, whose corners therefore find every cell it touches.
        self.cells_round = 2 ** int(np.log2(180 / ra_reach))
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
            column, row = (np.floor(angle * (self.cells_round / 360)).astype(np.int64) for angle in (ra, dec))
        cell = (row * self.cells_round + (column & (self.cells_round - 1))).view(np.uint64)
        # Fibonacci hashing: the top bits of the product with 2**64 over the golden ratio.
        return ((cell * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(64 - self.bits)).view(np.int64)


def _known(positions: np.ndarray) -> np.ndarray:
    return np.isfinite(positions[:, 0]) & np.isfinite(positions[:, 1])


def _along_the_sky(positions: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The rows ordered patch by patch, which a tree builds from and searches several times faster."""
    ra, dec = positions.take(rows, axis=0).T
    patch = (dec + 90).astype(np.uint16) * np.uint16(360) + ra.astype(np.int16).view(np.uint16)
    return rows[np.argsort(patch, kind="stable")]


def _chord(arcsec: float) -> float:
    return float(2 * np.sin(arcsec * ARCSEC / 2)) if arcsec < 180 * 3600 else np.inf


def _arcsec(chord: np.ndarray) -> np.ndarray:
    return 2 * np.arcsin(np.minimum(chord / 2, 1)) / ARCSEC
