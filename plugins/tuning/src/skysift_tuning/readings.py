"""The labelled stars, prepared once for all the recipes that would prepare them alike."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from skysift import Labelled, Recipe, prepare, split_steps


@dataclass(frozen=True, eq=False)
class Reading:
    labelled: Labelled

    @cached_property
    def digest(self) -> str:
        """Of the values themselves, so that no fit is reused once a file or a table has changed."""
        labelled, stars, digest = self.labelled, self.labelled.stars, hashlib.sha256()
        spectra = vars(stars.spectra).values() if stars.spectra else ()
        rows = [labelled.y, labelled.star, labelled.scored]
        for values in [*rows, stars.features, *stars.columns.values(), *spectra]:
            if isinstance(values, np.ndarray):
                digest.update(np.ascontiguousarray(values).data)
        return digest.hexdigest()

    @property
    def rows_by_star(self) -> np.ndarray:
        return np.bincount(self.labelled.star[self.labelled.scored])


def preparation_of(recipe: Recipe) -> str:
    """Equal for recipes that can share a reading."""
    document, (fixed, learning) = recipe.document(), split_steps(recipe)
    steps = document["features"][: len(fixed)]
    return json.dumps([document["data"], steps, bool(learning), document.get("augment"), recipe.seed])


def read(recipe: Recipe) -> Reading:
    labelled = prepare(recipe)
    if not split_steps(recipe)[1]:
        # No step is left to look at them, and each fold would copy them.
        labelled = replace(labelled, stars=replace(labelled.stars, spectra=None))
    return Reading(labelled)


def on_common_stars(readings: Sequence[Reading]) -> list[Reading]:
    """Without the stars that any of them lost a row of, to a cut or to a failed feature."""
    counts = np.zeros((len(readings), max(reading.labelled.star.max() for reading in readings) + 1), int)
    for row, reading in zip(counts, readings, strict=True):
        row[: len(reading.rows_by_star)] = reading.rows_by_star
    common = (counts == counts[0]).all(axis=0)
    return [Reading(reading.labelled.take(common[reading.labelled.star])) for reading in readings]
