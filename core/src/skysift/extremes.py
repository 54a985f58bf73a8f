"""Finds the stars that go beyond every labelled star in some feature, or lack more than any did.

The domain's regions follow the main directions in which stars vary, and can miss a single feature.
"""

import numpy as np

from skysift.learning import State
from skysift.stars import Stars

# At most this share of the stars that are like the labelled ones is taken to be out of range, in any class.
FALSE_ALARMS = 0.005


def learn_ranges(
    features: np.ndarray, scale: np.ndarray, classes: list[np.ndarray]
) -> tuple[State, np.ndarray]:
    """Each feature's range with a margin, and which stars the range of all the others would leave out.

    With many features or few stars, an ordinary new star often sets some record. The margin comes from
    how far each labelled star goes beyond all the others, in units of `scale`. `classes` holds the
    rows of each class.
    """
    overshoot, columns, ends = np.zeros(len(features)), np.arange(features.shape[1]), []
    for sign in (-1, 1):
        values = np.where(np.isnan(features), -np.inf, sign * features)
        holder = values.argmax(axis=0)
        record = values[holder, columns]
        values[holder, columns] = -np.inf
        runner_up = values.max(axis=0)
        measured = np.isfinite(runner_up)
        np.maximum.at(overshoot, holder[measured], (record[measured] - runner_up[measured]) / scale[measured])
        # A feature that no labelled star has tells the model nothing, so any value is in range.
        ends.append(sign * np.where(np.isfinite(record), record, np.inf))
    margin = max(np.quantile(overshoot[rows], 1 - FALSE_ALARMS, method="higher") for rows in classes)
    # The small addition allows for rounding, as between single and double precision.
    margin += 1e-4
    return {"lowest": ends[0] - margin * scale, "highest": ends[1] + margin * scale}, overshoot > margin


def out_of_range(features: np.ndarray, state: State) -> np.ndarray:
    if "lowest" not in state:
        # The first model files hold no ranges.
        return np.zeros(len(features), bool)
    return ((features < state["lowest"]) | (features > state["highest"])).any(axis=1)


def learn_gaps(stars: Stars) -> State:
    """Which bands some labelled star lacks, and the most that one star lacks."""
    gaps = _gaps(stars)
    return {"bands_with_gaps": gaps.any(axis=0), "most_gaps": int(gaps.sum(axis=1).max())}


def has_unseen_gaps(stars: Stars, state: State) -> np.ndarray:
    gaps = _gaps(stars)
    return gaps[:, ~state["bands_with_gaps"]].any(axis=1) | (gaps.sum(axis=1) > state["most_gaps"])


def _gaps(stars: Stars) -> np.ndarray:
    names = (*stars.bands, *stars.colours)
    return np.array([np.isnan(stars.columns[name]) for name in names], bool).reshape(len(names), len(stars)).T
