"""Parquet in chunks of one size, whatever the size of its row groups."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice
from math import ceil
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from skysift.tables.chunks import Chunk, chunk_rows, explaining

# A row group can only be read from its start. Up to this many chunks, each worker reads its own way
# in; a larger group is read once, by the process that hands out the chunks.
MOST_CHUNKS_TO_PASS = 8


def parquet_chunks(path: Path, columns: Sequence[str]) -> Iterator[Chunk]:
    with explaining(path, "Parquet"):
        metadata = pq.read_metadata(path)
    sizes = [metadata.row_group(group).num_rows for group in range(metadata.num_row_groups)]
    for groups, rows in _gathered(sizes, chunk_rows(columns)):
        count = ceil(rows / chunk_rows(columns))
        if count <= 1:
            yield partial(read_parquet, path, columns, groups)
            continue
        parts = partial(_parts, path, columns, groups, ceil(rows / count))
        if count <= MOST_CHUNKS_TO_PASS:
            yield from (partial(_nth, parts, at) for at in range(count))
        else:
            yield from (partial(pa.table, part) for part in parts())


def read_parquet(path: Path, columns: Sequence[str], groups: Sequence[int] | None = None) -> pa.Table:
    with explaining(path, "Parquet"), pq.ParquetFile(path) as file:
        if groups is None:
            return file.read(columns)
        return file.read_row_groups(groups, columns, use_threads=False)


def _gathered(sizes: Sequence[int], most: int) -> Iterator[tuple[list[int], int]]:
    """Runs of row groups with their row count, which exceeds `most` only for a group alone."""
    groups, rows = list[int](), 0
    for group, size in enumerate(sizes):
        if rows and rows + size > most:
            yield groups, rows
            groups, rows = [], 0
        groups.append(group)
        rows += size
    yield groups, rows


def _parts(path: Path, columns: Sequence[str], groups: Sequence[int], rows: int) -> Iterator[pa.Table]:
    with explaining(path, "Parquet"), pq.ParquetFile(path, buffer_size=2**20, pre_buffer=False) as file:
        for batch in file.iter_batches(rows, groups, columns, use_threads=False):
            yield pa.table(batch)


def _nth(parts: partial[Iterator[pa.Table]], at: int) -> pa.Table:
    return next(islice(parts(), at, None))
