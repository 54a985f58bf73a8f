"""Finds the rows of one table that are the same star."""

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

# The number of equal rows to look for: the row itself, and copies of it stored at two other precisions.
COPIES_SOUGHT = 3


def group_by_star(stars: StarRows) -> np.ndarray:
    """Return a group number for each row. Rows with the same id, position or measurements share a group.

    Cross-validation keeps each group in one fold. A group may hold several stars, which is safe for that
    purpose. To count stars, use `distinct_stars`.
    """
    rows, positions = np.arange(len(stars)), positions_in_whole_table(stars)
    links = [
        np.column_stack([rows, first_equal(plain_spelling(ids_of(stars)))]),
        close_pairs(positions, NEAR_ARCSEC),
    ]
    measurements = Measurements(stars)
    # Columns other than photometry may hold only a few distinct codes or counts. Linking rows that are equal
    # in those would merge most of the table.
    if stars.bands or stars.colours or measurements.identify_stars:
        links.append(np.column_stack([rows, first_equal(measurements.keys)]))
        unplaced = rows[~is_placed(positions)]
        copies = measurements.copies(stars.take(unplaced), COPIES_SOUGHT)
        links.append(np.column_stack([unplaced.repeat(COPIES_SOUGHT), copies.ravel()])[copies.ravel() >= 0])
    return _connected(len(stars), links)


def distinct_stars(stars: StarRows, signatures: np.ndarray | None = None) -> np.ndarray:
    """Return a star number for each row. Rows share one only if the evidence shows they are the same star.

    For a table that no longer has its measurements, pass the result of `signature` as `signatures`.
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
    # The id of a spectrum identifies a visit, so different ids do not imply different stars.
    if not stars.visits:
        close = close[_neighbours_are_one_star(close, radius, ids, trusted, positions, signatures)]
    return _connected(len(stars), [by_id, close])


def _linked_by_id(ids: pa.Array, positions: np.ndarray, signatures: np.ndarray) -> tuple[np.ndarray, bool]:
    """Return the pairs of rows that are the same star by their id, and whether the ids are trusted."""
    first = first_equal(ids)
    repeated = np.flatnonzero(np.bincount(first)[first] > 1)
    if not len(repeated):
        return np.zeros((0, 2), np.intp), True

    def same_id_pairs(order: np.ndarray) -> tuple[np.ndarray, Pairs]:
        """Sort the rows that share an id by `order`, and pair each with the next.

        Testing every pair would take quadratic time.
        """
        rows = repeated[np.lexsort([order[repeated], first[repeated]])]
        links = np.column_stack([rows[:-1], rows[1:]])[np.diff(first[rows]) == 0]
        chance = chance_of(np.subtract(*signatures[links.T]), signatures, first)
        return links, Pairs.between(positions[links[:, 0]], positions[links[:, 1]], chance)

    trusted = same_id_pairs(np.arange(len(ids)))[1].trust(ids)
    tried = map(same_id_pairs, (positions[:, 1], signatures))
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
    # `chance_of` takes nearby rows to be unrelated, but a star's repeats are often adjacent, so shuffle them.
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
