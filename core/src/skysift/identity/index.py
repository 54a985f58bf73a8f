"""Recognises one table's stars in another. Each row is judged alone, so chunks and order change nothing."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from skysift.errors import InputError
from skysift.identity.ids import (
    count_rows,
    has_id,
    ids_of,
    may_be_serial,
    of_one_catalogue,
    plain_spelling,
    row_of,
    spelled_alike,
)
from skysift.identity.measurements import FEWEST_TO_IDENTIFY, Measurements
from skysift.identity.positions import (
    FARTHEST_MOVE_ARCSEC,
    NEAR_ARCSEC,
    is_placed,
    positions_in_whole_table,
    positions_of,
    same_declination,
)
from skysift.sky import SkyIndex, separation
from skysift.stars import Stars

# The share of unrelated pairs that may pass for one star, by what their ids say. A serial number meets
# its namesake in every table, so it needs the most support.
CHANCE_WITH_SERIAL_ID = 1e-4
CHANCE_WITH_TWO_IDS = 1e-3
CHANCE_WITHOUT_IDS = 0.05
# A few conflicts are slips in single rows.
FEWEST_WHOLESALE = 5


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


class StarIndex:
    """Stars to recognise elsewhere: by id, else by position, else by their measurements."""

    def __init__(self, stars: Stars) -> None:
        self.stars, self.ids = stars, ids_of(stars)
        self.positions = positions_in_whole_table(stars)
        self.sky, self.measurements = SkyIndex(self.positions), Measurements(stars)
        self._placed = is_placed(self.positions)

    def find(self, others: Stars) -> np.ndarray:
        """For each of `others`, the row here that is the same star, or -1."""
        matches = self.match(others)
        return np.where(matches.same, matches.row, -1)

    def match(self, others: Stars) -> Matches:
        """As `find`, with the doubtful cases."""
        ids, positions = ids_of(others), positions_of(others)
        found = Matches(np.full(len(others), -1), *np.zeros((3, len(others)), bool))
        if not len(self.stars):
            return found
        # The slower searches are for rows that a position might fail to find.
        unplaced = np.flatnonzero(~(is_placed(positions) & self._placed.all()))
        namesake = self._namesakes(ids, unplaced)
        self._match_by_id(found, others, positions, namesake)
        self._match_by_position(found, others, positions, namesake)
        self._match_by_measurements(found, others, positions, unplaced)
        self._match_with_wrong_ra(found, others, positions)
        return found

    def _namesakes(self, ids: pa.Array, unplaced: np.ndarray) -> np.ndarray:
        """The row here with each id, or -1. An exact spelling comes first: `b Cen` is not `B Cen`."""
        namesake = row_of(ids, self.ids)
        if not pa.types.is_integer(ids.type) and not pa.types.is_integer(self.ids.type):
            lost = unplaced[namesake[unplaced] < 0]
            namesake[lost] = row_of(plain_spelling(ids.take(lost)), self._plain_ids)
        return namesake

    def _match_by_id(
        self, found: Matches, others: Stars, positions: np.ndarray, namesake: np.ndarray
    ) -> None:
        asked = np.flatnonzero(namesake >= 0)
        if not len(asked):
            return
        rows = namesake[asked]
        apart = separation(positions[asked], self.positions[rows])
        near, far = apart <= NEAR_ARCSEC, apart > FARTHEST_MOVE_ARCSEC
        chance = np.full(len(asked), np.nan)
        chance[~near] = self.measurements.chance(rows[~near], others, asked[~near], FEWEST_TO_IDENTIFY)
        confirmed = chance <= CHANCE_WITH_SERIAL_ID
        if self._may_be_serial:
            copied = self.measurements.equal(rows, others, asked) & self.measurements.identify_stars
            # In a count, a namesake at another position is far likelier than a star that has moved.
            elsewhere = far | ((apart > NEAR_ARCSEC) & self._count_rows)
            # Where nothing else can be compared, the id is all that the user has to match by.
            unchecked = not self.measurements.comparable_with(others)
            same = np.where(elsewhere, copied, near | confirmed | unchecked)
        else:
            same = ~far | confirmed
        conflict = far | (np.isnan(apart) & (chance > CHANCE_WITHOUT_IDS))
        asked = asked[same]
        found.row[asked], found.same[asked], found.conflict[asked] = rows[same], True, conflict[same]

    def _match_by_position(
        self, found: Matches, others: Stars, positions: np.ndarray, namesake: np.ndarray
    ) -> None:
        if not (self._placed.any() and is_placed(positions).any()):
            return
        nearest, apart = self.sky.nearest(positions, NEAR_ARCSEC)
        asked = np.flatnonzero((nearest >= 0) & ~found.same)
        if not len(asked):
            return
        rows = nearest[asked]
        theirs, ours = ids_of(others).take(asked), self.ids.take(rows)
        respelled = spelled_alike(theirs, ours)
        # An id that names another star here shows that the two tables are not one catalogue.
        two_ids = of_one_catalogue(theirs, ours) & ~respelled & (namesake[asked] < 0)
        # The chance that a star within the radius is both this close and this alike.
        chance = (apart[asked] / NEAR_ARCSEC) ** 2 * self.measurements.chance(rows, others, asked)
        same = respelled | ~(chance > np.where(two_ids, CHANCE_WITH_TWO_IDS, CHANCE_WITHOUT_IDS))
        found.row[asked], found.same[asked], found.other_id[asked] = rows, same, two_ids & ~same

    def _match_by_measurements(
        self, found: Matches, others: Stars, positions: np.ndarray, unplaced: np.ndarray
    ) -> None:
        """Only where neither a position nor an id could have said that they are two stars."""
        asked = unplaced[(found.row[unplaced] < 0) & ~self._told_apart_by_id(others)[unplaced]]
        rows = self.measurements.copies(others.take(asked))[:, 0]
        copied = (rows >= 0) & ~(is_placed(positions[asked]) & self._placed[rows])
        if copied.any():
            found.row[asked[copied]] = rows[copied]
            found.same[asked[copied]] = self.measurements.identify_stars

    def _match_with_wrong_ra(self, found: Matches, others: Stars, positions: np.ndarray) -> None:
        """Without an id to show it, the same measurements and declination do."""
        asked = np.flatnonzero((found.row < 0) & is_placed(positions) & ~self._told_apart_by_id(others))
        if not (len(asked) and self._placed.any() and self.measurements.comparable_with(others)):
            return
        rows = row_of(Measurements(others).keys.take(asked), self.measurements.keys)
        asked, rows = asked[rows >= 0], rows[rows >= 0]
        if len(asked) and self.measurements.identify_stars:
            copied = same_declination(positions[asked], self.positions[rows])
            asked = asked[copied]
            found.row[asked], found.same[asked], found.conflict[asked] = rows[copied], True, True

    def _told_apart_by_id(self, others: Stars) -> np.ndarray:
        """Which rows have an id that would have matched, if their star were here."""
        return has_id(ids_of(others)) & (not self.ids.null_count and not self._count_rows)

    @cached_property
    def _plain_ids(self) -> pa.Array:
        return plain_spelling(self.ids)

    @cached_property
    def _count_rows(self) -> bool:
        return count_rows(self.ids)

    @cached_property
    def _may_be_serial(self) -> bool:
        return may_be_serial(self.ids)


def refuse_wholesale_conflict(conflicts: int, matched: int, place: str, other: str) -> None:
    """Stop if most of the stars that two tables share are in conflict: then a whole column is wrong."""
    if conflicts >= FEWEST_WHOLESALE and conflicts > matched / 2:
        raise InputError(
            f"{place}: {conflicts:,} rows match {other} by id or photometry, but their positions do not "
            "match (or, without positions, their measurements). Check that RA and Dec are in degrees, not "
            "hours or radians, and that each column is the one you mean. If the ids only coincide, name "
            "another id column."
        )
