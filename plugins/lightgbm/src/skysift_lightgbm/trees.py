"""Scores LightGBM's text format with LightGBM's own margins, to the last bit, and many times sooner.

LightGBM walks one star down one tree, and the processor guesses wrongly at half of the turns. Here a
block of stars replays each tree's growth: split k moves the stars in one leaf that lie above a threshold
to leaf k + 1. That needs no branch, and with each feature reduced to its rank among the thresholds it
handles 32 stars an instruction.
"""

import numpy as np

from skysift_lightgbm.forest import Forest, read_numbers
from skysift_lightgbm.kernel import sum_leaves


class Trees:
    def __init__(self, text: str) -> None:
        header, _, trees = text.partition("\nTree=")
        self.features = read_numbers("max_feature_idx", header, int).item() + 1
        self.outputs = read_numbers("num_tree_per_iteration", header, int).item()
        self.forest = Forest.read(trees, self.features)
        if self.outputs < 1:
            raise ValueError("the trees have no output")

    def predict(self, x: np.ndarray) -> np.ndarray:
        """The margin or value, or a column of margins for each of several classes."""
        if x.ndim != 2 or x.shape[1] != self.features:
            raise ValueError(f"the trees take {self.features} features, not an array of shape {x.shape}")
        # One memory layout, so that one compiled form serves every caller.
        sums = sum_leaves(np.require(x.T, float, ["C", "W"]), self.forest, self.outputs)
        return sums[0] if self.outputs == 1 else sums.T

    decision_function = predict
