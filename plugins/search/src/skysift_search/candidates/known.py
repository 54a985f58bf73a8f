"""Says which of a pool's stars are already known: labelled in training, or on one of the lists."""

from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from skysift import TRAINS_ONLY, Stars, TrainedModel
from skysift.tables import (
    Input,
    StarIndex,
    count_rows,
    match_by_shared_ids,
    match_list,
    name_of,
    row_of,
    signature,
)
from skysift_search.candidates.options import select_options
from skysift_search.labels.known_lists import KnownList

VERDICTS = ("rejected", "confirmed")


@dataclass(frozen=True)
class Known:
    known_as: np.ndarray
    """For each star, its training label or the list that names it; "" for a new star."""
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def recognise(
    model: TrainedModel, rows: Stars, signatures: np.ndarray | None, star: np.ndarray, trained: np.ndarray
) -> Known:
    """`star` numbers the pool's `rows` from 0, and `trained` picks those that the scan found labelled."""
    recipe, known = model.recipe, Known(np.full(star.max(initial=-1) + 1, "", object))
    # The recipe's positives are known, even those that were not among the labelled stars.
    for one in recipe.data.positives:
        if _is_gone(one):
            known.warnings.append(
                f"data.positives: {one.name} is gone. If it names pool stars, give it as known."
            )
            continue
        match = match_list(_observed(model, one), rows, star, name_of(one), refuse_ambiguous=False)
        known.known_as[star[match.rows]] = f"in {name_of(one)}"
    for one in select_options(recipe).known:
        listed = model.pool_source.read_list(one)
        # A list made from earlier candidates quotes the pool's row numbers as ids.
        match = match_list(listed, replace(rows, numbered=False), star, name_of(one))
        known.known_as[star[match.rows]] = f"in {name_of(one)}"
        known.notes.append(f"{name_of(one)}: {match.count()}.")
        if match.found.sum() < max(len(listed) / 2, 1):
            known.warnings.append(
                f"{known.notes[-1]} If more of them are in the pool, check the list's ids and positions."
            )
    labelled = match_by_shared_ids(model.out_of_fold.stars, rows, signatures, star, "pool")
    if model.has_background:
        labelled[model.out_of_fold.is_background[labelled]] = -1
    if len(trained):
        own = None if signatures is None else signatures[trained]
        labelled[trained] = _training_rows(model.out_of_fold.stars, rows.take(trained), own)
        if signatures is None and _only_counted(rows) and _only_counted(model.out_of_fold.stars):
            known.warnings.append(
                f"{len(trained):,} rows are known only by a number that both tables may use to count their "
                "rows. Run `skysift predict` again, which compares their measurements too."
            )
    recognised = np.union1d(trained, np.flatnonzero(labelled >= 0))
    known.known_as[star[recognised]] = _labels(model, labelled[recognised])
    _mark_verdicts(model, rows, star, known)
    return known


def _is_gone(file: Input) -> bool:
    return isinstance(file, Path) and not (file.exists() or "*" in file.name)


def _mark_verdicts(model: TrainedModel, rows: Stars, star: np.ndarray, known: Known) -> None:
    """The verdict files as they are now, so that a star observed since the training is not offered again."""
    # Verdicts that are to measure a list must leave it as it was. Those that trained are in the model.
    is_frozen = bool(select_options(model.recipe).follow_up)
    for file in model.recipe.data.verdicts:
        if not _is_gone(file):
            verdicts = KnownList.of_verdicts(file, model.pool_source)
            for verdict, name in enumerate(VERDICTS):
                observed = star[verdicts.find(verdict, rows, star)[0]]
                known.known_as[observed[known.known_as[observed] != ""] if is_frozen else observed] = name


def _only_counted(stars: Stars) -> bool:
    """Whether catalogue rows have a count as their ids, and no positions to check it by."""
    return not (stars.visits or stars.numbered or "ra" in stars.columns) and count_rows(stars.id)


def _observed(model: TrainedModel, positives: Input) -> Stars:
    """The objects of a list of positives that have a verdict, either way."""
    known = KnownList.of_positives(positives, model.pool_source)
    listed, training = known.objects.take(~np.isnan(known.verdicts)), model.out_of_fold
    # The scan has recognised the labelled positives, on better evidence than an id that the pool may reuse.
    labelled = row_of(listed.id, training.stars.id.filter(training.y == 1)) >= 0
    return replace(listed, id=pc.if_else(labelled & (not training.stars.numbered), None, listed.id))


def _training_rows(training: Stars, rows: Stars, signatures: np.ndarray | None) -> np.ndarray:
    """The training row that the scan recognised each of these as, or -1 if that can no longer be told."""
    found, labelled = StarIndex(training).find(rows), signature(training)
    if signatures is None or labelled is None:
        return found
    # Without a position, the id alone may point to a namesake of the star that the scan recognised.
    copy = row_of(pa.array(signatures, from_pandas=True), pa.array(labelled, from_pandas=True))
    unconfirmed = np.isnan(rows.positions[:, 0]) & (labelled[found] != signatures)
    return np.where((copy >= 0) & ((found < 0) | unconfirmed), copy, found)


def _labels(model: TrainedModel, training_rows: np.ndarray) -> np.ndarray:
    if not model.task.classes:
        return np.full(len(training_rows), "labelled star")
    y = model.out_of_fold.y[training_rows]
    labels = np.char.add("labelled ", model.task.classes)[y]
    if model.recipe.data.verdicts:
        only_trains = model.out_of_fold.fold[training_rows] == TRAINS_ONLY
        labels = np.where(only_trains & (y == 0), VERDICTS[0], labels)
    return np.where(training_rows >= 0, labels, "labelled star")
