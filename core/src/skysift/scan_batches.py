"""Scores a chunk a batch at a time, so that its features fit in memory however many there are."""

import numpy as np
import pyarrow as pa

from skysift.preparation import apply_fixed, split_steps
from skysift.stars import Stars
from skysift.trained import TrainedModel

BATCH_ROWS = 2**15
# Rows times features: 64 MB as floats, of which every member may make its own copy.
BATCH_CELLS = 2**23
# A chunk up to this size is one batch. A file of spectra is, and its steps are too slow to try out first.
FEW_ROWS = 256
TRIAL_ROWS = 32


def score_in_batches(model: TrainedModel, stars: Stars) -> pa.Table:
    if len(stars) <= FEW_ROWS:
        return model.score(stars)
    size = max(1, min(BATCH_ROWS, BATCH_CELLS // _feature_count(model, stars)))
    batches = np.split(np.arange(len(stars)), range(size, len(stars), size))
    tables = [model.score(stars.take(rows) if len(batches) > 1 else stars) for rows in batches]
    return pa.concat_tables(tables).combine_chunks()


def _feature_count(model: TrainedModel, stars: Stars) -> int:
    """The larger of the counts before and after the steps that learn, as one such as PCA leaves few."""
    fixed, learning = split_steps(model.recipe)
    count = len(model.members[0].state["features"])
    if learning:
        usable = np.flatnonzero(stars.usable)
        trial = stars.take(usable[:: len(usable) // TRIAL_ROWS + 1])
        count = max(count, len(apply_fixed(fixed, trial)[0].feature_names))
    return count
