"""Writes a FITS binary table chunk by chunk."""

from collections.abc import Sequence
from math import prod
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from skysift_tables.columns.conversion import note_of, shape_of
from skysift_tables.columns.numpy_columns import elements_of, lengths_of
from skysift_tables.errors import InputError
from skysift_tables.formats.fits.columns import POINTER_TYPES, STORED_TYPES
from skysift_tables.formats.fits.table import BLOCK_BYTES, NOTE_CARDS
from skysift_tables.formats.plain_columns import Chunks, cannot_hold
from skysift_tables.formats.stored_columns import StoredColumn, StoredTable, unit_in

if TYPE_CHECKING:
    from astropy.io.fits import Header

LONGEST_NAME = 68
MOST_COLUMNS = 999
# FITS text is printable ASCII, and spaces at its end are padding. Most programs drop those at its start too.
UNSAFE_TEXT = r"[^ -~]|^ | $"
CODES = {
    pa.bool_(): "L",
    pa.uint8(): "B",
    pa.int16(): "I",
    pa.int32(): "J",
    pa.int64(): "K",
    pa.float32(): "E",
    pa.float64(): "D",
    pa.string(): "A",
}
POINTER = "Q"


def write_fits(chunks: Chunks, path: Path) -> None:
    from astropy.io import fits

    table = StoredTable(chunks, path.name, UNSAFE_TEXT)
    _check(table.columns, path.name)
    header = _header(table)
    with path.open("wb") as file:
        file.write(fits.PrimaryHDU().header.tostring().encode())
        row_offset = file.tell() + len(header.tostring())
        heap_offset = row_offset + header["NAXIS1"] * table.rows
        for cells in table.chunks():
            rows, heap = _encode(table.columns, cells, header["PCOUNT"])
            file.seek(row_offset)
            row_offset += file.write(rows)
            file.seek(heap_offset + header["PCOUNT"])
            header["PCOUNT"] += file.write(heap)
        # Pad with zeros to a whole number of FITS blocks.
        if remainder := file.tell() % BLOCK_BYTES:
            file.write(bytes(BLOCK_BYTES - remainder))
        # The header goes in last, when the size of the heap is known.
        file.seek(BLOCK_BYTES)
        file.write(header.tostring().encode())


def _check(columns: Sequence[StoredColumn], place: str) -> None:
    if len(columns) > MOST_COLUMNS:
        raise InputError(
            f"{place}: FITS allows {MOST_COLUMNS} columns, not {len(columns):,}. Write .parquet."
        )
    for column in columns:
        name = column.field.name
        if len(name.replace("'", "''")) > LONGEST_NAME:
            raise InputError(
                f"{name}: FITS allows {LONGEST_NAME} characters in a name. Shorten it, or write .parquet."
            )
        if _varies(column) and column.type == pa.string():
            raise cannot_hold(place, column.field, "lists of text, or of integers beyond 64 signed bits")


def _header(table: StoredTable) -> "Header":
    from astropy.io import fits

    header = fits.BinTableHDU().header
    header.update(NAXIS1=sum(map(_width, table.columns)), NAXIS2=table.rows, TFIELDS=len(table.columns))
    for number, column in enumerate(table.columns, 1):
        header.extend((f"{card}{number}", value) for card, value in _cards(column).items())
    header["LONGSTRN"] = "OGIP 1.0", "Long strings go on in CONTINUE cards"
    header["SKYSIFT"] = table.provenance
    return header


def _cards(column: StoredColumn) -> dict[str, str | int]:
    code, axes = CODES[column.type], _axes(column)
    form = f"{POINTER}{code}({column.longest_list})" if _varies(column) else f"{prod(axes)}{code}"
    cards: dict[str, str | int] = {
        "TTYPE": column.field.name,
        "TFORM": form if axes or _varies(column) else code,
    }
    if len(axes) > 1:
        cards["TDIM"] = f"({','.join(map(str, axes))})"
    if column.null is not None:
        cards["TNULL"] = column.null
    notes = {note: note_of(column.field, note) for note in NOTE_CARDS}
    notes["unit"] = unit_in("fits", notes["unit"]) or notes["unit"]
    return cards | {NOTE_CARDS[note]: words for note, words in notes.items() if words}


def _varies(column: StoredColumn) -> bool:
    return pa.types.is_list(column.field.type)


def _axes(column: StoredColumn) -> list[int]:
    """Return a cell's dimensions in FITS order, fastest-varying first. For text, that is its length."""
    text_axis = [column.characters] if column.type == pa.string() else []
    return [*text_axis, *reversed(shape_of(column.field))]


def _width(column: StoredColumn) -> int:
    if _varies(column):
        return 2 * np.dtype(POINTER_TYPES[POINTER]).itemsize
    return prod(_axes(column)) * np.dtype(STORED_TYPES[CODES[column.type]]).itemsize


def _encode(
    columns: Sequence[StoredColumn], chunk: Sequence[pa.Array], heap_start: int
) -> tuple[bytes, bytes]:
    """Return the bytes of these rows, and the bytes to append to a heap that is `heap_start` bytes long."""
    lines, heap = [], bytearray()
    for column, cells in zip(columns, chunk, strict=True):
        stored = _stored_values(column, elements_of(cells))
        if _varies(column):
            lengths = lengths_of(cells)
            starts = heap_start + len(heap) + (np.cumsum(lengths) - lengths) * stored.itemsize
            heap += stored.tobytes()
            stored = np.column_stack([lengths, starts]).astype(POINTER_TYPES[POINTER])
        lines.append(stored.view(np.uint8).reshape(len(cells), _width(column)))
    return np.hstack(lines).tobytes(), bytes(heap)


def _stored_values(column: StoredColumn, values: pa.Array) -> np.ndarray:
    """Convert to the stored type.

    A blank becomes an empty string for text, a zero byte for booleans, TNULL for integers and NaN for floats.
    """
    if column.type == pa.string():
        return values.fill_null("").to_numpy(zero_copy_only=False).astype(f"S{column.characters}")
    if column.type == pa.bool_():
        values = pc.if_else(values, ord("T"), ord("F")).fill_null(0)
    elif column.null is not None:
        values = values.fill_null(column.null)
    return values.to_numpy(zero_copy_only=False).astype(STORED_TYPES[CODES[column.type]])
