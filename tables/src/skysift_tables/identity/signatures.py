"""One number that stands for a row's measurements, so that a table of scores can still compare its rows."""

import numpy as np

from skysift_tables.identity.measurements import measured_names, single_precision
from skysift_tables.identity.star_rows import StarRows

# Rows that are at most this many places apart are compared, starting from a sample of about this size.
MOST_ROWS_APART = 5
SAMPLE = 20_000


def signature(stars: StarRows) -> np.ndarray | None:
    """A weighted mean of each row's measurements, or None if there are none.

    It is equal for equal measurements, close for close ones, and seldom equal otherwise.
    """
    if not (names := measured_names(stars)):
        return None
    total, weights = np.zeros((2, len(stars)))
    for at, name in enumerate(names):
        # The weights are irrational, so that a change in one band does not cancel a change in another.
        values, weight = single_precision(stars.columns[name]), np.log(at + np.pi)
        measured = np.isfinite(values)
        total += np.where(measured, values, 0).astype(float) * weight
        weights += measured * weight
    return total / np.where(weights > 0, weights, np.nan)


def chance_of(differences: np.ndarray, signatures: np.ndarray, star: np.ndarray) -> np.ndarray:
    """For each difference of two signatures, the share of unrelated pairs that agree as well.

    The unrelated pairs are neighbouring rows of a table that has these `signatures`, and that numbers its
    stars by `star`. Two files that are sorted alike have similar stars under each row number, but no more
    similar than such neighbours.
    """
    starts = np.arange(0, len(star), len(star) // SAMPLE + 1)
    first = starts.repeat(MOST_ROWS_APART)
    second = (starts[:, None] + np.arange(1, MOST_ROWS_APART + 1)).ravel() % max(len(star), 1)
    unrelated = np.abs(signatures[first] - signatures[second])[star[first] != star[second]]
    unrelated, distance = np.sort(unrelated[~np.isnan(unrelated)]), np.abs(differences)
    # Half a pair is added, so that only an exact copy can have no chance at all.
    as_close = np.where(distance == 0, (unrelated == 0).sum(), np.searchsorted(unrelated, distance) + 0.5)
    unknown = np.isnan(distance) | ((distance > 0) & (len(unrelated) == 0))
    return np.where(unknown, np.nan, as_close / (len(unrelated) + 1))
