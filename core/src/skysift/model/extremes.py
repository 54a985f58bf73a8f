"""Finds the stars that go beyond every labelled star in some feature, or lack more than any did.

The domain's regions follow the main directions in which stars vary, and can miss a single feature.
"""

from dataclasses import dataclass

import numpy as np

from skysift.data.stars import Stars

# At most this share of the stars that are like the labelled ones is taken to be out of range, in any class.
FALSE_ALARMS = 0.005


@dataclass(frozen=True)
class Ranges:
    """Each feature's range among the labelled stars, with a margin."""

    lowest: np.ndarray
    highest: np.ndarray

    def exceeded(self, features: np.ndarray) -> np.ndarray:
        return np.any((features < self.lowest) | (features > self.highest), axis=1)


def learn_ranges(
    features: np.ndarray, scale: np.ndarray, classes: list[np.ndarray]
) -> tuple[Ranges, np.ndarray]:
    """The ranges, and which stars the range of all the others would leave out.

    With many features or few stars, an ordinary new star is often the most extreme in some feature. So the
    margin comes from how far each labelled star goes beyond all the others, in units of `scale`. `classes`
    holds the rows of each class.
    """
    overshoot, columns, ends = np.zeros(len(features)), np.arange(features.shape[1]), []
    for sign in (-1, 1):
        values = np.where(np.isnan(features), -np.inf, sign * features)
        row = values.argmax(axis=0)
        largest = values[row, columns]
        values[row, columns] = -np.inf
        second = values.max(axis=0)
        measured = np.isfinite(second)
        np.maximum.at(overshoot, row[measured], (largest[measured] - second[measured]) / scale[measured])
        # A feature that no labelled star has tells the model nothing, so any value is in range.
        ends.append(sign * np.where(np.isfinite(largest), largest, np.inf))
    margin = max(np.quantile(overshoot[rows], 1 - FALSE_ALARMS, method="higher") for rows in classes)
    # The small addition allows for rounding, as between single and double precision.
    margin += 1e-4
    return Ranges(ends[0] - margin * scale, ends[1] + margin * scale), overshoot > margin


@dataclass(frozen=True)
class Gaps:
    """Which bands some labelled star lacks, and the most that one star lacks."""

    bands_with_gaps: np.ndarray
    most_gaps: int

    @classmethod
    def learn(cls, stars: Stars) -> "Gaps":
        gaps = _gaps(stars)
        return cls(np.any(gaps, axis=0), int(gaps.sum(axis=1).max()))

    def exceeded(self, stars: Stars) -> np.ndarray:
        gaps = _gaps(stars)
        return gaps[:, ~self.bands_with_gaps].any(axis=1) | (gaps.sum(axis=1) > self.most_gaps)


def _gaps(stars: Stars) -> np.ndarray:
    names = (*stars.bands, *stars.colours)
    return np.array([np.isnan(stars.columns[name]) for name in names], bool).reshape(len(names), len(stars)).T
