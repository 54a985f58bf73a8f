"""The labelled stars, prepared once for all the recipes that would prepare them alike."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from skysift import Labelled, Recipe, prepare
from skysift_search.scan.digests import digest_of


@dataclass(frozen=True, eq=False)
class Reading:
    labelled: Labelled

    @cached_property
    def digest(self) -> str:
        """Of the values themselves, so that no fit is reused once a file or a table has changed."""
        return digest_of(
            vars(self.labelled) | {"provenance": None, "stars": replace(self.labelled.stars, notes=())}
        )

    @property
    def rows_by_star(self) -> np.ndarray:
        return np.bincount(self.labelled.star[self.labelled.scored])


def preparation_of(recipe: Recipe) -> str:
    """Equal for recipes that can share a reading."""
    document, fixed, learning = recipe.document(), recipe.fixed_steps, recipe.learning_steps
    steps = [document.get("augment"), document["features"][: len(fixed)], bool(learning)]
    # As written, since the document gives all tables in memory one name.
    return json.dumps([recipe.written.get("data"), steps, recipe.seed], default=id)


def read(recipe: Recipe) -> Reading:
    labelled = prepare(recipe)
    if not recipe.learning_steps:
        # No step is left to read the payloads, and each fold would copy them.
        labelled = replace(labelled, stars=replace(labelled.stars, payloads={}))
    return Reading(labelled)


def on_common_stars(readings: Sequence[Reading]) -> list[Reading]:
    """Without the stars that any of them lost a row of, to a cut or to a failed feature."""
    counts = np.zeros((len(readings), max(reading.labelled.star.max() for reading in readings) + 1), int)
    for row, reading in zip(counts, readings, strict=True):
        row[: len(reading.rows_by_star)] = reading.rows_by_star
    common = (counts == counts[0]).all(axis=0)
    return [Reading(reading.labelled.take(common[reading.labelled.star])) for reading in readings]
