"""A text table in chunks of whole rows."""

from collections.abc import Iterator, Sequence
from functools import partial
from io import BufferedIOBase
from pathlib import Path

import pyarrow as pa

from skysift_tables import chunks
from skysift_tables.chunks import TablePiece
from skysift_tables.errors import InputError, explaining
from skysift_tables.files.unpacking import is_compressed, open_bytes
from skysift_tables.formats.csv.parsing import NEXT_VIZIER_TABLE, Dialect

MOST_LINE_BYTES = 2**20
MOST_LINES_IN_A_CELL = 1000


def text_pieces(path: Path, dialect: Dialect, columns: Sequence[str]) -> Iterator[TablePiece]:
    with explaining(path, "CSV"), open_bytes(path) as file:
        start, compressed = file.seek(dialect.body_start), is_compressed(path)
        for rows in _blocks_of_rows(file, dialect):
            # A worker cannot seek in a compressed file, so there it is handed the bytes.
            body = rows if compressed else range(start, start + len(rows))
            yield partial(_parse, path, dialect, columns, body)
            start += len(rows)
            if dialect.ruled and NEXT_VIZIER_TABLE.search(b"\n" + rows):
                return


def refuse_long_lines(lines: bytes, place: str) -> None:
    """Raise `InputError` if a line is longer than `MOST_LINE_BYTES`.

    For speed, each step jumps to the last line break within that many bytes.
    """
    start = 0
    while (reach := start + MOST_LINE_BYTES) <= len(lines):
        start = lines.rfind(b"\n", start, reach) + 1 or lines.rfind(b"\r", start, reach) + 1
        if not start:
            raise InputError(
                f"{place}: has a line of over {MOST_LINE_BYTES // 2**20} MiB, the limit for a text table. "
                "Check that it has one star a line, or save it as Parquet or FITS."
            )


def _blocks_of_rows(file: BufferedIOBase, dialect: Dialect) -> Iterator[bytes]:
    block = file.read(chunks.CHUNK_BYTES)
    while more := file.read(chunks.CHUNK_BYTES):
        refuse_long_lines(block, dialect.place)
        if end := _end_of_rows(block):
            yield block[:end]
        block = block[end:] + more
    refuse_long_lines(block, dialect.place)
    yield block


def _end_of_rows(block: bytes) -> int:
    """Return the offset just after the last line break that is outside quotes."""
    newline = b"\n" if b"\n" in block else b"\r"
    last = end = block.rfind(newline) + 1
    quotes = block.count(b'"', 0, end)
    for _ in range(MOST_LINES_IN_A_CELL):
        if quotes % 2 == 0:
            return end
        start = block.rfind(newline, 0, end - 1) + 1
        end, quotes = start, quotes - block.count(b'"', start, end)
    # The unmatched quotation mark does not open a cell. It may be the symbol for arcseconds.
    return last


def _parse(path: Path, dialect: Dialect, columns: Sequence[str], body: bytes | range) -> pa.Table:
    with explaining(path, "CSV"):
        if isinstance(body, range):
            with path.open("rb") as file:
                file.seek(body.start)
                body = file.read(len(body))
        return dialect.parse(body, columns)
