"""The one sky matcher: a KD-tree on unit vectors, so that RA = 0 and the poles need no care."""

import numpy as np

ARCSEC = np.pi / 180 / 3600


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
        from scipy.spatial import KDTree

        self.rows = np.flatnonzero(np.isfinite(positions).all(axis=1))
        self.tree = KDTree(unit_vectors(positions[self.rows]), balanced_tree=False)

    def nearest(self, positions: np.ndarray, radius: float) -> tuple[np.ndarray, np.ndarray]:
        """For each position, the nearest row within `radius` arcsec (or -1) and its separation."""
        rows, distance = np.full(len(positions), -1), np.full(len(positions), np.nan)
        known = np.flatnonzero(np.isfinite(positions).all(axis=1))
        chord, found = self.tree.query(unit_vectors(positions[known]), distance_upper_bound=_chord(radius))
        hit = np.isfinite(chord)
        rows[known[hit]], distance[known[hit]] = self.rows[found[hit]], _arcsec(chord[hit])
        return rows, distance

    def pairs(self, radius: float) -> np.ndarray:
        """Every pair of its own rows within `radius` arcsec."""
        return self.rows[self.tree.query_pairs(_chord(radius), output_type="ndarray")]


def _chord(arcsec: float) -> float:
    return float(2 * np.sin(arcsec * ARCSEC / 2))


def _arcsec(chord: np.ndarray) -> np.ndarray:
    return 2 * np.arcsin(np.minimum(chord / 2, 1)) / ARCSEC
