"""Which rows of one table are one star."""

import numpy as np
import pyarrow as pa

from skysift.identity.ids import first_equal, ids_of, may_be_serial, of_one_catalogue, plain_spelling
from skysift.identity.measurements import Measurements, signature
from skysift.identity.positions import (
    FARTHEST_MOVE_ARCSEC,
    NEAR_ARCSEC,
    close_pairs,
    is_placed,
    positions_in_whole_table,
    uncrowded_radius,
)
from skysift.sky import separation
from skysift.stars import Stars

# The share of rows that a position may join to an unrelated star.
CHANCE_NEIGHBOURS = 0.001
# Two rows are alike if no more than this share of unrelated pairs are closer in their measurements.
ALIKE = 0.25
# Ids that are no serial numbers are believed until this many more pairs contradict them than confirm them.
BENEFIT_OF_DOUBT = 10
# The row itself, and its copies at two other precisions.
COPIES_SOUGHT = 3


def group_by_star(stars: Stars) -> np.ndarray:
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


def distinct_stars(stars: Stars, signatures: np.ndarray | None = None) -> np.ndarray:
    """A number for each row, shared only by rows that the evidence shows to be one star.

    `signatures` stands in for the measurements of a table that no longer has them.
    """
    table = _Table(stars, signature(stars) if signatures is None else signatures)
    return _connected(len(stars), [*table.linked_by_id(), table.linked_by_position()])


class _Table:
    """The evidence on pairs of a table's rows. A pair is a row of an array with two columns."""

    def __init__(self, stars: Stars, signatures: np.ndarray | None) -> None:
        self.ids, self.visits = ids_of(stars), stars.visits
        self.positions = positions_in_whole_table(stars)
        self.signatures = np.full(len(stars), np.nan) if signatures is None else signatures
        self.measurements = Measurements(Stars(pa.nulls(len(stars)), {"signature": self.signatures}))

    def linked_by_id(self) -> list[np.ndarray]:
        """Rows with one id are one star if their measurements are equal, or they are close and alike.

        If the table's repeated ids are mostly confirmed, it is enough that the positions allow it.
        """
        first = first_equal(self.ids)
        repeated = np.flatnonzero(np.bincount(first)[first] > 1)
        if not len(repeated):
            return []

        def neighbours_when_sorted(by: np.ndarray) -> np.ndarray:
            rows = repeated[np.lexsort([by[repeated], first[repeated]])]
            pairs = np.column_stack([rows[:-1], rows[1:]])
            return pairs[first[rows[:-1]] == first[rows[1:]]]

        believed = self._ids_name_stars(neighbours_when_sorted(np.arange(len(first))))
        links = []
        for pairs in map(neighbours_when_sorted, (self.positions[:, 1], self.signatures)):
            apart = self._arcsec(pairs)
            confirmed = self._equal(pairs) | ((apart <= NEAR_ARCSEC) & ~(self._chance(pairs) > ALIKE))
            links.append(pairs[(believed | confirmed) & ~(apart > FARTHEST_MOVE_ARCSEC)])
        return links

    def linked_by_position(self) -> np.ndarray:
        """Close rows are one star, unless their measurements differ or one catalogue gives them two ids.

        The ids of spectra name visits, so they separate nothing.
        """
        if not is_placed(self.positions).any():
            return np.zeros((0, 2), np.intp)
        pairs = close_pairs(self.positions, uncrowded_radius(self.positions, CHANCE_NEIGHBOURS))
        if self.visits:
            return pairs
        first, second = (self.ids.take(rows) for rows in pairs.T)
        two_ids = of_one_catalogue(first, second)
        return pairs[self._equal(pairs) | ~(two_ids | (self._chance(pairs) > ALIKE))]

    def _ids_name_stars(self, pairs: np.ndarray) -> bool:
        """Whether the pairs that share an id are mostly one star. Files that each count their rows fail."""
        # An exact copy has its original's id whatever the ids are, so it shows nothing.
        pairs = pairs[~self._equal(pairs)]
        apart, chance = self._arcsec(pairs), self._chance(pairs)
        confirmed = (apart <= NEAR_ARCSEC) | ((chance <= ALIKE) & ~(apart > FARTHEST_MOVE_ARCSEC))
        contradicted = ~confirmed & ((apart > NEAR_ARCSEC) | (chance > ALIKE))
        doubt = 0 if may_be_serial(self.ids) else BENEFIT_OF_DOUBT
        return bool(contradicted.sum() <= confirmed.sum() + doubt)

    def _arcsec(self, pairs: np.ndarray) -> np.ndarray:
        return separation(*self.positions[pairs.T])

    def _equal(self, pairs: np.ndarray) -> np.ndarray:
        return np.equal(*self.signatures[pairs.T])

    def _chance(self, pairs: np.ndarray) -> np.ndarray:
        return self.measurements.chance(pairs[:, 0], self.measurements.stars, pairs[:, 1])


def _connected(rows: int, links: list[np.ndarray]) -> np.ndarray:
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    pairs = np.concatenate(links)
    graph = coo_array((np.ones(len(pairs), bool), tuple(pairs.T)), shape=(rows, rows))
    return connected_components(graph, directed=False)[1]
