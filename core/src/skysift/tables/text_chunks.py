"""A text table in chunks of whole rows."""

from collections.abc import Iterator, Sequence
from functools import partial
from io import BufferedIOBase
from pathlib import Path

import pyarrow as pa

from skysift.tables import chunks
from skysift.tables.chunks import Chunk, explaining, is_gzipped, open_bytes
from skysift.tables.delimited import Dialect

MOST_LINES_IN_A_CELL = 1000


def text_chunks(path: Path, dialect: Dialect, columns: Sequence[str]) -> Iterator[Chunk]:
    with explaining(path, "CSV"), open_bytes(path) as file:
        start = file.seek(dialect.body_start)
        for rows in _blocks_of_rows(file):
            # A worker cannot seek in a gzipped file, so there it is handed the bytes.
            body = rows if is_gzipped(path) else range(start, start + len(rows))
            yield partial(_parse, path, dialect, columns, body)
            start += len(rows)
            if dialect.vizier and any(mark in b"\n" + rows for mark in (b"\n#RESOURCE", b"\n#Table")):
                return


def _blocks_of_rows(file: BufferedIOBase) -> Iterator[bytes]:
    block = file.read(chunks.CHUNK_BYTES)
    while more := file.read(chunks.CHUNK_BYTES):
        if end := _end_of_rows(block):
            yield block[:end]
        block = block[end:] + more
    yield block


def _end_of_rows(block: bytes) -> int:
    """Just past the last line break outside quotes."""
    newline = b"\n" if b"\n" in block else b"\r"
    last = end = block.rfind(newline) + 1
    quotes = block.count(b'"', 0, end)
    for _ in range(MOST_LINES_IN_A_CELL):
        if quotes % 2 == 0:
            return end
        start = block.rfind(newline, 0, end - 1) + 1
        end, quotes = start, quotes - block.count(b'"', start, end)
    # The odd quote opened no cell: it stands for arcseconds, say.
    return last


def _parse(path: Path, dialect: Dialect, columns: Sequence[str], body: bytes | range) -> pa.Table:
    with explaining(path, "CSV"):
        if isinstance(body, range):
            with path.open("rb") as file:
                file.seek(body.start)
                body = file.read(len(body))
        return dialect.parse(body, columns)
