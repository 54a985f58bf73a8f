"""LightGBM's text format as flat arrays, with every threshold replaced by its rank."""

import re
from typing import NamedTuple

import numpy as np

# The bits of LightGBM's decision_type that are supported. Our options never set the others.
NAN_GOES_LEFT, NAN_IS_MISSING = 2, 8


class Forest(NamedTuple):
    feature: np.ndarray
    """The features that some split uses."""
    threshold: np.ndarray
    """The sorted thresholds of each used feature, padded with infinity to a length of 2**n - 1."""
    first_threshold: np.ndarray
    first_split: np.ndarray
    """Where each tree begins in the next four arrays."""
    ranks_row: np.ndarray
    """Each split's row in the kernel's `ranks` array.

    It is twice the feature's index in `feature`, plus 1 if a missing value counts as above the threshold.
    """
    rank: np.ndarray
    old_leaf: np.ndarray
    new_leaf: np.ndarray
    value: np.ndarray
    """The value of each leaf. A tree has one more leaf than it has splits."""

    @classmethod
    def read(cls, trees: str, features: int) -> "Forest":
        splits = read_numbers("num_leaves", trees, int) - 1
        feature, kind, left = (
            read_numbers(key, trees, int) for key in ("split_feature", "decision_type", "left_child")
        )
        threshold, value = read_numbers("threshold", trees, float), read_numbers("leaf_value", trees, float)
        sizes = {splits.sum(), len(feature), len(kind), len(left), len(threshold), len(value) - len(splits)}
        if len(sizes) > 1 or (splits < 0).any() or not ((feature >= 0) & (feature < features)).all():
            raise ValueError("the trees' arrays do not agree")
        if (kind & ~(NAN_GOES_LEFT | NAN_IS_MISSING)).any():
            raise ValueError("the trees split on categories, or take zero as missing")

        used, place = np.unique(feature, return_inverse=True)
        rank, padded = np.zeros(len(feature), int), []
        for at in range(len(used)):
            distinct, rank[place == at] = np.unique(threshold[place == at], return_inverse=True)
            padding = 2 ** len(distinct).bit_length() - 1 - len(distinct)
            padded.append(np.append(distinct, np.full(padding, np.inf)))
        # If a feature had no missing values in training, LightGBM treats a missing value as zero.
        nan_is_above = np.where(kind & NAN_IS_MISSING, kind & NAN_GOES_LEFT == 0, threshold < 0)
        first_split = np.cumsum([0, *splits])
        first = np.repeat(first_split[:-1], splits)
        small = np.min_scalar_type(max([1, *splits, *map(len, padded)]))
        return cls(
            feature=used,
            threshold=np.concatenate([[], *padded]),
            first_threshold=np.cumsum([0, *map(len, padded)]),
            first_split=first_split,
            ranks_row=2 * place + nan_is_above,
            rank=rank.astype(small),
            old_leaf=_leftmost_leaves(left, first).astype(small),
            new_leaf=(np.arange(len(left)) - first + 1).astype(small),
            value=value,
        )


def read_numbers(key: str, text: str, type: type) -> np.ndarray:
    """Concatenate the numbers from every line of the form `key=...`."""
    return np.array(" ".join(re.findall(rf"\n{key}=(.*)", text)).split(), type)


def _leftmost_leaves(left: np.ndarray, first: np.ndarray) -> np.ndarray:
    """Find the leaf that each split divided, which is the leftmost leaf below it.

    When LightGBM splits a leaf, the left child keeps the leaf's number. Its text format writes leaf n as ~n.
    """
    inner = np.flatnonzero(left >= 0)
    if not ((inner < (child := first[inner] + left[inner])) & (child < len(left))).all():
        raise ValueError("a split's child is not a later split")
    leaf = left.copy()
    while len(inner := np.flatnonzero(leaf >= 0)):
        leaf[inner] = leaf[first[inner] + leaf[inner]]
    return ~leaf
