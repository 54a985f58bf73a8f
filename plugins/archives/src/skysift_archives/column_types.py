"""Gives the columns of a text table their types, without changing an id."""

import re
from contextlib import suppress

import pyarrow as pa
import pyarrow.compute as pc

from skysift import InputError
from skysift.tables import identifiers, numbers, text

# Long integers and zero-padded codes are not read as floats, which would round them or drop their zeros.
NOT_A_MEASUREMENT = r"^[+-]?(\d{16,}(\.0*)?|0\d+)$"
ID_COLUMN = r"(?i)(^|_|obj|obs)id$|name$|^designation$"


def typed(table: pa.Table) -> pa.Table:
    """Convert text columns to integers, floats or booleans. A table that already has types is unchanged."""
    if not all(pa.types.is_string(field.type) for field in table.schema):
        return table
    columns = [_typed(table[name], is_id=bool(re.search(ID_COLUMN, name))) for name in table.column_names]
    fields = [field.with_type(column.type) for field, column in zip(table.schema, columns, strict=True)]
    return pa.table(columns, schema=pa.schema(fields))


def _typed(column: pa.ChunkedArray, is_id: bool) -> pa.Array | pa.ChunkedArray:
    cells = text(column)
    if cells.null_count == len(cells):
        return column
    if pc.all(pc.match_substring_regex(cells, "(?i)^(true|false)$")).as_py():
        return cells.cast(pa.bool_())
    with suppress(InputError):
        if is_id or pc.all(pc.match_substring_regex(cells, r"^-?\d+$")).as_py():
            return identifiers(cells, "")
        if not pc.any(pc.match_substring_regex(cells, NOT_A_MEASUREMENT)).as_py():
            return pa.array(numbers(cells, ""), from_pandas=True)
    return column
