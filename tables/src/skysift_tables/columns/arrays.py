"""Columns that hold an array in each row. An element is named `mag[0]`, counting from 0 as NumPy does."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from skysift_tables.columns.numpy_columns import is_list, lengths_of
from skysift_tables.errors import InputError


def split_element(name: str) -> tuple[str, int] | None:
    """Split a name such as `mag[2]` into `mag` and 2. Return None for any other name."""
    found = re.fullmatch(r"(.+)\[(\d{1,9})\]", name)
    return (found[1], int(found[2])) if found else None


def element(arrays: pa.ChunkedArray, index: int) -> pa.ChunkedArray:
    """Return element `index` of each row's array, or null where the array is too short."""
    sizes = lengths_of(arrays)
    starts = np.cumsum(sizes) - sizes
    return pc.list_flatten(arrays).take(pa.array(starts + index, mask=sizes <= index))


def require_element(arrays: pa.ChunkedArray, index: int, name: str, place: str) -> None:
    """Raise `InputError` if all arrays have one length and `index` is beyond it, as when counting from 1."""
    sizes = np.setdiff1d(lengths_of(arrays), [0])
    if len(sizes) == 1 and index >= sizes[0]:
        raise InputError(
            f"{place}: there is no {name}[{index}]. Elements count from 0: "
            f"name {name}[0] to {name}[{sizes[0] - 1}]."
        )


def require_single_values(type: pa.DataType, place: str) -> None:
    """Raise `InputError` if the column holds arrays or structs. `place` must end with the column's name."""
    if is_list(type):
        raise InputError(
            f"{place}: holds an array in each row, where one value is needed. Name another column, "
            f"or one element, such as {place.rpartition(': ')[2]}[0] for the first."
        )
    if pa.types.is_nested(type):
        raise InputError(f"{place}: holds {type}, not a single value in each row. Name another column.")
