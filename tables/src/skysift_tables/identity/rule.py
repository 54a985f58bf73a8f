"""The rule for whether two rows are one star. The other modules find the pairs to put to it."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from skysift_tables.errors import InputError
from skysift_tables.identity.ids import count_rows, may_be_serial
from skysift_tables.sky import separation

NEAR_ARCSEC = 3.0
# Barnard's star, the fastest, moves this far in 58 years.
FAR_ARCSEC = 600.0
# Each is a share of unrelated pairs. Two rows are alike, for example, if at most 5% of those agree as well.
VERY_ALIKE, ALIKE, UNLIKE = 0.001, 0.05, 0.25
# The chance that a table of unrelated stars has even one pair whose measurements pass for proof.
FALSE_PROOF = 0.01
# Fewer pairs than this may be slips in single rows, and show nothing about a whole column.
FEWEST_FOR_A_COLUMN = 5


@dataclass(frozen=True)
class Pairs:
    """The evidence on pairs of rows. NaN, where they cannot be compared, neither confirms nor contradicts."""

    arcsec: np.ndarray
    dec_arcsec: np.ndarray
    chance: np.ndarray
    """The share of unrelated pairs whose measurements agree as well."""

    @classmethod
    def between(cls, first: np.ndarray, second: np.ndarray, chance: np.ndarray | float = np.nan) -> "Pairs":
        """From the positions of the two rows of each pair."""
        dec_arcsec = np.abs(first[:, 1] - second[:, 1]) * 3600
        return cls(separation(first, second), dec_arcsec, np.broadcast_to(chance, len(first)))

    def one_star_by_id(self, trusted: np.ndarray | bool, trials: int) -> np.ndarray:
        """Of pairs with one id. An id that is not `trusted` needs the position or the measurements too."""
        return ~self.far & (trusted | (self.near & ~(self.chance > ALIKE)) | self.proven(trials))

    def one_star_by_position(self, radius: float, two_ids: np.ndarray) -> np.ndarray:
        """Of close pairs. They must be closer or more alike if one catalogue gave them `two_ids`.

        Unrelated stars are rare within `radius`, and their number falls with the area inside it.
        """
        coincidence = (self.arcsec / radius) ** 2 * self.chance
        return ~(coincidence > np.where(two_ids, VERY_ALIKE, ALIKE))

    def proven(self, trials: int) -> np.ndarray:
        """Whether the measurements agree better than those of any of `trials` unrelated pairs would.

        If the positions disagree, only equal measurements do.
        """
        return self.chance * trials <= np.where(self.arcsec > NEAR_ARCSEC, 0, FALSE_PROOF)

    def trust(self, ids: pa.Array) -> bool:
        """Whether these pairs, which each share an id, leave the ids trusted. Names survive a few slips."""
        return self.support(ids) >= (0 if may_be_serial(ids) else -2 * FEWEST_FOR_A_COLUMN)

    def support(self, ids: pa.Array) -> int:
        """Of pairs that each share an id, how many more confirm it than contradict it."""
        confirmed = self.near | (self.alike & ~self.far)
        # In a count, a namesake at another position is far likelier than a star that has moved.
        elsewhere = self.arcsec > (NEAR_ARCSEC if count_rows(ids) else FAR_ARCSEC)
        contradicted = ~confirmed & (elsewhere | self.unlike)
        # An exact copy has its original's id whatever the ids are, so it shows nothing.
        return int((confirmed & (self.chance != 0)).sum() - contradicted.sum())

    @property
    def near(self) -> np.ndarray:
        return self.arcsec <= NEAR_ARCSEC

    @property
    def far(self) -> np.ndarray:
        return self.arcsec > FAR_ARCSEC

    @property
    def placed(self) -> np.ndarray:
        return ~np.isnan(self.arcsec)

    @property
    def same_declination(self) -> np.ndarray:
        """The trace that remains when one table has its RA in hours."""
        return self.dec_arcsec <= NEAR_ARCSEC

    @property
    def alike(self) -> np.ndarray:
        return self.chance <= ALIKE

    @property
    def unlike(self) -> np.ndarray:
        return self.chance > UNLIKE


def refuse_wholesale_conflict(conflicts: int, matched: int, place: str, other: str) -> None:
    """Stop if most of the stars that two tables share are in conflict: then a whole column is wrong."""
    if conflicts >= FEWEST_FOR_A_COLUMN and conflicts > matched / 2:
        raise InputError(
            f"{place}: {conflicts:,} rows match {other} by id or photometry, but their positions do not "
            "match (or, without positions, their measurements). Check that RA and Dec are in degrees, not "
            "hours or radians, and that each column is the one you mean. If the ids only coincide, name "
            "another id column."
        )
