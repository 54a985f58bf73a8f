"""Which rows of one table are one star."""

import numpy as np
import pyarrow as pa

from skysift_tables.identity.ids import first_equal, ids_of, of_one_catalogue, plain_spelling, spelled_alike
from skysift_tables.identity.measurements import Measurements
from skysift_tables.identity.positions import (
    close_pairs,
    is_placed,
    positions_in_whole_table,
    uncrowded_radius,
)
from skysift_tables.identity.rule import NEAR_ARCSEC, Pairs
from skysift_tables.identity.signatures import chance_of, signature
from skysift_tables.identity.star_rows import StarRows

# The row itself, and its copies at two other precisions.
COPIES_SOUGHT = 3


def group_by_star(stars: StarRows) -> np.ndarray:
    """A number for each row, shared by rows linked by id, by position or by equal measurements.

    These are the groups that folds keep together. A group may hold several stars, which is safe there.
    """
    rows, positions = np.arange(len(stars)), positions_in_whole_table(stars)
    links = [
        np.column_stack([rows, first_equal(plain_spelling(ids_of(stars)))]),
        close_pairs(positions, NEAR_ARCSEC),
    ]
    measurements = Measurements(stars)
    # Other columns may be a few codes or counts, which would join most of the table.
    if stars.bands or stars.colours or measurements.identify_stars:
        links.append(np.column_stack([rows, first_equal(measurements.keys)]))
        unplaced = rows[~is_placed(positions)]
        copies = measurements.copies(stars.take(unplaced), COPIES_SOUGHT)
        links.append(np.column_stack([unplaced.repeat(COPIES_SOUGHT), copies.ravel()])[copies.ravel() >= 0])
    return _connected(len(stars), links)


def distinct_stars(stars: StarRows, signatures: np.ndarray | None = None) -> np.ndarray:
    """A number for each row, shared only by rows that the evidence shows to be one star.

    `signatures` stands in for the measurements of a table that no longer has them.
    """
    signatures = signature(stars) if signatures is None else signatures
    if signatures is None:
        signatures = np.full(len(stars), np.nan)
    ids, positions = ids_of(stars), positions_in_whole_table(stars)
    by_id, trusted = _linked_by_id(ids, positions, signatures)
    if not is_placed(positions).any():
        return _connected(len(stars), [by_id])
    radius = uncrowded_radius(positions)
    close = close_pairs(positions, radius)
    # The ids of spectra name visits, so they separate nothing.
    if not stars.visits:
        close = close[_neighbours_are_one_star(close, radius, ids, trusted, positions, signatures)]
    return _connected(len(stars), [by_id, close])


def _linked_by_id(ids: pa.Array, positions: np.ndarray, signatures: np.ndarray) -> tuple[np.ndarray, bool]:
    """The pairs of rows that one id joins, and whether the ids are trusted to name stars."""
    first = first_equal(ids)
    repeated = np.flatnonzero(np.bincount(first)[first] > 1)
    if not len(repeated):
        return np.zeros((0, 2), np.intp), True

    def namesakes(order: np.ndarray) -> tuple[np.ndarray, Pairs]:
        """Each row and the next in `order` with its id, as all the pairs would grow with the square."""
        rows = repeated[np.lexsort([order[repeated], first[repeated]])]
        links = np.column_stack([rows[:-1], rows[1:]])[np.diff(first[rows]) == 0]
        chance = chance_of(np.subtract(*signatures[links.T]), signatures, first)
        return links, Pairs.between(positions[links[:, 0]], positions[links[:, 1]], chance)

    trusted = namesakes(np.arange(len(ids)))[1].trust(ids)
    tried = map(namesakes, (positions[:, 1], signatures))
    joined = [links[pairs.one_star_by_id(trusted, len(links))] for links, pairs in tried]
    return np.concatenate(joined), trusted


def _neighbours_are_one_star(
    links: np.ndarray,
    radius: float,
    ids: pa.Array,
    trusted: bool,
    positions: np.ndarray,
    signatures: np.ndarray,
) -> np.ndarray:
    first, second = (ids.take(rows) for rows in links.T)
    two_ids = of_one_catalogue(first, second) & ~(spelled_alike(first, second) & trusted)
    differences = np.subtract(*signatures[links.T])
    # Shuffled, since a star's repeats are often in neighbouring rows.
    shuffled = np.random.default_rng(0).permutation(signatures)
    chance = chance_of(differences, shuffled, np.arange(len(ids)))
    pairs = Pairs.between(positions[links[:, 0]], positions[links[:, 1]], chance)
    # A star may change its id between two releases, but not within one table.
    told_apart = two_ids & (trusted | np.isnan(differences))
    return (differences == 0) | (pairs.one_star_by_position(radius, two_ids) & ~told_apart)


def _connected(rows: int, links: list[np.ndarray]) -> np.ndarray:
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    pairs = np.concatenate(links)
    graph = coo_array((np.ones(len(pairs), bool), tuple(pairs.T)), shape=(rows, rows))
    return connected_components(graph, directed=False)[1]
