"""Deals the stars into folds, stratified by class or by target value. Rows of one star stay together."""

import numpy as np

from skysift.data.task import Task
from skysift.errors import InputError
from skysift.labelled.preparation import Labelled
from skysift.recipe.resolved import Recipe
from skysift.recipe.schema import Evaluate

HELD_OUT = -1
"""The fold of rows that no fold model trained on."""
TRAINS_ONLY = -2
"""The fold of rows that every model trained on, so that their scores test nothing."""


def deal_folds(star: np.ndarray, y: np.ndarray, task: Task, folds: int, seed: int) -> np.ndarray:
    """Each row's fold. Rows of one star share it."""
    return _stratified_rank(star, y, task, seed) % folds


def set_aside(star: np.ndarray, y: np.ndarray, task: Task, share: float, seed: int) -> np.ndarray:
    """A mask of about `share` of the stars in each class."""
    rank = _stratified_rank(star, y, task, seed)
    return np.floor((rank + 1) * share + 0.5) > np.floor(rank * share + 0.5)


def _stratified_rank(star: np.ndarray, y: np.ndarray, task: Task, seed: int) -> np.ndarray:
    """Order stars by class, then by row count, breaking ties at random. Return that rank for every row.

    A star with rows of several classes counts in the rarest. For regression, the classes are deciles.
    """
    _, star, size = np.unique(star, return_inverse=True, return_counts=True)
    if task.classes:
        rarity = np.argsort(np.argsort(np.bincount(y), kind="stable"))[y]
    else:
        rarity = np.searchsorted(np.quantile(y, np.linspace(0.1, 0.9, 9)), y)
    stratum = np.full(len(size), rarity.max())
    np.minimum.at(stratum, star, rarity)
    order = np.lexsort([np.random.default_rng(seed).random(len(size)), -size, stratum])
    return np.argsort(order)[star]


def assign_folds(labelled: Labelled, options: Evaluate, seed: int, untested: np.ndarray) -> np.ndarray:
    """Each labelled row's fold. A row that is never scored goes with its star's scored rows."""
    dealt = labelled.scored & ~untested
    task, star, y = labelled.task, labelled.star[dealt], labelled.y[dealt]
    held = set_aside(star, y, task, options.holdout, seed)
    if options.holdout:
        _require_stars(labelled, star[held], y[held], 1, "needed in the hold-out. Raise evaluate.holdout")
        _require_stars(labelled, star[~held], y[~held], options.folds, "folds. Lower evaluate.holdout")
    by_star = np.full(labelled.star.max() + 1, TRAINS_ONLY)
    by_star[star[held]] = HELD_OUT
    by_star[star[~held]] = deal_folds(star[~held], y[~held], task, options.folds, seed)
    return np.where(untested, TRAINS_ONLY, by_star[labelled.star])


def untested_rows(labelled: Labelled, recipe: Recipe, test: bool) -> np.ndarray:
    """The rows that only train: verdicts, and the positives if they are too few to deal into folds."""
    model, folds = recipe.model.component, recipe.evaluate.folds
    fair, positive = labelled.scored & ~labelled.observed, labelled.y == 1
    if labelled.task.kind == "binary" and (model.for_few_examples or recipe.data.has_background):
        too_few = not test or len(np.unique(labelled.star[fair & positive])) < folds
        if too_few and (positive.any() or not model.needs_positives) and (fair & ~positive).sum() >= folds:
            return labelled.observed | positive
    cure = "folds. Add stars or lower evaluate.folds"
    _require_stars(labelled, labelled.star[fair], labelled.y[fair], folds, cure)
    return labelled.observed


def _require_stars(labelled: Labelled, star: np.ndarray, y: np.ndarray, fewest: int, cure: str) -> None:
    counts = {name: len(np.unique(star[y == at])) for at, name in enumerate(labelled.task.classes)}
    present = [name for name, count in counts.items() if count]
    # What was read and flagged usually shows where the stars went.
    flags = [f"{rows:,} flagged {name}" for name, rows in labelled.provenance.flags.items()]
    read = f"Read: {'; '.join([*labelled.provenance.notes[:10], *flags])}."
    if len(present) == 1 and fewest > 1:
        raise InputError(
            f"data: one class only: every usable star is {present[0]}. Add the other class. {read}"
        )
    for name, count in (counts or {"labelled": len(np.unique(star))}).items():
        if count < fewest:
            raise InputError(f"data: {count} distinct {name} stars, fewer than the {fewest} {cure}. {read}")
