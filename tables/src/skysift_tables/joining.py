"""Joins the chunks of one result, although their files may differ in their ids and columns."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa

from skysift_tables.errors import InputError


class RowNumbers:
    """Numbers the rows of successive chunks from 1, to provide ids for rows that have none."""

    counted = 0

    def next(self, rows: int) -> pa.Array:
        """Return the numbers of the next `rows` rows."""
        self.counted += rows
        return pa.array(np.arange(self.counted - rows, self.counted) + 1)


class ChunkJoiner:
    """Gives the chunks of one result a common schema, although their columns and id types may differ.

    Call `add` on every chunk, and then `conform` on each. `join` does both for chunks that fit in memory.
    """

    def __init__(self) -> None:
        self._columns, self._numbered, self._counter = dict[str, pa.Field](), False, RowNumbers()

    def add(self, table: pa.Table, numbered: bool) -> pa.Table:
        """Record the chunk's columns, and return the chunk.

        `numbered` means that its first column, `id`, holds only row numbers. They are then replaced by
        numbers that continue from the earlier chunks.
        """
        known = self._columns
        if known and numbered != self._numbered:
            raise InputError(
                "pool.path: only some files have an id column, and the row numbers of the others could be "
                'mistaken for ids. Score the files separately, or set pool.id = "" to number all rows.'
            )
        self._numbered, numbers = numbered, self._counter.next(len(table))
        if numbered:
            table = table.set_column(0, table.field("id"), numbers)
        # Some files may lack columns, such as positions. The chunk with the most columns sets their order.
        own = {column.name: column for column in table.schema}
        self._columns = own | known if own.keys() >= known.keys() else known | own | known
        if own["id"].type != self._columns["id"].type:
            # A mix of integer and text ids becomes text. Floats would lose digits.
            self._columns["id"] = self._columns["id"].with_type(pa.string())
        return table

    def conform(self, table: pa.Table) -> pa.Table:
        """Return the chunk with the common schema. Columns that it lacks are filled with nulls."""
        cells = [
            table[name] if name in table.column_names else pa.nulls(len(table)) for name in self._columns
        ]
        return pa.table(cells, schema=pa.schema(self._columns.values()))

    def join(self, chunks: Iterable[tuple[pa.Table, bool]]) -> pa.Table:
        """Join pairs of a chunk and its `numbered` flag into one table in memory."""
        return pa.concat_tables(map(self.conform, [self.add(*chunk) for chunk in chunks]))
