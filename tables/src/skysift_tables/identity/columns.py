"""Judges a pool's id column against the labelled stars' as a whole, which no single row can do."""

import numpy as np

from skysift_tables.identity.ids import first_equal, ids_of, row_of
from skysift_tables.identity.positions import positions_in_whole_table, positions_of
from skysift_tables.identity.rule import FEWEST_FOR_A_COLUMN, Pairs, refuse_wholesale_conflict
from skysift_tables.identity.signatures import chance_of, signature
from skysift_tables.identity.star_rows import StarRows


def match_by_shared_ids(
    labelled: StarRows, pool: StarRows, signatures: np.ndarray | None, star: np.ndarray, place: str
) -> np.ndarray:
    """For each pool row, the labelled row with its id, or -1. All are -1 unless the two tables share ids.

    One short number on two rather similar rows may be a coincidence, but not most of them. `star` numbers
    the pool's rows as `distinct_stars` does, and `place` names the pool in an error.
    """
    ids = ids_of(labelled)
    namesake, found = row_of(ids_of(pool), ids), np.full(len(pool), -1)
    asked = np.flatnonzero(namesake >= 0)
    # An id that several pool stars have cannot say which of them was labelled.
    first = first_equal(pool.id.take(asked))
    asked = asked[~np.isin(first, first[star[asked] != star[asked][first]])]
    if len(asked) < FEWEST_FOR_A_COLUMN:
        return found
    rows, chance = namesake[asked], np.full(len(asked), np.nan)
    if signatures is not None and (own := signature(labelled)) is not None:
        chance = chance_of(signatures[asked] - own[rows], own, first_equal(ids))
    pairs = Pairs.between(positions_of(pool.take(asked)), positions_in_whole_table(labelled)[rows], chance)
    misplaced = pairs.far & (pairs.alike | (pairs.same_declination & ~pairs.unlike))
    refuse_wholesale_conflict(int(misplaced.sum()), len(asked), place, "labelled stars")
    if pairs.support(ids) >= FEWEST_FOR_A_COLUMN:
        found[asked] = np.where(pairs.one_star_by_id(trusted=True, trials=len(asked)), rows, -1)
    return found
