"""Decides which rows are the same star."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from skysift.sky import SkyIndex, separation
from skysift.stars import Stars

SAME_STAR_ARCSEC = 3.0
# Beyond the fastest star's motion between survey epochs: two tables' serial numbers merely coincide.
ID_CONTRADICTED_ARCSEC = 600.0


def group_by_star(stars: Stars, doubt_ids: bool = False) -> np.ndarray:
    """A number for each row, shared by rows linked by id, by position or by identical photometry.

    Linking too much only makes folds safer. Where it would lose a star, `doubt_ids` lets positions overrule.
    """
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    rows = np.arange(len(stars))
    positions = stars.positions
    # Exact repeats are linked apart, or a placeholder position would make its pairs quadratic.
    same_place = _first_equal(_fingerprint(positions))
    positions[same_place != rows] = np.nan
    equals = [same_place, _first_equal(_photometry(stars))]
    if not stars.numbered:
        same_id = _first_equal(stars.id)
        if doubt_ids:
            apart = separation(stars.positions, stars.positions[same_id]) > ID_CONTRADICTED_ARCSEC
            same_id = np.where(apart, rows, same_id)
        equals.append(same_id)
    links = [np.column_stack([rows, first]) for first in equals]
    pairs = np.concatenate([*links, SkyIndex(positions).pairs(SAME_STAR_ARCSEC)])
    graph = coo_array((np.ones(len(pairs), bool), tuple(pairs.T)), shape=(len(rows), len(rows)))
    return connected_components(graph, directed=False)[1]


class StarIndex:
    """Stars to recognise elsewhere: by id, else by position, else (with neither) by their photometry."""

    def __init__(self, stars: Stars) -> None:
        self.stars = stars
        self.positions = stars.positions
        self.sky = SkyIndex(self.positions) if "ra" in stars.columns else None

    def find(self, others: Stars) -> np.ndarray:
        """For each of `others`, the row here that is the same star, or -1."""
        placed = self.sky is not None and "ra" in others.columns
        # With no position to check it by, 1, 2, 3... in two tables is more likely two counts than one star.
        doubtful = (
            not placed and _is_serial(self.stars.id) and min(map(_measurements, (self.stars, others))) >= 3
        )
        have_ids = not (self.stars.numbered or others.numbered or doubtful)
        found = row_of(others.id, self.stars.id) if have_ids else np.full(len(others), -1)
        if self.sky is None or not placed:
            return found if have_ids else row_of(_photometry(others), _photometry(self.stars))
        positions, hit = others.positions, np.flatnonzero(found >= 0)
        found[hit[separation(positions[hit], self.positions[found[hit]]) > ID_CONTRADICTED_ARCSEC]] = -1
        return np.where(found >= 0, found, self.sky.nearest(positions, SAME_STAR_ARCSEC)[0])


def row_of(keys: pa.Array, among: pa.Array) -> np.ndarray:
    """The first row of `among` with each key, or -1. A blank matches nothing."""
    if keys.type != among.type:
        keys, among = keys.cast(pa.string()), among.cast(pa.string())
    return pc.index_in(keys, among, skip_nulls=True).fill_null(-1).to_numpy().astype(np.intp)


def _is_serial(ids: pa.Array) -> bool:
    return pa.types.is_integer(ids.type) and (pc.max(ids).as_py() or 0) <= len(ids)


def _measurements(stars: Stars) -> int:
    return len(stars.bands) + len(stars.colours)


def _first_equal(keys: pa.Array) -> np.ndarray:
    first = row_of(keys, keys)
    return np.where(first < 0, np.arange(len(keys)), first)


def _photometry(stars: Stars) -> pa.Array:
    """A key for each row with three measurements or more; with fewer, different stars would coincide."""
    names = sorted([*stars.bands, *stars.colours])
    if not names:
        return pa.nulls(len(stars), pa.uint64())
    return _fingerprint(np.column_stack([stars.columns[name] for name in names]), fewest=3)


def _fingerprint(values: np.ndarray, fewest: int = 2) -> pa.Array:
    known = np.isfinite(values)
    key = np.zeros(len(values), np.uint64)
    for bits in np.where(known, values, np.inf).astype(np.float64).view(np.uint64).T:
        key = (key ^ bits) * np.uint64(0x9E3779B97F4A7C15)
        key ^= key >> np.uint64(29)
    return pa.array(key, mask=known.sum(axis=1) < fewest)
