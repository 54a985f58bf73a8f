"""The labelled stars, prepared once for all the recipes that would prepare them alike."""

import hashlib
import json
from collections.abc import Sequence, Set
from dataclasses import dataclass, is_dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from skysift import Labelled, Recipe, prepare, split_steps


@dataclass(frozen=True, eq=False)
class Reading:
    labelled: Labelled

    @cached_property
    def digest(self) -> str:
        """Of the values themselves, so that no fit is reused once a file or a table has changed."""
        return digest_of(replace(self.labelled, account={}, stars=replace(self.labelled.stars, notes=())))

    @property
    def rows_by_star(self) -> np.ndarray:
        return np.bincount(self.labelled.star[self.labelled.scored])


def digest_of(value: Any) -> str:
    """Of every name and number inside `value`."""

    def plain(part: Any) -> Any:
        if isinstance(part, np.ndarray):
            return [part.shape, part.dtype.str, hashlib.sha256(np.ascontiguousarray(part).data).hexdigest()]
        if isinstance(part, pa.Array):
            return part.to_pylist()
        return vars(part) if is_dataclass(part) else sorted(part) if isinstance(part, Set) else str(part)

    return hashlib.sha256(json.dumps(value, default=plain).encode()).hexdigest()[:32]


def preparation_of(recipe: Recipe) -> str:
    """Equal for recipes that can share a reading."""
    document, (fixed, learning) = recipe.document(), split_steps(recipe)
    steps = [document.get("augment"), document["features"][: len(fixed)], bool(learning)]
    # As written, since the document gives all tables in memory one name.
    return json.dumps([recipe.written.get("data"), steps, recipe.seed], default=id)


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
