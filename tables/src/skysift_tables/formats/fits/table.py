"""A FITS table as its header describes it, from which any rows and columns can be read.

Rows are read a block at a time, and not through astropy's memory map. The map is up to twice as fast, but
its resident memory grows to the size of the file, and reading is a small part of a scan's time.
"""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from io import BufferedIOBase, BytesIO
from math import prod
from typing import TYPE_CHECKING, Self

import numpy as np
import pyarrow as pa

from skysift_tables import chunks
from skysift_tables.columns.conversion import with_notes, with_shape
from skysift_tables.columns.declared_frames import frame_in_header
from skysift_tables.errors import InputError
from skysift_tables.formats.fits.columns import AsciiColumn, BinaryColumn, FitsColumn

if TYPE_CHECKING:
    from astropy.io.fits import Header

BLOCK_BYTES = 2880
CARD_BYTES = 80
MOST_HEADER_BLOCKS = 10_000
# TUCD and TCOMM are the conventions of TOPCAT. TFRAM is Skysift's own.
NOTE_CARDS = {"unit": "TUNIT", "ucd": "TUCD", "description": "TCOMM", "frame": "TFRAM"}
UNREAD_CONVENTIONS = {
    "ZTABLE": "is tile-compressed. Unpack it with funpack.",
    "XT_ICOL": "has over 999 columns, in a form that only TOPCAT reads. Save it there as CSV or Parquet.",
}


@dataclass(frozen=True)
class Extension:
    header: "Header"
    start: int
    """The byte of the file at which its data begin."""

    @property
    def is_table(self) -> bool:
        kind = self.header.get("XTENSION")
        return kind in ("BINTABLE", "A3DTABLE", "TABLE") and not self.header.get("ZIMAGE")


def extensions_of(file: BufferedIOBase) -> Iterator[Extension]:
    """The primary header and each extension. The file is only read forwards, as it may be compressed."""
    from astropy.io.fits import Header

    while blocks := _header_blocks(file):
        with warnings.catch_warnings(action="ignore"):
            header = Header.fromfile(BytesIO(blocks))
        start = file.tell()
        if header.data_size:
            _read_exactly(file, start + header.data_size - 1, 1)
        file.seek(start + header.data_size_padded)
        yield Extension(header, start)


def _header_blocks(file: BufferedIOBase) -> bytes:
    """Empty at the end of the file, or where stray bytes follow its last extension."""
    blocks = [file.read(BLOCK_BYTES)]
    if not blocks[0].startswith((b"SIMPLE", b"XTENSION")):
        return b""
    while not any(blocks[-1].startswith(b"END     ", at) for at in range(0, BLOCK_BYTES, CARD_BYTES)):
        if len(blocks) > MOST_HEADER_BLOCKS:
            raise ValueError("a header has no END card")
        blocks.append(_read_exactly(file, file.tell(), BLOCK_BYTES))
    return b"".join(blocks)


def _read_exactly(file: BufferedIOBase, start: int, size: int) -> bytes:
    file.seek(start)
    content = file.read(size)
    if len(content) < size:
        raise ValueError("it ends before its header says that it should")
    return content


@dataclass(frozen=True)
class FitsTable:
    fields: Sequence[pa.Field]
    columns: Sequence[FitsColumn]
    rows: int
    row_bytes: int
    start: int
    heap: range
    """The bytes of the file that hold the arrays of varying length."""
    by_column: bool
    """Whether the file has one row, with a whole column in each cell, as IDL and TOPCAT's colfits write."""

    @classmethod
    def of(cls, extension: Extension, place: str) -> Self:
        header, start = extension.header, extension.start
        for card, problem in UNREAD_CONVENTIONS.items():
            if header.get(card):
                raise InputError(f"{place}: its table {problem}")
        columns, rows, row_bytes = _columns_of(header), header["NAXIS2"], header["NAXIS1"]
        if any(column.offset + column.width > row_bytes for column in columns):
            raise ValueError("its columns are wider than its rows")
        heap = range(start + header.get("THEAP", rows * row_bytes), start + header.data_size)
        by_column = rows == 1 and "SKYSIFT" not in header and _are_whole_columns(columns)
        if by_column:
            rows = next(column.shape[0] for column in columns if column.width)
            columns = [column.along_first_axis() for column in columns if isinstance(column, BinaryColumn)]
        fields = [_field_of(header, number, column) for number, column in enumerate(columns, 1)]
        return cls(fields, columns, rows, row_bytes, start, heap, by_column)

    def needs_seeking(self, indices: Sequence[int]) -> bool:
        """Whether successive rows of these columns lie in several parts of the file."""
        return self.by_column or any(self.columns[index].pointer for index in indices)

    def values_per_row(self, indices: Sequence[int]) -> int:
        """An array counts as its elements, and those of varying length as the heap's bytes for one row."""
        columns = [self.columns[index] for index in indices]
        in_heap = len(self.heap) // max(self.rows, 1) if any(column.pointer for column in columns) else 0
        return sum(prod(column.shape) for column in columns) + in_heap

    def read(self, file: BufferedIOBase, indices: Sequence[int], rows: range) -> list[pa.Array]:
        return self.decode(indices, self.cut(file, indices, rows), file)

    def cut(self, file: BufferedIOBase, indices: Sequence[int], rows: range) -> list[np.ndarray]:
        """The bytes of each of these columns, with a line for each row."""
        columns = [self.columns[index] for index in indices]
        if self.by_column:
            return [_read_lines(file, self.start + column.offset, column.width, rows) for column in columns]
        cells = [np.empty((len(rows), column.width), np.uint8) for column in columns]
        step = max(1, chunks.CHUNK_BYTES // max(self.row_bytes, 1))
        for at in range(0, len(rows), step):
            lines = _read_lines(file, self.start, self.row_bytes, rows[at : at + step])
            for column, wanted in zip(columns, cells, strict=True):
                wanted[at : at + step] = lines[:, column.offset : column.offset + column.width]
        return cells

    def decode(
        self, indices: Sequence[int], cells: Sequence[np.ndarray], file: BufferedIOBase
    ) -> list[pa.Array]:
        read_heap = partial(self._read_heap, file)
        return [self.columns[index].decode(own, read_heap) for index, own in zip(indices, cells, strict=True)]

    def _read_heap(self, file: BufferedIOBase, start: int, stop: int) -> bytes:
        if stop > len(self.heap):
            raise ValueError("an array lies beyond the end of its table")
        return _read_exactly(file, self.heap.start + start, stop - start) if stop else b""


def _read_lines(file: BufferedIOBase, start: int, width: int, rows: range) -> np.ndarray:
    content = _read_exactly(file, start + rows.start * width, len(rows) * width)
    return np.frombuffer(content, np.uint8).reshape(len(rows), width)


def _columns_of(header: "Header") -> list[FitsColumn]:
    numbers = range(1, header["TFIELDS"] + 1)
    if header["XTENSION"] == "TABLE":
        return [AsciiColumn.from_header(header, number) for number in numbers]
    columns, offset = list[FitsColumn](), 0
    for number in numbers:
        columns.append(BinaryColumn.from_header(header, number, offset))
        offset += columns[-1].width
    return columns


def _are_whole_columns(columns: Sequence[FitsColumn]) -> bool:
    """Whether the cells are all arrays of one length. Bits cannot be split into rows of whole bytes."""
    lengths = {column.shape[:1] for column in columns if column.width}
    return len(lengths) == 1 and lengths != {()} and all(column.code != "X" for column in columns)


def _field_of(header: "Header", number: int, column: FitsColumn) -> pa.Field:
    empty = column.decode(np.empty((0, column.width), np.uint8), lambda start, stop: b"")
    field = pa.field(_words(header, f"TTYPE{number}") or f"col{number}", empty.type)
    notes = {note: _words(header, f"{card}{number}") for note, card in NOTE_CARDS.items()}
    notes["frame"] = notes["frame"] or frame_in_header(header, number)
    return with_shape(with_notes(field, **notes), column.shape)


def _words(header: "Header", card: str) -> str:
    value = header.get(card)
    return "" if value is None else str(value).strip()
