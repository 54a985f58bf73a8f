"""Finds one table's stars in another. Each row is matched on its own, so chunking and order do not matter."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from skysift_tables.identity.ids import (
    count_rows,
    has_id,
    ids_of,
    may_be_serial,
    of_one_catalogue,
    plain_spelling,
    row_of,
    spelled_alike,
)
from skysift_tables.identity.measurements import FEWEST_TO_IDENTIFY, Measurements
from skysift_tables.identity.positions import (
    is_placed,
    positions_in_whole_table,
    positions_of,
    uncrowded_radius,
)
from skysift_tables.identity.rule import NEAR_ARCSEC, Pairs
from skysift_tables.identity.star_rows import StarRows
from skysift_tables.sky import SkyIndex


@dataclass(frozen=True)
class Matches:
    """The result of `StarIndex.match`, with one array element for each row that was looked up."""

    row: np.ndarray
    """The row of the index that may be the same star, or -1."""
    same: np.ndarray
    """Whether the evidence shows that the two rows are the same star."""
    other_id: np.ndarray
    """Whether the row is a neighbour: it is close by, but has a different id from the same catalogue."""
    conflict: np.ndarray
    """Whether the same star disagrees in its position or, if it has none, in its measurements."""

    def record(
        self,
        queries: np.ndarray,
        rows: np.ndarray,
        same: np.ndarray | bool,
        *,
        other_id: np.ndarray | bool = False,
        conflict: np.ndarray | bool = False,
    ) -> None:
        self.row[queries], self.same[queries] = rows, same
        self.other_id[queries], self.conflict[queries] = other_id, conflict


class StarIndex:
    """An index of stars, for finding them in other tables by id, then by position, then by measurements."""

    def __init__(self, stars: StarRows) -> None:
        self.stars, self.ids = stars, ids_of(stars)
        self.positions = positions_in_whole_table(stars)
        self.sky, self.measurements = SkyIndex(self.positions), Measurements(stars)
        self._placed = is_placed(self.positions)

    def find(self, others: StarRows) -> np.ndarray:
        """For each row of `others`, return the indexed row that is the same star, or -1."""
        matches = self.match(others)
        return np.where(matches.same, matches.row, -1)

    def match(self, others: StarRows) -> Matches:
        """Like `find`, but also report uncertain matches, neighbours and conflicts."""
        found = Matches(np.full(len(others), -1), *np.zeros((3, len(others)), bool))
        if len(self.stars):
            positions = positions_of(others)
            same_id_row = self._rows_with_id(ids_of(others), positions)
            self._match_by_id(found, others, positions, same_id_row)
            self._match_by_position(found, others, positions, same_id_row)
            self._match_by_measurements(found, others, positions)
        return found

    def _rows_with_id(self, ids: pa.Array, positions: np.ndarray) -> np.ndarray:
        """Return the indexed row that has each id, or -1.

        The exact spelling is tried first, because `b Cen` and `B Cen` are two stars.
        """
        if not (has_id(ids).any() and has_id(self.ids).any()):
            return np.full(len(ids), -1)
        same_id_row = row_of(ids, self.ids)
        if not (pa.types.is_integer(ids.type) and pa.types.is_integer(self.ids.type)):
            # Normalising ids is slow, so it is done only for rows that a match by position might miss.
            unmatched = np.flatnonzero((same_id_row < 0) & ~(is_placed(positions) & self._placed.all()))
            same_id_row[unmatched] = row_of(plain_spelling(ids.take(unmatched)), self._plain_ids)
        return same_id_row

    def _match_by_id(
        self, found: Matches, others: StarRows, positions: np.ndarray, same_id_row: np.ndarray
    ) -> None:
        queries = np.flatnonzero(same_id_row >= 0)
        if not len(queries):
            return
        rows, trials = same_id_row[queries], len(self.stars)
        chance = self.measurements.chance(rows, others, queries, FEWEST_TO_IDENTIFY)
        pairs = Pairs.between(positions[queries], self.positions[rows], chance)
        trusted = np.full(len(queries), not self._may_be_serial)
        if not self.measurements.comparable_with(others):
            # No measurements can confirm the id, so trust it, unless it is a row number and positions are
            # available.
            trusted |= ~(pairs.placed & self._count_rows)
        conflict = trusted & ~pairs.placed & pairs.unlike
        if pairs.far.any() and self.measurements.identify_stars:
            conflict |= pairs.far & pairs.proven(trials)
        same = pairs.one_star_by_id(trusted, trials) | conflict
        # Short catalogue numbers, such as Kepler's, coincide less often than row numbers do. So a similar row
        # with the same number is kept as an uncertain match.
        kept = same | (pairs.alike & ~pairs.far & (not self._count_rows))
        found.record(queries[kept], rows[kept], same[kept], conflict=conflict[kept])

    def _match_by_position(
        self, found: Matches, others: StarRows, positions: np.ndarray, same_id_row: np.ndarray
    ) -> None:
        if not (self._placed.any() and is_placed(positions).any()):
            return
        nearest = self.sky.nearest(positions, NEAR_ARCSEC)[0]
        queries = np.flatnonzero((nearest >= 0) & ~found.same)
        if not len(queries):
            return
        rows = nearest[queries]
        theirs, ours = ids_of(others).take(queries), self.ids.take(rows)
        respelled = spelled_alike(theirs, ours)
        # If the id belongs to another indexed star, the two tables do not use the same catalogue's ids.
        two_ids = of_one_catalogue(theirs, ours) & ~respelled & (same_id_row[queries] < 0)
        chance = self.measurements.chance(rows, others, queries)
        pairs = Pairs.between(positions[queries], self.positions[rows], chance)
        same = pairs.one_star_by_position(self._uncrowded_radius, two_ids)
        same |= respelled & (not self._may_be_serial)
        found.record(queries, rows, same, other_id=two_ids & ~same)

    def _match_by_measurements(self, found: Matches, others: StarRows, positions: np.ndarray) -> None:
        """Match rows with equal measurements, where ids could not have told the stars apart.

        If both rows have positions, they must agree at least in Dec.
        """
        would_match_by_id = has_id(ids_of(others)) & (not self.ids.null_count and not self._count_rows)
        queries = np.flatnonzero(~found.same & ~would_match_by_id)
        rows = self.measurements.copies(others if len(queries) == len(others) else others.take(queries))[:, 0]
        queries, rows = queries[rows >= 0], rows[rows >= 0]
        if not len(queries):
            return
        pairs, same = (
            Pairs.between(positions[queries], self.positions[rows]),
            self.measurements.identify_stars,
        )
        kept = ~pairs.placed | (pairs.same_declination & same)
        found.record(queries[kept], rows[kept], same, conflict=(pairs.placed & ~pairs.near)[kept])

    @cached_property
    def _plain_ids(self) -> pa.Array:
        return plain_spelling(self.ids)

    @cached_property
    def _count_rows(self) -> bool:
        return count_rows(self.ids)

    @cached_property
    def _may_be_serial(self) -> bool:
        return may_be_serial(self.ids)

    @cached_property
    def _uncrowded_radius(self) -> float:
        return uncrowded_radius(self.positions)
