"""Recognises one table's stars in another. Each row is judged alone, so chunks and order change nothing."""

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
    """For each row that was looked up, what the index holds of it."""

    row: np.ndarray
    """The row of the index that may be the same star, or -1."""
    same: np.ndarray
    """Whether the evidence shows that it is."""
    other_id: np.ndarray
    """Whether it is a neighbour: close by, but with another id of the same catalogue."""
    conflict: np.ndarray
    """Whether it is the same star although its position, or without one its measurements, disagree."""

    def record(
        self,
        asked: np.ndarray,
        rows: np.ndarray,
        same: np.ndarray | bool,
        *,
        other_id: np.ndarray | bool = False,
        conflict: np.ndarray | bool = False,
    ) -> None:
        self.row[asked], self.same[asked] = rows, same
        self.other_id[asked], self.conflict[asked] = other_id, conflict


class StarIndex:
    """Stars to recognise elsewhere: by id, else by position, else by their measurements."""

    def __init__(self, stars: StarRows) -> None:
        self.stars, self.ids = stars, ids_of(stars)
        self.positions = positions_in_whole_table(stars)
        self.sky, self.measurements = SkyIndex(self.positions), Measurements(stars)
        self._placed = is_placed(self.positions)

    def find(self, others: StarRows) -> np.ndarray:
        """For each of `others`, the row here that is the same star, or -1."""
        matches = self.match(others)
        return np.where(matches.same, matches.row, -1)

    def match(self, others: StarRows) -> Matches:
        """As `find`, with the doubtful cases."""
        found = Matches(np.full(len(others), -1), *np.zeros((3, len(others)), bool))
        if len(self.stars):
            positions = positions_of(others)
            namesake = self._namesakes(ids_of(others), positions)
            self._match_by_id(found, others, positions, namesake)
            self._match_by_position(found, others, positions, namesake)
            self._match_by_measurements(found, others, positions)
        return found

    def _namesakes(self, ids: pa.Array, positions: np.ndarray) -> np.ndarray:
        """The row here with each id, or -1. An exact spelling comes first: `b Cen` is not `B Cen`."""
        if not (has_id(ids).any() and has_id(self.ids).any()):
            return np.full(len(ids), -1)
        namesake = row_of(ids, self.ids)
        if not (pa.types.is_integer(ids.type) and pa.types.is_integer(self.ids.type)):
            # Respelling is slow, so it is only for the rows that a position might fail to find.
            lost = np.flatnonzero((namesake < 0) & ~(is_placed(positions) & self._placed.all()))
            namesake[lost] = row_of(plain_spelling(ids.take(lost)), self._plain_ids)
        return namesake

    def _match_by_id(
        self, found: Matches, others: StarRows, positions: np.ndarray, namesake: np.ndarray
    ) -> None:
        asked = np.flatnonzero(namesake >= 0)
        if not len(asked):
            return
        rows, trials = namesake[asked], len(self.stars)
        chance = self.measurements.chance(rows, others, asked, FEWEST_TO_IDENTIFY)
        pairs = Pairs.between(positions[asked], self.positions[rows], chance)
        trusted = np.full(len(asked), not self._may_be_serial)
        if not self.measurements.comparable_with(others):
            # The id is all that the user has to match by, unless it is a count and there are positions.
            trusted |= ~(pairs.placed & self._count_rows)
        conflict = trusted & ~pairs.placed & pairs.unlike
        if pairs.far.any() and self.measurements.identify_stars:
            conflict |= pairs.far & pairs.proven(trials)
        same = pairs.one_star_by_id(trusted, trials) | conflict
        # Short catalogue numbers, such as Kepler's, are seldom shared by chance as a count's are.
        kept = same | (pairs.alike & ~pairs.far & (not self._count_rows))
        found.record(asked[kept], rows[kept], same[kept], conflict=conflict[kept])

    def _match_by_position(
        self, found: Matches, others: StarRows, positions: np.ndarray, namesake: np.ndarray
    ) -> None:
        if not (self._placed.any() and is_placed(positions).any()):
            return
        nearest = self.sky.nearest(positions, NEAR_ARCSEC)[0]
        asked = np.flatnonzero((nearest >= 0) & ~found.same)
        if not len(asked):
            return
        rows = nearest[asked]
        theirs, ours = ids_of(others).take(asked), self.ids.take(rows)
        respelled = spelled_alike(theirs, ours)
        # An id that names another star here shows that the two tables are not one catalogue.
        two_ids = of_one_catalogue(theirs, ours) & ~respelled & (namesake[asked] < 0)
        chance = self.measurements.chance(rows, others, asked)
        pairs = Pairs.between(positions[asked], self.positions[rows], chance)
        same = pairs.one_star_by_position(self._uncrowded_radius, two_ids)
        same |= respelled & (not self._may_be_serial)
        found.record(asked, rows, same, other_id=two_ids & ~same)

    def _match_by_measurements(self, found: Matches, others: StarRows, positions: np.ndarray) -> None:
        """Only where no id could have told the two apart, and their positions agree in Dec at least."""
        would_match_by_id = has_id(ids_of(others)) & (not self.ids.null_count and not self._count_rows)
        asked = np.flatnonzero(~found.same & ~would_match_by_id)
        rows = self.measurements.copies(others if len(asked) == len(others) else others.take(asked))[:, 0]
        asked, rows = asked[rows >= 0], rows[rows >= 0]
        if not len(asked):
            return
        pairs, same = Pairs.between(positions[asked], self.positions[rows]), self.measurements.identify_stars
        kept = ~pairs.placed | (pairs.same_declination & same)
        found.record(asked[kept], rows[kept], same, conflict=(pairs.placed & ~pairs.near)[kept])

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
