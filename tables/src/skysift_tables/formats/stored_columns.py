"""Scans a table once, so that FITS, VOTable and MRT can give each column a type that holds all its rows."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from skysift_tables.columns.conversion import PROVENANCE_KEY, note_of
from skysift_tables.columns.escaping import escaped_cells, escaped_field
from skysift_tables.columns.numpy_columns import elements_of, is_list, lengths_of, with_elements
from skysift_tables.formats.plain_columns import Chunks, element_type, plain_table

# The integers that FITS and VOTable have. Unsigned FITS columns exist, but programs disagree on their blanks.
INTEGER_TYPES = ("uint8", "int16", "int32", "int64")


@dataclass(frozen=True)
class StoredColumn:
    field: pa.Field
    """The field with its name and metadata escaped. It still has the cells' original type."""
    type: pa.DataType
    """The type of each stored value."""
    null: int | None
    """An integer that is not among the values, to stand for a blank."""
    characters: int
    """The length of the longest text, in bytes."""
    longest_list: int


@dataclass
class _Extent:
    """The range of a column's values in the chunks seen so far."""

    least: int = 0
    greatest: int = 0
    characters: int = 1
    longest_list: int = 0
    has_blanks: bool = False
    has_escapes: bool = False

    def add(self, cells: pa.Array, unsafe: str) -> None:
        values = elements_of(cells)
        self.has_blanks |= values.null_count > 0
        if is_list(cells.type):
            self.longest_list = max(self.longest_list, int(lengths_of(cells).max(initial=0)))
        if pa.types.is_integer(values.type):
            self.least = min(self.least, pc.min(values).as_py() or 0)
            self.greatest = max(self.greatest, pc.max(values).as_py() or 0)
        elif pa.types.is_string(values.type):
            escaped = escaped_cells(values, unsafe)
            self.has_escapes |= escaped is not values
            self.characters = max(self.characters, pc.max(pc.binary_length(escaped)).as_py() or 0)

    def column(self, field: pa.Field) -> StoredColumn:
        type, null = element_type(field), None
        if pa.types.is_integer(type):
            type, null = self._integer_storage(type)
        characters = max(self.characters, len(str(self.least)), len(str(self.greatest)))
        return StoredColumn(field, type, null, characters, self.longest_list)

    def _integer_storage(self, type: pa.DataType) -> tuple[pa.DataType, int | None]:
        """The narrowest type that has the column's range and a spare value for blanks, or else text."""
        own = np.iinfo(str(type))
        for name in INTEGER_TYPES:
            limits = np.iinfo(name)
            is_wide_enough = name == "int64" or limits.min <= own.min <= own.max <= limits.max
            spare = [end for end in (limits.min, limits.max) if not self.least <= end <= self.greatest]
            if is_wide_enough and self.greatest <= limits.max and (spare or not self.has_blanks):
                return pa.type_for_alias(name), spare[0] if self.has_blanks else None
        return pa.string(), None


class StoredTable:
    def __init__(self, chunks: Chunks, place: str, unsafe: str, unsafe_names: str = "") -> None:
        """`unsafe` is a regex for text that must be escaped. `unsafe_names` replaces it for column names."""
        self._chunks, self._place, self._unsafe = chunks, place, unsafe
        self.rows, extents = 0, list[_Extent]()
        for table in self._plain_chunks():
            self.rows += len(table)
            extents = extents or [_Extent() for _ in table.schema]
            for extent, column in zip(extents, table.columns, strict=True):
                extent.add(column.combine_chunks(), unsafe)
        self.provenance = note_of(table.schema, PROVENANCE_KEY.decode())
        self.columns = [
            extent.column(escaped_field(field, unsafe, unsafe_names or unsafe, extent.has_escapes))
            for extent, field in zip(extents, table.schema, strict=True)
        ]

    def chunks(self) -> Iterator[list[pa.Array]]:
        """The cells of each column, escaped and in their stored type."""
        for table in self._plain_chunks():
            yield [
                self._stored(cells.combine_chunks(), column)
                for cells, column in zip(table.columns, self.columns, strict=True)
            ]

    def _stored(self, cells: pa.Array, column: StoredColumn) -> pa.Array:
        return with_elements(cells, escaped_cells(elements_of(cells), self._unsafe).cast(column.type))

    def _plain_chunks(self) -> Iterator[pa.Table]:
        return (plain_table(table, self._place) for table in self._chunks())


def unit_in(format: str, unit: str) -> str:
    """The unit in a format's own syntax. It is empty if the syntax cannot express the unit."""
    from astropy.units import Unit

    try:
        with warnings.catch_warnings(action="ignore"):
            return Unit(unit).to_string(format) if unit else ""
    except (ValueError, TypeError):
        return ""
