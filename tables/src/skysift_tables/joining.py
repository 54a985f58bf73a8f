"""Joins the chunks of one result, although their files may differ in their ids and columns."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa

from skysift_tables.errors import InputError


class RowNumbers:
    """Counts the rows of successive chunks from 1. The counts are the ids of rows that have none."""

    counted = 0

    def next(self, rows: int) -> pa.Array:
        self.counted += rows
        return pa.array(np.arange(self.counted - rows, self.counted) + 1)


class ChunkJoiner:
    """Learns the columns of the whole table from its chunks. `add` them all, and then `conform` each."""

    def __init__(self) -> None:
        self._columns, self._numbered, self._counter = dict[str, pa.Field](), False, RowNumbers()

    def add(self, table: pa.Table, numbered: bool) -> pa.Table:
        """The chunk. If its first column, `id`, is only `numbered`, it counts on from the earlier chunks."""
        known = self._columns
        if known and numbered != self._numbered:
            raise InputError(
                "pool.path: only some files have an id column, and row numbers would pass for ids. "
                'Score them apart, or set pool.id = "" to number all rows.'
            )
        self._numbered, numbers = numbered, self._counter.next(len(table))
        if numbered:
            table = table.set_column(0, table.field("id"), numbers)
        # Only some files may have positions. The order of the columns is that of the widest chunk.
        own = {column.name: column for column in table.schema}
        self._columns = own | known if own.keys() >= known.keys() else known | own | known
        if own["id"].type != self._columns["id"].type:
            # Integer and text ids meet as text, never as floats.
            self._columns["id"] = self._columns["id"].with_type(pa.string())
        return table

    def conform(self, table: pa.Table) -> pa.Table:
        cells = [
            table[name] if name in table.column_names else pa.nulls(len(table)) for name in self._columns
        ]
        return pa.table(cells, schema=pa.schema(self._columns.values()))

    def join(self, chunks: Iterable[tuple[pa.Table, bool]]) -> pa.Table:
        """All the chunks, each with its `numbered`, as one table in memory."""
        return pa.concat_tables(map(self.conform, [self.add(*chunk) for chunk in chunks]))
