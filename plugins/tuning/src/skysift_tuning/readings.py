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
    """The labelled stars, as read and prepared for one or more recipes."""

    labelled: Labelled

    @cached_property
    def digest(self) -> str:
        """A hash of the values themselves, so that no cached fit is reused after the data change."""
        return digest_of(
            vars(self.labelled) | {"provenance": None, "stars": replace(self.labelled.stars, notes=())}
        )

    @property
    def rows_by_star(self) -> np.ndarray:
        return np.bincount(self.labelled.star[self.labelled.scored])


def preparation_of(recipe: Recipe) -> str:
    """Return a key that is equal for recipes that prepare the labelled stars in the same way."""
    document, learning = recipe.document(), recipe.learning_steps
    fixed = document["features"][: len(recipe.features) - len(learning)]
    steps = [document.get("augment"), fixed, bool(learning), recipe.columns_needed(in_pool=False)]
    # Without labelled files, or with verdicts, some of the stars come from the pool.
    pool = recipe.written.get("pool") if recipe.data.verdicts or not recipe.data.inputs else None
    # Use `[data]` as written, because `document` gives every in-memory table the same name.
    return json.dumps([recipe.written.get("data"), pool, steps, recipe.seed], default=id)


def read(recipe: Recipe) -> Reading:
    labelled = prepare(recipe)
    if not recipe.learning_steps:
        # Drop the payloads, such as spectra. No remaining step reads them, and each fold would copy them.
        labelled = replace(labelled, stars=replace(labelled.stars, payloads={}))
    return Reading(labelled)


def on_common_stars(readings: Sequence[Reading]) -> list[Reading]:
    """Keep only the stars that have the same number of rows in every reading.

    A reading can lose rows to a cut, or to a feature that could not be computed.
    """
    counts = np.zeros((len(readings), max(reading.labelled.star.max() for reading in readings) + 1), int)
    for row, reading in zip(counts, readings, strict=True):
        row[: len(reading.rows_by_star)] = reading.rows_by_star
    common = (counts == counts[0]).all(axis=0)
    return [Reading(reading.labelled.take(common[reading.labelled.star])) for reading in readings]
