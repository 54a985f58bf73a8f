"""Subsamples that keep the rare classes."""

import numpy as np

from skysift import Labelled


def by_class(labelled: Labelled, most: int, seed: int) -> np.ndarray:
    """The places of up to `most` real rows, in order: each class gives the same number, or all it has."""
    rows = np.random.default_rng(seed).permutation(np.flatnonzero(labelled.scored))
    turn = np.arange(len(rows))
    for at in range(len(labelled.task.classes)):
        members = labelled.y[rows] == at
        turn[members] = np.arange(members.sum())
    return np.sort(rows[np.argsort(turn, kind="stable")[:most]])
