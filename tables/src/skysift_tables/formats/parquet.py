"""Parquet in chunks of one size, whatever the size of its row groups."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice
from math import ceil
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from skysift_tables.catalogue import Catalogue, in_memory
from skysift_tables.chunks import CHUNK_CELLS, TablePiece, chunk_rows
from skysift_tables.columns.conversion import note_of
from skysift_tables.errors import explaining
from skysift_tables.files.unpacking import is_compressed, read_whole
from skysift_tables.formats.astropy_metadata import as_astropy_wrote

# A row group can only be read from its start. If it has at most this many chunks, each worker reads and
# discards those before its own. A larger group is read once, by the process that hands out the chunks.
MOST_CHUNKS_TO_SKIP = 8

Reader = Callable[[], Iterator[pa.Table]]


def open_parquet(path: Path, table: str | None = None) -> Catalogue:
    if is_compressed(path):
        stored = in_memory(path.name, pq.read_table(pa.BufferReader(read_whole(path))))
    else:
        schema = pq.read_schema(path)
        stored = Catalogue(path.name, schema, partial(parquet_pieces, path), partial(stream_parquet, path))
    return as_astropy_wrote(stored, note_of(stored.schema, "table_meta_yaml"))


def parquet_pieces(path: Path, columns: Sequence[str]) -> Iterator[TablePiece]:
    for read, count in _runs(path, columns, threads=False):
        if count <= MOST_CHUNKS_TO_SKIP:
            yield from (partial(_nth, read, at) for at in range(count))
        else:
            yield from (partial(pa.table, table) for table in read())


def stream_parquet(path: Path, columns: Sequence[str]) -> Iterator[pa.Table]:
    for read, _ in _runs(path, columns, threads=True):
        yield from read()


def _runs(path: Path, columns: Sequence[str], threads: bool) -> Iterator[tuple[Reader, int]]:
    """For each large row group or run of small ones, yield a reader and the number of chunks it gives."""
    with explaining(path, "Parquet"):
        metadata = pq.read_metadata(path)
    sizes = [metadata.row_group(group).num_rows for group in range(metadata.num_row_groups)]
    most = min(chunk_rows(columns), ceil(CHUNK_CELLS / max(_array_elements_per_row(metadata, columns), 1)))
    for groups, rows in _gathered(sizes, most):
        count = max(1, ceil(rows / most))
        if count > MOST_CHUNKS_TO_SKIP:
            # These chunks are held in memory while they wait for a worker, so make them smaller.
            count *= 4
        yield partial(_read, path, columns, groups, ceil(rows / count) if count > 1 else None, threads), count


def _array_elements_per_row(metadata: pq.FileMetaData, columns: Sequence[str]) -> int:
    """Return the mean number of array elements in a row of these columns, over the whole file."""
    prefixes = tuple(f"{name}." for name in columns)
    leaves = [
        at
        for at, leaf in enumerate(metadata.schema)
        if leaf.max_repetition_level and leaf.path.startswith(prefixes)
    ]
    groups = range(metadata.num_row_groups)
    elements = sum(metadata.row_group(group).column(leaf).num_values for leaf in leaves for group in groups)
    return elements // max(metadata.num_rows, 1)


def _gathered(sizes: Sequence[int], most: int) -> Iterator[tuple[list[int], int]]:
    """Yield runs of consecutive row groups with their row counts. Only a single group can exceed `most`."""
    groups, rows = list[int](), 0
    for group, size in enumerate(sizes):
        if rows and rows + size > most:
            yield groups, rows
            groups, rows = [], 0
        groups.append(group)
        rows += size
    yield groups, rows


def _read(
    path: Path, columns: Sequence[str], groups: Sequence[int], rows: int | None, threads: bool
) -> Iterator[pa.Table]:
    """Read these row groups, either whole or `rows` rows at a time."""
    with explaining(path, "Parquet"), pq.ParquetFile(path, buffer_size=2**20, pre_buffer=False) as file:
        if rows is None:
            yield file.read_row_groups(groups, columns, use_threads=threads)
        else:
            yield from map(pa.table, file.iter_batches(rows, groups, columns, use_threads=threads))


def _nth(read: Reader, at: int) -> pa.Table:
    return next(islice(read(), at, None))
