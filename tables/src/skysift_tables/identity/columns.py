"""Decides whether the pool and the labelled stars use the same ids, by comparing the whole id columns."""

import numpy as np

from skysift_tables.identity.ids import first_equal, ids_of, row_of
from skysift_tables.identity.positions import positions_in_whole_table, positions_of
from skysift_tables.identity.rule import FEWEST_FOR_A_COLUMN, Pairs, refuse_wholesale_conflict
from skysift_tables.identity.signatures import chance_of, signature
from skysift_tables.identity.star_rows import StarRows


def match_by_shared_ids(
    labelled: StarRows, pool: StarRows, signatures: np.ndarray | None, star: np.ndarray, place: str
) -> np.ndarray:
    """For each pool row, return the labelled row that has the same id, or -1.

    All are -1 unless the pairs as a whole confirm that the two tables use the same ids. Two similar rows may
    share a short number by coincidence, but most pairs would not be similar then.

    `signatures` and `star` are the results of `signature` and `distinct_stars` for the pool. `place` names
    the pool in errors.
    """
    ids = ids_of(labelled)
    same_id_row, found = row_of(ids_of(pool), ids), np.full(len(pool), -1)
    pool_rows = np.flatnonzero(same_id_row >= 0)
    # An id that several pool stars have cannot say which of them was labelled.
    first = first_equal(pool.id.take(pool_rows))
    pool_rows = pool_rows[~np.isin(first, first[star[pool_rows] != star[pool_rows][first]])]
    if len(pool_rows) < FEWEST_FOR_A_COLUMN:
        return found
    rows, chance = same_id_row[pool_rows], np.full(len(pool_rows), np.nan)
    if signatures is not None and (own := signature(labelled)) is not None:
        chance = chance_of(signatures[pool_rows] - own[rows], own, first_equal(ids))
    pairs = Pairs.between(
        positions_of(pool.take(pool_rows)), positions_in_whole_table(labelled)[rows], chance
    )
    misplaced = pairs.far & (pairs.alike | (pairs.same_declination & ~pairs.unlike))
    refuse_wholesale_conflict(int(misplaced.sum()), len(pool_rows), place, "labelled stars")
    if pairs.support(ids) >= FEWEST_FOR_A_COLUMN:
        found[pool_rows] = np.where(pairs.one_star_by_id(trusted=True, trials=len(pool_rows)), rows, -1)
    return found
