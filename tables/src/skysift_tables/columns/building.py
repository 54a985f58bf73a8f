"""Builds the columns of an output table, and reads its flags back."""

from collections.abc import Mapping, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from skysift_tables.columns.conversion import described


def with_column(
    table: pa.Table,
    name: str,
    values: np.ndarray | pa.Array,
    description: str = "",
    unit: str = "",
    ucd: str = "",
) -> pa.Table:
    """Return the table with a column appended, with its metadata. NaN in a NumPy array becomes null."""
    array = pa.array(values, mask=np.isnan(values)) if isinstance(values, np.ndarray) else values
    return table.append_column(described(name, array.type, description, unit, ucd), array)


def flag_column(flags: Mapping[str, np.ndarray], rows: int) -> pa.Array:
    """Build a `flags` column from a boolean mask for each flag name.

    Each cell holds the names of that row's flags in alphabetical order, joined by semicolons.
    """
    # Few combinations of flags occur, so the text of each is built once and the rows hold its index.
    code, texts = np.zeros(rows, np.intp), [""]
    for name, flagged in sorted(flags.items()):
        if flagged.any():
            before, inverse = np.unique(code[flagged], return_inverse=True)
            code[flagged] = len(texts) + inverse
            texts += [f"{texts[index]};{name}".lstrip(";") for index in before]
    return pa.array(texts).take(code)


def has_flag(flags: pa.Array | pa.ChunkedArray, name: str) -> np.ndarray:
    """Return a mask of the cells of a `flags` column that contain the flag `name`."""
    texts = [text for text in flags.unique().to_pylist() if text and name in text.split(";")]
    return pc.is_in(flags, pa.array(texts, flags.type)).to_numpy(zero_copy_only=False)


def join_cells(arrays: Sequence[pa.Array]) -> pa.Array:
    """Concatenate Arrow arrays. Mixed types become text, because promotion to float would round ids."""
    types = {array.type for array in arrays} - {pa.null()}
    common = types.pop() if len(types) == 1 else pa.string()
    return pa.concat_arrays([array.cast(common) for array in arrays])
