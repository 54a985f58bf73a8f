"""Summarises a row's measurements in one number, so that rows can be compared in a table of scores."""

import numpy as np

from skysift_tables.identity.measurements import measured_names, single_precision
from skysift_tables.identity.star_rows import StarRows

# `chance_of` samples about `SAMPLE` rows, and compares each with the next `MOST_ROWS_APART` rows.
MOST_ROWS_APART = 5
SAMPLE = 20_000


def signature(stars: StarRows) -> np.ndarray | None:
    """Return a weighted mean of each row's measurements, or None if the table has no measurements.

    It works as a fingerprint: it is equal for equal measurements, close for close ones, and seldom equal
    otherwise.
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
    """For each difference of two signatures, return the fraction of unrelated pairs that agree as closely.

    The unrelated pairs are nearby rows of a reference table. `signatures` and `star` give the signature and
    the star number of each of its rows. Nearby rows are used because two files that are sorted the same way
    have similar stars at each row number, but no more similar than nearby rows are.
    """
    starts = np.arange(0, len(star), len(star) // SAMPLE + 1)
    first = starts.repeat(MOST_ROWS_APART)
    second = (starts[:, None] + np.arange(1, MOST_ROWS_APART + 1)).ravel() % max(len(star), 1)
    unrelated = np.abs(signatures[first] - signatures[second])[star[first] != star[second]]
    unrelated, distance = np.sort(unrelated[~np.isnan(unrelated)]), np.abs(differences)
    # A pseudo-count of 0.5 is added, so that only an exact copy can get a probability of 0.
    as_close = np.where(distance == 0, (unrelated == 0).sum(), np.searchsorted(unrelated, distance) + 0.5)
    unknown = np.isnan(distance) | ((distance > 0) & (len(unrelated) == 0))
    return np.where(unknown, np.nan, as_close / (len(unrelated) + 1))
