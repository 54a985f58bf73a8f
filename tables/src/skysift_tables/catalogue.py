"""An opened table of any format, whose columns are found by name and read in chunks."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from skysift_tables.chunks import TablePiece, chunk_rows
from skysift_tables.columns.arrays import element, require_element, split_element
from skysift_tables.columns.conversion import PROVENANCE_KEY, note_of
from skysift_tables.columns.numpy_columns import is_list
from skysift_tables.errors import InputError, explaining, suggest


@dataclass(frozen=True)
class Catalogue:
    """A table that has been opened but not read.

    Find its columns by name, then read them whole or in chunks.
    """

    name: str
    schema: pa.Schema
    pieces: Callable[[Sequence[str]], Iterable[TablePiece]]
    """Returns a `TablePiece` for each chunk of the given columns, in row order. There is at least one."""
    stream: Callable[[Sequence[str]], Iterable[pa.Table]] | None = None
    """Returns the chunks themselves, for formats where reading in sequence is faster than using `pieces`."""
    with_blank_rows: Callable[[], "Catalogue"] | None = None
    """Reopens the table with its empty rows included. It is set if they were dropped because it has ids."""

    @property
    def provenance(self) -> dict[str, Any]:
        """The record that Skysift stored when it wrote this table. It is empty if there is none."""
        with explaining(Path(self.name), "a Skysift table"):
            return json.loads(note_of(self.schema, PROVENANCE_KEY.decode()) or "{}")

    def find(self, *names: str) -> str | None:
        """Return the column that matches the earliest of `names`, or None. Exact letter case is preferred.

        `mag[0]` means the first element of the array column `mag`, unless a column has exactly that name.
        """
        return next(filter(None, (self._column(name) or self._element(name) for name in names)), None)

    def require(self, name: str) -> str:
        """Like `find`, but raise an `InputError` that suggests similar names if there is no such column."""
        if found := self.find(name):
            return found
        raise self.error(f"no column {name!r}. {suggest(name, self.schema.names)}")

    def error(self, message: str) -> InputError:
        """Build the error for a missing column. It mentions any unread tables, which may hold the column."""
        caution = note_of(self.schema, "caution")
        return InputError(f"{self.name}: {message}" + (f" Note: {caution}." if caution else ""))

    def field(self, name: str) -> pa.Field:
        """Return the Arrow field of a column or array element that `find` returned."""
        if name in self._fields or not (parts := split_element(name)):
            return self._fields[name]
        array = self.field(parts[0])
        return array.with_name(name).with_type(array.type.value_type)

    def select(self, columns: Sequence[str]) -> Iterable[TablePiece]:
        """Like `pieces`, but the names may include elements of arrays."""
        if self._fields.keys() >= {*columns}:
            return self.pieces(columns)
        fields = [self.field(name) for name in columns]
        stored = list(dict.fromkeys(map(self._stored_in, columns)))
        return (
            partial(_with_elements, piece, fields, self.name, is_first=at == 0)
            for at, piece in enumerate(self.pieces(stored))
        )

    def tables(self, columns: Sequence[str]) -> Iterable[pa.Table]:
        """Read these columns in the current process, one chunk at a time."""
        if self.stream and self._fields.keys() >= {*columns}:
            return self.stream(columns)
        return (piece() for piece in self.select(columns))

    def read(self, columns: Sequence[str] | None = None) -> pa.Table:
        """Read these columns, or all of them, into one table."""
        columns = list(dict.fromkeys(self.schema.names if columns is None else columns))
        return pa.concat_tables(self.tables(columns))

    @cached_property
    def _fields(self) -> dict[str, pa.Field]:
        return {field.name: field for field in reversed(list(self.schema))}

    @cached_property
    def _spellings(self) -> dict[str, list[str]]:
        spellings = defaultdict(list)
        for name in self.schema.names:
            spellings[_folded(name)].append(name)
        return dict(spellings)

    def _column(self, name: str) -> str | None:
        # `--set key=[3.6]` is parsed as a list that holds `3.6`, so also try the name with brackets around
        # it.
        alike = self._spellings.get(_folded(name)) or self._spellings.get(_folded(f"[{name}]"), [])
        found = [column for column in alike if column == name] or alike
        if len(found) > 1:
            raise InputError(f"{self.name}: {' and '.join(found)} could each be {name}. Rename one.")
        return found[0] if found else None

    def _element(self, name: str) -> str | None:
        if (parts := split_element(name)) and (array := self.find(parts[0])):
            return f"{array}[{parts[1]}]" if is_list(self.field(array).type) else None
        return None

    def _stored_in(self, name: str) -> str:
        parts = None if name in self._fields else split_element(name)
        return self._stored_in(parts[0]) if parts else name


def _with_elements(piece: TablePiece, fields: Sequence[pa.Field], place: str, is_first: bool) -> pa.Table:
    table = piece()
    stored = set(table.column_names)

    def cells(name: str) -> pa.ChunkedArray:
        if name in stored or not (parts := split_element(name)):
            return table[name]
        arrays = cells(parts[0])
        # Check only the first chunk. The last may have just a few rows, whose arrays happen to be short.
        if is_first:
            require_element(arrays, parts[1], parts[0], place)
        return element(arrays, parts[1])

    return pa.table([cells(field.name) for field in fields], schema=pa.schema(fields, table.schema.metadata))


def in_memory(name: str, table: pa.Table) -> Catalogue:
    def slices(columns: Sequence[str]) -> Iterator[pa.Table]:
        size = chunk_rows(columns)
        return (table.select(columns).slice(start, size) for start in range(0, max(len(table), 1), size))

    def pieces(columns: Sequence[str]) -> Iterator[TablePiece]:
        # Copy the rows, because pickling a slice would include the whole table.
        return (partial(pa.table, rows.take(np.arange(len(rows)))) for rows in slices(columns))

    return Catalogue(name, table.schema, pieces, slices)


def _folded(name: str) -> str:
    return re.sub(r"[\s_]+", "_", name.strip()).casefold()
