"""Converts Arrow's many types to the plain ones that every writer supports, and formats them as text.

The plain types are booleans, integers, floats and text, and lists of one of them. Parquet does not need this
conversion.
"""

import json
from collections.abc import Callable, Iterable

import pyarrow as pa
import pyarrow.compute as pc

from skysift_tables.columns.conversion import shape_of
from skysift_tables.columns.numpy_columns import elements_of, is_list, with_elements
from skysift_tables.errors import InputError

Chunks = Callable[[], Iterable[pa.Table]]
"""A function that returns one or more tables with the same columns. It may be called twice."""


def cannot_hold(place: str, field: pa.Field, what: str) -> InputError:
    return InputError(
        f"{place}: the column {field.name!r} holds {what}, which this format cannot store. Write .parquet."
    )


def plain_table(table: pa.Table, place: str) -> pa.Table:
    """Convert to plain types. Struct members become columns. Dates, times and decimals become text."""
    while any(pa.types.is_struct(field.type) for field in table.schema):
        table = table.flatten()
    fields, columns = [], []
    for field, column in zip(table.schema, table.columns, strict=True):
        try:
            cells = column.combine_chunks()
            columns.append(with_elements(cells, _plain_values(elements_of(cells))))
        except pa.ArrowException:
            raise cannot_hold(place, field, f"values of type {field.type}") from None
        fields.append(field.with_type(columns[-1].type).with_nullable(True))
    return pa.table(columns, schema=pa.schema(fields, table.schema.metadata))


def _plain_values(values: pa.Array) -> pa.Array:
    if pa.types.is_dictionary(values.type):
        values = values.dictionary_decode()
    if pa.types.is_float16(values.type):
        return values.cast(pa.float32())
    if (
        pa.types.is_boolean(values.type)
        or pa.types.is_integer(values.type)
        or pa.types.is_floating(values.type)
    ):
        return values
    if pa.types.is_duration(values.type):
        # As text it would be a bare number, without its unit.
        return pc.binary_join_element_wise(values.cast(pa.string()), values.type.unit, " ")
    return values.cast(pa.string())


def element_type(field: pa.Field) -> pa.DataType:
    return field.type.value_type if is_list(field.type) else field.type


def as_json(field: pa.Field, column: pa.ChunkedArray) -> pa.Array:
    """Each cell as JSON, with an array's own dimensions. A blank cell stays blank."""
    cells = column.to_pylist()
    for length in reversed(shape_of(field)[1:]):
        cells = [cell and [cell[at : at + length] for at in range(0, len(cell), length)] for cell in cells]
    words = [None if cell is None else json.dumps(cell, separators=(",", ":")) for cell in cells]
    return pa.array(words, pa.string())


def joined_lines(columns: Iterable[pa.Array], separator: str) -> list[str]:
    """One line for each row of these columns of text."""
    return pc.binary_join_element_wise(*columns, separator).to_pylist()
