"""An opened table of any format, whose columns are found by name and read in chunks."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from skysift.errors import InputError, suggest
from skysift.tables.chunks import Chunk, chunk_rows, explaining
from skysift.tables.conversion import PROVENANCE_KEY, note_of


@dataclass(frozen=True)
class Catalogue:
    name: str
    schema: pa.Schema
    chunks: Callable[[Sequence[str]], Iterable[Chunk]]
    """At least one chunk of the given columns, in row order."""
    stream: Callable[[Sequence[str]], Iterable[pa.Table]] | None = None
    """Their rows, where one process has a quicker way than to read each chunk afresh."""

    @property
    def provenance(self) -> dict[str, Any]:
        """What Skysift recorded, if it wrote this table in a format with room for it."""
        with explaining(Path(self.name), "a Skysift table"):
            return json.loads(note_of(self.schema, PROVENANCE_KEY.decode()) or "{}")

    def find(self, *names: str) -> str | None:
        """The column with the first of these names, in that letter case or else in any other."""
        for name in names:
            alike = [column for column in self.schema.names if _folded(column) == _folded(name)]
            found = [column for column in alike if column == name] or alike
            if len(found) > 1:
                raise InputError(f"{self.name}: {' and '.join(found)} could each be {name}. Rename one.")
            if found:
                return found[0]
        return None

    def require(self, name: str) -> str:
        if found := self.find(name):
            return found
        raise InputError(f"{self.name}: no column {name!r}. {suggest(name, self.schema.names)}")

    def tables(self, columns: Sequence[str]) -> Iterable[pa.Table]:
        """The rows of these columns, read here and now, a chunk at a time."""
        return self.stream(columns) if self.stream else (chunk() for chunk in self.chunks(columns))

    def read(self, columns: Sequence[str] | None = None) -> pa.Table:
        columns = list(dict.fromkeys(self.schema.names if columns is None else columns))
        return pa.concat_tables(self.tables(columns))


def in_memory(name: str, table: pa.Table) -> Catalogue:
    def slices(columns: Sequence[str]) -> Iterator[pa.Table]:
        size = chunk_rows(columns)
        return (table.select(columns).slice(start, size) for start in range(0, max(len(table), 1), size))

    def chunks(columns: Sequence[str]) -> Iterator[Chunk]:
        # Copied, as a slice would pickle with its whole parent.
        return (partial(pa.table, rows.take(np.arange(len(rows)))) for rows in slices(columns))

    return Catalogue(name, table.schema, chunks, slices)


def _folded(name: str) -> str:
    return re.sub(r"[\s_]+", "_", name.strip()).casefold()
