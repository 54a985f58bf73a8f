"""Says which of a pool's stars are already known: labelled in training, or on one of the lists."""

from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from skysift.identity import StarIndex, match_list, row_of, signature
from skysift.stars import Stars
from skysift.tables import Input, name_of
from skysift.trained import TrainedModel
from skysift.verdicts import read_positives


@dataclass(frozen=True)
class Known:
    known_as: np.ndarray
    """For each star, its training label or the list that names it; "" for a new star."""
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def recognise(
    model: TrainedModel, rows: Stars, signatures: np.ndarray | None, star: np.ndarray, trained: np.ndarray
) -> Known:
    """`star` numbers the pool's `rows` from 0, and `trained` picks those that are labelled stars."""
    recipe, known = model.recipe, Known(np.full(star.max(initial=-1) + 1, "", object))
    # The recipe's positives are known, even those that were not among the labelled stars.
    for one in recipe.data.positives:
        if isinstance(one, Path) and not (one.exists() or "*" in one.name):
            known.warnings.append(
                f"data.positives: {one.name} is gone. If it names pool stars, give it as known."
            )
            continue
        match = match_list(_observed(model, one), rows, star, name_of(one))
        known.known_as[star[match.rows]] = f"in {name_of(one)}"
    for one in recipe.select.known:
        listed = recipe.pool_source.component.read_list(one)
        # A list made from earlier candidates quotes the pool's row numbers as ids.
        match = match_list(listed, replace(rows, numbered=False), star, name_of(one))
        match.refuse_ambiguous(listed, name_of(one))
        known.known_as[star[match.rows]] = f"in {name_of(one)}"
        known.notes.append(f"{name_of(one)}: {match.count()}.")
        if match.found.sum() < max(len(listed) / 2, 1):
            known.warnings.append(
                f"{known.notes[-1]} If more of them are in the pool, check the list's ids and positions."
            )
    if len(trained):
        own = None if signatures is None else signatures[trained]
        known.known_as[star[trained]] = np.char.add("labelled ", _labels(model, rows.take(trained), own))
    return known


def _observed(model: TrainedModel, positives: Input) -> Stars:
    """The objects of a list of positives that have a verdict, either way."""
    listed, verdicts = read_positives(positives, model.recipe.pool_source.component)
    listed, training = listed.take(~np.isnan(verdicts)), model.training
    # The scan has recognised the labelled positives, on better evidence than an id that the pool may reuse.
    labelled = row_of(listed.id, training.stars.id.filter(training.y == 1)) >= 0
    return replace(listed, id=pc.if_else(labelled & (not training.stars.numbered), None, listed.id))


def _labels(model: TrainedModel, rows: Stars, signatures: np.ndarray | None) -> np.ndarray:
    """The class that each of these labelled stars was given."""
    training = model.training
    if not model.task.classes:
        return np.full(len(rows), "star")
    found, labelled = StarIndex(training.stars).find(rows), signature(training.stars)
    if signatures is not None and labelled is not None:
        # Without a position, the id alone may point to a namesake of the star that the scan recognised.
        copy = row_of(pa.array(signatures, from_pandas=True), pa.array(labelled, from_pandas=True))
        unconfirmed = np.isnan(rows.positions[:, 0]) & (labelled[found] != signatures)
        found = np.where((copy >= 0) & ((found < 0) | unconfirmed), copy, found)
    return np.where(found >= 0, np.array(model.task.classes)[training.y[found]], "star")
