"""The rule that decides whether two rows are the same star. The other modules find the pairs to test."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from skysift_tables.errors import InputError
from skysift_tables.identity.ids import count_rows, may_be_serial
from skysift_tables.sky import separation

NEAR_ARCSEC = 3.0
# Barnard's star, the fastest, moves this far in 58 years.
FAR_ARCSEC = 600.0
# Thresholds on `Pairs.chance`. For example, two rows are alike if at most 5% of unrelated pairs have
# measurements that agree as closely.
VERY_ALIKE, ALIKE, UNLIKE = 0.001, 0.05, 0.25
# The accepted probability that a table of unrelated stars has at least one pair whose measurements agree
# closely enough to be taken for the same star.
FALSE_PROOF = 0.01
# Fewer pairs than this may be mistakes in single rows, so they say nothing about a whole column.
FEWEST_FOR_A_COLUMN = 5


@dataclass(frozen=True)
class Pairs:
    """The evidence on pairs of rows, with one array element per pair.

    A value is NaN where the two rows cannot be compared. NaN neither confirms nor contradicts a match.
    """

    arcsec: np.ndarray
    dec_arcsec: np.ndarray
    chance: np.ndarray
    """The fraction of unrelated pairs whose measurements agree at least as closely as this pair's."""

    @classmethod
    def between(cls, first: np.ndarray, second: np.ndarray, chance: np.ndarray | float = np.nan) -> "Pairs":
        """Build the evidence from the RA and Dec of each pair's first and second row."""
        dec_arcsec = np.abs(first[:, 1] - second[:, 1]) * 3600
        return cls(separation(first, second), dec_arcsec, np.broadcast_to(chance, len(first)))

    def one_star_by_id(self, trusted: np.ndarray | bool, trials: int) -> np.ndarray:
        """For pairs that share an id, return which are the same star.

        An id that is not `trusted` must be confirmed by the position or the measurements.
        """
        return ~self.far & (trusted | (self.near & ~(self.chance > ALIKE)) | self.proven(trials))

    def one_star_by_position(self, radius: float, two_ids: np.ndarray) -> np.ndarray:
        """For pairs that are close on the sky, return which are the same star.

        Unrelated stars are rare within `radius`, and their number is proportional to the area searched. The
        test is stricter where `two_ids` is true, which means that one catalogue gave the rows different ids.
        """
        coincidence = (self.arcsec / radius) ** 2 * self.chance
        return ~(coincidence > np.where(two_ids, VERY_ALIKE, ALIKE))

    def proven(self, trials: int) -> np.ndarray:
        """Return which pairs agree too closely in their measurements to be chance, given `trials` pairs.

        If the positions disagree, the measurements must be equal.
        """
        return self.chance * trials <= np.where(self.arcsec > NEAR_ARCSEC, 0, FALSE_PROOF)

    def trust(self, ids: pa.Array) -> bool:
        """Whether the ids can be trusted to identify stars, judging by these pairs, which each share an id.

        A few contradictions are tolerated if the ids are names, but not if they may be serial numbers.
        """
        return self.support(ids) >= (0 if may_be_serial(ids) else -2 * FEWEST_FOR_A_COLUMN)

    def support(self, ids: pa.Array) -> int:
        """For pairs that share an id, return how many more of them confirm it than contradict it."""
        confirmed = self.near | (self.alike & ~self.far)
        # If the ids are row numbers, the same id at another position is much more likely to be another star
        # than a star that has moved.
        elsewhere = self.arcsec > (NEAR_ARCSEC if count_rows(ids) else FAR_ARCSEC)
        contradicted = ~confirmed & (elsewhere | self.unlike)
        # Exact copies are not counted, because they share an id whether or not the ids identify stars.
        return int((confirmed & (self.chance != 0)).sum() - contradicted.sum())

    @property
    def near(self) -> np.ndarray:
        return self.arcsec <= NEAR_ARCSEC

    @property
    def far(self) -> np.ndarray:
        return self.arcsec > FAR_ARCSEC

    @property
    def placed(self) -> np.ndarray:
        """Which pairs have a position for both rows."""
        return ~np.isnan(self.arcsec)

    @property
    def same_declination(self) -> np.ndarray:
        """Which pairs agree in Dec. They still do if one table gives its RA in hours by mistake."""
        return self.dec_arcsec <= NEAR_ARCSEC

    @property
    def alike(self) -> np.ndarray:
        return self.chance <= ALIKE

    @property
    def unlike(self) -> np.ndarray:
        return self.chance > UNLIKE


def refuse_wholesale_conflict(conflicts: int, matched: int, place: str, other: str) -> None:
    """Raise `InputError` if most of the stars that two tables share are in conflict.

    That means a whole column is wrong. `conflicts` of the `matched` rows disagree in position or
    measurements, and fewer than five are always accepted. `place` and `other` name the two tables in the
    message.
    """
    if conflicts >= FEWEST_FOR_A_COLUMN and conflicts > matched / 2:
        raise InputError(
            f"{place}: {conflicts:,} rows match {other} by id or photometry, but their positions do not "
            "match (or, without positions, their measurements). Check that RA and Dec are in degrees, not "
            "hours or radians, and that each column is the one you mean. If the ids only coincide, name "
            "another id column."
        )
