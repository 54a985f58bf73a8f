"""Finds the objects of a list in a table. An object matches one star at most, not its neighbours too."""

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
    """Find the objects of `listed` among the rows of `stars`.

    An object matches the star with its id if their positions are consistent, and otherwise the nearest star
    within 3 arcsec. In the result, `rows` is a mask over `stars` and `found` is a mask over `listed`.

    `star` is the result of `distinct_stars(stars)`, and `place` names the list in errors. If several stars
    share an object's id and no position can choose among them, `InputError` is raised. With
    `refuse_ambiguous=False`, that object matches none of them.
    """
    if not len(stars):
        return ListMatch(np.zeros(0, bool), np.zeros(len(listed), bool))
    ids, table_ids = ids_of(listed), ids_of(stars)
    positions, table_positions = positions_in_whole_table(listed), positions_in_whole_table(stars)
    same_id_row, shared = _rows_with_id(ids, table_ids, star)
    nearest, nearest_apart = SkyIndex(table_positions).nearest(positions, NEAR_ARCSEC)

    pairs = Pairs.between(
        positions, np.where(same_id_row[:, None] >= 0, table_positions[same_id_row], np.nan)
    )
    trusted = ~shared & (~pairs.placed | pairs.trust(ids))
    by_id = (same_id_row >= 0) & pairs.one_star_by_id(trusted, len(listed))

    no_coincidence = pairs.same_declination | (not may_be_serial(ids))
    conflict = pairs.far & no_coincidence & ~shared & (nearest < 0)
    refuse_wholesale_conflict(int(conflict.sum()), int(pairs.placed.sum()), place, "stars in the table")

    by_position = nearest >= 0
    if not stars.visits and by_id.sum() > (by_position & ~by_id).sum() and not shared.any():
        # The list uses the same ids as the table, so a close star with a different id is a neighbour.
        by_position &= ~(
            of_one_catalogue(ids, table_ids.take(nearest.clip(0))) & (nearest_apart > RENAMED_ARCSEC)
        )
    # Rows at exactly the same position cannot be told apart by it, so all of them match.
    first = first_at_position(table_positions)
    matched = np.isin(first, first[nearest[by_position & ~by_id]])
    matched[same_id_row[by_id]] = True
    can_be_placed = is_placed(positions) & is_placed(table_positions).any()
    if refuse_ambiguous and (ambiguous := shared & ~can_be_placed).any():
        raise InputError(
            f"{place}: the id {listed.id.filter(ambiguous)[0]} belongs to several different stars, "
            "perhaps because each file numbers its own rows. Give positions too, or ids that are unique."
        )
    return ListMatch(np.isin(star, star[matched]), by_id | by_position)


def may_be_listed(listed: StarRows, stars: StarRows) -> np.ndarray:
    """Return a mask of the rows that `match_list` could match. It cuts a chunk of a large table down."""
    ids, table_ids = ids_of(listed), ids_of(stars)
    near = SkyIndex(listed.positions).within_reach(stars.positions, NEAR_ARCSEC)
    if pa.types.is_integer(ids.type) and pa.types.is_integer(table_ids.type):
        return near | (row_of(table_ids, ids) >= 0)
    return near | (row_of(plain_spelling(table_ids), plain_spelling(ids)) >= 0)


def _rows_with_id(ids: pa.Array, table_ids: pa.Array, star: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each id, return the table's first row that has it (or -1), and whether several stars have it."""
    same_id_row, shared = _rows_with(ids, table_ids, star)
    # Normalised spellings are tried only if the exact one fails, because `b Cen` and `B Cen` are two stars.
    unmatched = np.flatnonzero(same_id_row < 0)
    if len(unmatched) and ids.null_count < len(ids):
        same_id_row[unmatched], shared[unmatched] = _rows_with(
            plain_spelling(ids.take(unmatched)), plain_spelling(table_ids), star
        )
    return same_id_row, shared


def _rows_with(keys: pa.Array, table_keys: pa.Array, star: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    rows, first = row_of(keys, table_keys), first_equal(table_keys)
    return rows, np.isin(rows, first[star != star[first]])
