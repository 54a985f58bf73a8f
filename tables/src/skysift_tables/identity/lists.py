"""Finds the objects of a known list in a table. Each object is one star, and never its neighbour too."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from skysift_tables.errors import InputError
from skysift_tables.identity.ids import (
    first_equal,
    ids_of,
    may_be_serial,
    of_one_catalogue,
    plain_spelling,
    row_of,
)
from skysift_tables.identity.positions import first_at_position, is_placed, positions_in_whole_table
from skysift_tables.identity.rule import NEAR_ARCSEC, Pairs, refuse_wholesale_conflict
from skysift_tables.identity.star_rows import StarRows
from skysift_tables.sky import SkyIndex

# A star whose id changed between two releases of a catalogue is this close to its old position.
RENAMED_ARCSEC = 1.0


@dataclass(frozen=True)
class ListMatch:
    """What `match_list` found."""

    rows: np.ndarray
    """Which rows of the table are listed stars."""
    found: np.ndarray
    """Which objects of the list are in the table."""

    def count(self) -> str:
        return f"{self.found.sum():,} of {len(self.found):,} objects matched"


def match_list(
    listed: StarRows, stars: StarRows, star: np.ndarray, place: str, *, refuse_ambiguous: bool = True
) -> ListMatch:
    """Each object's star: the one with its id if their positions allow, else the nearest within 3 arcsec.

    `star` numbers the rows of `stars`, as `distinct_stars` does. `place` names the list in an error.
    An object with only an id, which several stars share, is refused; or else it matches none of them.
    """
    if not len(stars):
        return ListMatch(np.zeros(0, bool), np.zeros(len(listed), bool))
    ids, table_ids = ids_of(listed), ids_of(stars)
    positions, table_positions = positions_in_whole_table(listed), positions_in_whole_table(stars)
    namesake, shared = _namesakes(ids, table_ids, star)
    nearest, nearest_apart = SkyIndex(table_positions).nearest(positions, NEAR_ARCSEC)

    pairs = Pairs.between(positions, np.where(namesake[:, None] >= 0, table_positions[namesake], np.nan))
    trusted = ~shared & (~pairs.placed | pairs.trust(ids))
    by_id = (namesake >= 0) & pairs.one_star_by_id(trusted, len(listed))

    no_coincidence = pairs.same_declination | (not may_be_serial(ids))
    conflict = pairs.far & no_coincidence & ~shared & (nearest < 0)
    refuse_wholesale_conflict(int(conflict.sum()), int(pairs.placed.sum()), place, "stars in the table")

    by_position = nearest >= 0
    if not stars.visits and by_id.sum() > (by_position & ~by_id).sum() and not shared.any():
        # The list has the table's own ids, so a close star with another id is a neighbour.
        by_position &= ~(
            of_one_catalogue(ids, table_ids.take(nearest.clip(0))) & (nearest_apart > RENAMED_ARCSEC)
        )
    # A position cannot choose among rows that have exactly the same one.
    first = first_at_position(table_positions)
    matched = np.isin(first, first[nearest[by_position & ~by_id]])
    matched[namesake[by_id]] = True
    can_be_placed = is_placed(positions) & is_placed(table_positions).any()
    if refuse_ambiguous and (ambiguous := shared & ~can_be_placed).any():
        raise InputError(
            f"{place}: the id {listed.id.filter(ambiguous)[0]} belongs to several different stars, "
            "as when each file counts its own rows. Give positions too, or ids that are unique."
        )
    return ListMatch(np.isin(star, star[matched]), by_id | by_position)


def _namesakes(ids: pa.Array, table_ids: pa.Array, star: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The table's first row with each id, or -1, and whether several stars have that id."""
    namesake, shared = _rows_with(ids, table_ids, star)
    # The exact spelling comes first, since `b Cen` and `B Cen` are two stars.
    lost = np.flatnonzero(namesake < 0)
    if len(lost) and ids.null_count < len(ids):
        namesake[lost], shared[lost] = _rows_with(
            plain_spelling(ids.take(lost)), plain_spelling(table_ids), star
        )
    return namesake, shared


def _rows_with(keys: pa.Array, table_keys: pa.Array, star: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    rows, first = row_of(keys, table_keys), first_equal(table_keys)
    return rows, np.isin(rows, first[star != star[first]])
