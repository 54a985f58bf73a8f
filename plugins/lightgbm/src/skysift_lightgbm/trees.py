"""Scores a model in LightGBM's text format, with bit-identical margins and many times faster.

LightGBM walks one star down one tree, and the CPU mispredicts half of the branches. Here each tree's splits
are applied to a block of stars in the order they were made: split k moves the stars of one leaf that lie
above a threshold to leaf k + 1. That needs no branches. Each feature is first reduced to its rank among the
thresholds, a small integer, so one SIMD instruction handles 32 stars.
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
        # Always pass the same memory layout, so that numba compiles the kernel only once.
        sums = sum_leaves(np.require(x.T, float, ["C", "W"]), self.forest, self.outputs)
        return sums[0] if self.outputs == 1 else sums.T

    decision_function = predict
