"""Splits by star, stratified by class or by target value."""

import numpy as np

from skysift.learning import Task


def deal_folds(star: np.ndarray, y: np.ndarray, task: Task, folds: int, seed: int) -> np.ndarray:
    """Each row's fold. Rows of one star share it."""
    return _dealing_order(star, y, task, seed) % folds


def set_aside(star: np.ndarray, y: np.ndarray, task: Task, share: float, seed: int) -> np.ndarray:
    """A mask of about `share` of the stars in each class."""
    place = _dealing_order(star, y, task, seed)
    return np.floor((place + 1) * share + 0.5) > np.floor(place * share + 0.5)


def _dealing_order(star: np.ndarray, y: np.ndarray, task: Task, seed: int) -> np.ndarray:
    """Each row's star's place in a shuffled deck that is sorted by stratum, then by number of rows."""
    _, star, size = np.unique(star, return_inverse=True, return_counts=True)
    if task.classes:
        rarity = np.argsort(np.argsort(np.bincount(y), kind="stable"))[y]
    else:
        rarity = np.searchsorted(np.quantile(y, np.linspace(0.1, 0.9, 9)), y)
    stratum = np.full(len(size), rarity.max())
    np.minimum.at(stratum, star, rarity)
    order = np.lexsort([np.random.default_rng(seed).random(len(size)), -size, stratum])
    return np.argsort(order)[star]
