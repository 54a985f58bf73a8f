"""The options of a service that can look up a user's own list of stars."""

from collections.abc import Sequence
from typing import Annotated, Any, Self

import numpy as np
import pyarrow as pa
from pydantic import AfterValidator, PlainValidator, model_validator

from skysift import InputError, Names, as_inputs
from skysift.tables import Input, described
from skysift_archives.client import Service
from skysift_archives.column_types import typed
from skysift_archives.matches import side_by_side
from skysift_archives.star_table import StarTable


def _as_list(value: Any) -> Input | None:
    if isinstance(value, list | tuple | set) or getattr(value, "ndim", None) == 1:
        return pa.table({"id": [str(one) for one in value]}, pa.schema([("id", pa.string())]))
    return None if value is None else as_inputs(value)[0]


def _as_sql_names(names: tuple[str, ...]) -> tuple[str, ...]:
    if odd := [name for name in names if not name.isidentifier()]:
        raise ValueError(f"{odd[0]!r} is not a column name. List them as a,b,c.")
    return tuple(name.lower() for name in names)


StarList = Annotated[Input | None, PlainValidator(_as_list)]
ColumnNames = Annotated[Names, AfterValidator(_as_sql_names)]


class ListService(Service):
    ids: StarList = None
    """A table of stars to fetch by id."""
    id_column: str | None = None
    """The id column of that table, if it is not detected automatically."""
    positions: StarList = None
    """A table of stars to fetch by position."""
    position_columns: Names = ()
    """The RA,DEC columns of that table, if they are not detected automatically."""
    carry: Names = ()
    """Columns of your list to copy into the result, such as a label: a,b,c."""

    @model_validator(mode="after")
    def _one_list(self) -> Self:
        if len(self.inputs) > 1:
            raise InputError("ids and positions: each names the stars. Keep one.")
        if self.carry and not self.inputs:
            raise InputError("carry: copies columns from a list. Give ids or positions too.")
        return self

    @property
    def inputs(self) -> list[Input]:
        return [one for one in (self.ids, self.positions) if one is not None]

    def read_list(self) -> tuple[StarTable, pa.Table, pa.Table]:
        """The list, its rows, and the columns of it that the result carries."""
        listed = StarTable(self.inputs[0], self.position_columns)
        rows = listed.read()
        carried = typed(rows.select([listed.column(name) for name in self.carry]))
        number = described("list_row", pa.int64(), "Row of the star in the list, from 1")
        numbered = pa.table([np.arange(1, len(rows) + 1)], schema=pa.schema([number]))
        return listed, rows, side_by_side(numbered, carried)

    def find_id_column(self, listed: StarTable, usual: Sequence[str]) -> str:
        names = listed.first.schema.names
        if column := self.id_column or listed.first.find(*usual) or (len(names) == 1 and names[0]):
            return column
        raise InputError(f"{listed.name}: no id column such as {usual[0]}. Name yours with --id-column.")

    def integer_ids(self, listed: StarTable, rows: pa.Table, column: str) -> pa.Array:
        ids = listed.ids(rows, column)
        if not pa.types.is_integer(ids.type):
            odd = next(
                (one for one in ids.drop_null().to_pylist() if not one.isdecimal()), ids.drop_null()[0]
            )
            raise InputError(
                f"{listed.name}: {column} holds {str(odd)!r}, which is not one of this archive's ids. "
                "Name another column with --id-column, or use --positions."
            )
        return ids


def batches(values: np.ndarray, size: int, place: str) -> list[np.ndarray]:
    """Split the distinct ids or positions into batches. Sorting lets a reordered list reuse the cache."""
    if values.ndim > 1:
        values = values[np.isfinite(values).all(axis=1)]
    if not len(values):
        raise InputError(f"{place}: lists no star. Check the file with `skysift inspect`.")
    values = np.unique(values, axis=0)
    return [values[start : start + size] for start in range(0, len(values), size)]


def not_found(found: np.ndarray) -> list[str]:
    rows = (np.flatnonzero(~found) + 1).astype(str)
    return [f"Not found: rows {', '.join(rows[:10])}{', ...' if len(rows) > 10 else ''}"] if len(rows) else []


def distinct(table: pa.Table, id_column: str) -> pa.Table:
    """Keep one row for each id, sorted by id. Overlapping batches can return a row twice."""
    return table.take(np.unique(table[id_column].cast(pa.int64()).to_numpy(), return_index=True)[1])
