"""Applies the feature steps that learn nothing, to the labelled stars or to a chunk of a pool."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from skysift.contracts.steps import FeatureStep
from skysift.data.stars import Stars


def apply_fixed(steps: Sequence[FeatureStep], stars: Stars) -> tuple[Stars, Stars]:
    """The rows that survive the steps; and all the rows, with every flag that was raised on the way."""
    all_rows, rows = replace(stars, payloads={}), np.flatnonzero(stars.usable)
    stars = stars.take(stars.usable)
    for step in [*steps, None]:
        if not len(stars):
            break
        stars = step.apply(stars, {}) if step else _flag_featureless(stars)
        all_rows = copy_flags(stars, all_rows, rows)
        rows, stars = rows[stars.usable], stars.take(stars.usable)
    return stars, all_rows


def copy_flags(part: Stars, whole: Stars, rows: np.ndarray) -> Stars:
    """`whole` with the flags of `part` added. `rows` says which of its rows `part` holds."""
    for name, flagged in part.flags.items():
        raised = np.zeros(len(whole), bool)
        raised[rows[flagged]] = True
        whole = whole.flag(name, raised, fatal=name in part.fatal)
    return whole


def _flag_featureless(stars: Stars) -> Stars:
    if stars.features is None:
        return stars
    return stars.flag("no_features", np.isnan(stars.features).all(axis=1), fatal=True)
