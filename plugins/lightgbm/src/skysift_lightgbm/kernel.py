"""The compiled loop behind `Trees`. It checks no bounds: `Forest.read` has done so."""

from collections.abc import Callable
from contextlib import suppress

import numpy as np
from numba import njit

from skysift_lightgbm.forest import Forest

# The number of stars in a block, chosen so that their ranks, leaves and sums fit in the fastest CPU caches.
BLOCK = 1024
# LightGBM reads anything smaller as zero.
LEAST_NONZERO = float(np.float32(1e-35))


def _compiled(function: Callable[..., None]) -> Callable[..., None]:
    compiled = njit(function, nogil=True, error_model="numpy")
    # Where neither the installation nor the home folder can be written, each process compiles afresh.
    with suppress(RuntimeError):
        compiled.enable_caching()
    return compiled


def sum_leaves(columns: np.ndarray, forest: Forest, outputs: int) -> np.ndarray:
    """Sum the leaf values for each output, in LightGBM's order. Input and result have a column per star."""
    sums = np.zeros((outputs, columns.shape[1]))
    ranks = np.zeros((2 * len(forest.feature), BLOCK), forest.rank.dtype)
    _sum_leaves(columns, forest, sums, ranks, np.zeros(BLOCK, ranks.dtype), np.zeros(BLOCK))
    return sums


@_compiled
def _sum_leaves(
    columns: np.ndarray,
    forest: Forest,
    sums: np.ndarray,
    ranks: np.ndarray,
    leaf: np.ndarray,
    values: np.ndarray,
) -> None:
    # Plain loops in one function compile in a second. Array expressions and helper calls would take four.
    for start in range(0, columns.shape[1], BLOCK):
        stars = min(BLOCK, columns.shape[1] - start)
        for at in range(len(forest.feature)):
            column, low, high = columns[forest.feature[at]][start:], ranks[2 * at], ranks[2 * at + 1]
            first = forest.first_threshold[at]
            count = forest.first_threshold[at + 1] - first
            for star in range(stars):
                values[star] = 0.0 if abs(column[star]) <= LEAST_NONZERO else column[star]
                low[star] = 0
            # Run a binary search for all the stars together, finding one bit of each rank per pass.
            step = (count + 1) // 2
            while step:
                middle = forest.threshold[first + step - 1 :: 2 * step]
                for star in range(stars):
                    low[star] = 2 * low[star] + (middle[low[star]] < values[star])
                step //= 2
            for star in range(stars):
                high[star] = count if np.isnan(values[star]) else low[star]

        for tree in range(len(forest.first_split) - 1):
            for star in range(stars):
                leaf[star] = 0
            for split in range(forest.first_split[tree], forest.first_split[tree + 1]):
                row, above = ranks[forest.ranks_row[split]], forest.rank[split]
                old, new = forest.old_leaf[split], forest.new_leaf[split]
                for star in range(stars):
                    # Move the star from leaf `old` to leaf `new` if it is above the threshold, without a
                    # branch.
                    leaf[star] += (new - old) * ((leaf[star] == old) & (row[star] > above))
            value = forest.value[forest.first_split[tree] + tree :]
            total = sums[tree % len(sums)][start:]
            for star in range(stars):
                total[star] += value[leaf[star]]
