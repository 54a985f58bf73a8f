"""Converts a column between NumPy and Arrow. A mask becomes nulls, and an array in a cell becomes a list."""

from math import prod
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc


def is_list(type: pa.DataType) -> bool:
    return pa.types.is_list(type) or pa.types.is_large_list(type) or pa.types.is_fixed_size_list(type)


def elements_of(cells: pa.Array) -> pa.Array:
    """The values of all the lists, end to end. A null list of fixed length gives that many nulls."""
    if pa.types.is_fixed_size_list(cells.type) and cells.null_count:
        blank = pa.scalar([None] * cells.type.list_size, cells.type)
        cells = cells.fill_null(blank)
    return cells.flatten() if is_list(cells.type) else cells


def lengths_of(lists: pa.Array | pa.ChunkedArray) -> np.ndarray:
    return pc.list_value_length(lists).fill_null(0).to_numpy().astype(np.int64)


def fixed_lists(elements: pa.Array, rows: int, length: int) -> pa.Array:
    return pa.Array.from_buffers(pa.list_(elements.type, length), rows, [None], children=[elements])


def varying_lists(elements: pa.Array, lengths: np.ndarray, blank: np.ndarray | None = None) -> pa.Array:
    offsets = pa.array(np.r_[0, np.cumsum(lengths)], pa.int32())
    return pa.ListArray.from_arrays(offsets, elements, mask=None if blank is None else pa.array(blank))


def with_elements(cells: pa.Array, elements: pa.Array) -> pa.Array:
    """The reverse of `elements_of`: these elements, in lists like those of `cells`."""
    if pa.types.is_fixed_size_list(cells.type):
        return fixed_lists(elements, len(cells), cells.type.list_size)
    if is_list(cells.type):
        return varying_lists(elements, lengths_of(cells), cells.is_null().to_numpy(zero_copy_only=False))
    return elements


def to_arrow(column: np.ndarray) -> pa.Array:
    values, blank = np.asarray(column), np.ma.getmaskarray(column)
    if values.ndim > 1:
        elements = to_arrow(np.ma.array(values.ravel(), mask=blank.ravel()))
        return fixed_lists(elements, len(values), prod(values.shape[1:]))
    if values.dtype.kind == "O":
        return _from_objects(values, blank | np.array([cell is None for cell in values], bool))
    if values.dtype.kind == "S":
        values = np.char.decode(values, "utf-8", "replace")
    elif values.dtype.kind in "cT" or values.dtype == np.longdouble:
        # Arrow has no such types, and text keeps every digit.
        return pa.array([*map(str, values)], pa.string(), mask=blank)
    return pa.array(values.astype(values.dtype.newbyteorder("=")), mask=blank)


def _from_objects(cells: np.ndarray, blank: np.ndarray) -> pa.Array:
    present = cells[~blank]
    if not any(isinstance(cell, np.ndarray | list | tuple) for cell in present):
        words = [cell.decode(errors="replace") if isinstance(cell, bytes) else str(cell) for cell in cells]
        return pa.array(words, pa.string(), mask=blank)
    if not all(isinstance(cell, np.ndarray) for cell in present):
        return pa.array(cells, mask=blank)
    lengths = np.zeros(len(cells), np.int64)
    lengths[~blank] = [cell.size for cell in present]
    # An empty array is often made without a type, and would turn integers into floats.
    filled = [cell.ravel() for cell in present if cell.size] or [present[0].ravel()]
    return varying_lists(to_arrow(np.ma.concatenate(filled)), lengths, blank)


def to_numpy(column: pa.Array | pa.ChunkedArray) -> np.ndarray:
    """Convert to an array, masked if there are nulls. Fixed-length lists become a second dimension."""
    cells = column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column
    if pa.types.is_dictionary(cells.type):
        cells = cells.dictionary_decode()
    if pa.types.is_fixed_size_list(cells.type):
        elements = to_numpy(elements_of(cells))
        return elements.reshape(len(cells), cells.type.list_size, *elements.shape[1:])
    values, fill_value = _values_and_filler(cells)
    if not cells.null_count:
        return values
    return np.ma.array(values, mask=cells.is_null().to_numpy(zero_copy_only=False), fill_value=fill_value)


def _values_and_filler(cells: pa.Array) -> tuple[np.ndarray, Any]:
    """The values, and what astropy should write in place of a masked one."""
    if pa.types.is_floating(cells.type):
        return cells.to_numpy(zero_copy_only=False, writable=True), None
    if pa.types.is_boolean(cells.type):
        return cells.fill_null(False).to_numpy(zero_copy_only=False), False
    if pa.types.is_integer(cells.type):
        # FITS and VOTable have no signed byte.
        cells = cells.cast(pa.int16()) if cells.type == pa.int8() else cells
        values = cells.fill_null(0).to_numpy(zero_copy_only=False, writable=True)
        limits = np.iinfo(values.dtype)
        return values, limits.min if limits.min < 0 else limits.max
    if is_list(cells.type):
        rows = np.split(to_numpy(elements_of(cells)), np.cumsum(lengths_of(cells)))[:-1]
        return np.fromiter(rows, object), None
    try:
        return cells.cast(pa.string()).fill_null("").to_numpy(zero_copy_only=False).astype(str), ""
    except pa.ArrowException:
        # Records, maps and raw bytes have no text form, so they stay Python objects.
        return np.fromiter(cells.to_pylist(), object), None
