"""Reads the labelled stars, where a column or a file for each class gives the labels."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from skysift.catalogues.catalogue_source import CatalogueSource
from skysift.contracts.source import Source
from skysift.data.from_tables import in_units_of
from skysift.data.stars import Stars
from skysift.data.task import Task
from skysift.errors import InputError
from skysift.recipe.schema import Data
from skysift_tables import (
    Input,
    StarIndex,
    classes_of,
    first_few,
    name_of,
    numbers,
    text,
    unconfirmed_rows,
)


def read_labelled(
    data: Data, source: Source, keep: Sequence[str] = (), needed: Sequence[str] = ()
) -> tuple[Stars, Task]:
    """The labelled stars with `y` set. Rows without a label carry a fatal flag. See `Source.lacking`."""
    if not data.inputs:
        raise InputError("data.path: name the labelled stars, in the recipe or with --set data.path=FILE.")
    place, classes = name_of(data.inputs[0]), tuple[str, ...]()
    keep = [*keep, *source.lacking(data.inputs, needed)]
    if data.target:
        stars = source.read(data.path, [data.target, *keep])
        y = numbers(stars.extra[data.target], f"{place}: {data.target}")
    elif data.label:
        stars = source.read(data.path, [data.label, *keep])
        y, classes = classes_of(stars.extra[data.label], data.positive, f"{place}: {data.label}")
        if data.positive:
            stars = replace(stars, notes=(*stars.notes, _negatives_note(stars.extra[data.label], y)))
    elif data.classes:
        parts = [_read_class(files, source, keep) for files in data.classes.values()]
        parts = [in_units_of(parts[0], part, "data.classes") for part in parts]
        stars = Stars.concatenate(parts)
        names = pa.array(np.repeat(list(data.classes), [len(part) for part in parts]))
        y, classes = classes_of(names, data.positive, "data.classes")
        if len(classes) == 2:
            # A field sample holds some of the known objects; their own file says what they are.
            known = StarIndex(stars.take(y == 1)).find(stars) >= 0
            stars = stars.flag("also_a_positive", known & (y == 0), fatal=True)
    else:
        raise InputError("data: no labels. Set data.label, data.target, data.positives or data.classes.")
    stars = stars.flag("no_label", np.isnan(y), fatal=True)
    return replace(stars, y=np.nan_to_num(y).astype(np.intp) if classes else y), Task(classes)


def _read_class(files: Sequence[Input], source: Source, keep: Sequence[str]) -> Stars:
    """A class's stars. Those that a column `confirmed` rejects or leaves open are not trained on."""
    stars = source.read(files, keep)
    unconfirmed = unconfirmed_rows(files, source.table) if isinstance(source, CatalogueSource) else None
    return stars if unconfirmed is None else stars.flag("not_confirmed", unconfirmed, fatal=True)


def _negatives_note(column: pa.Array, y: np.ndarray) -> str:
    """Shows the user a spelling such as `sdB:` that `data.positive` missed."""
    counts = Counter(text(column).filter(y == 0).to_pylist())
    return "Taken as negatives: " + first_few([f"{name} {rows:,}" for name, rows in counts.most_common()])
