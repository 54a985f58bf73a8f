"""Writes a FITS table chunk by chunk. Astropy encodes each one, with the same column formats for all."""

import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from skysift.errors import InputError
from skysift.tables.conversion import PROVENANCE_KEY, note_of, to_astropy
from skysift.tables.fits_table import BLOCK_BYTES

if TYPE_CHECKING:
    from astropy.io.fits import BinTableHDU

LONGEST_NAME = 68


def write_fits(chunks: Callable[[], Iterable[pa.Table]], path: Path) -> None:
    rows, widths, blanks = 0, dict[int, int](), Counter[int]()
    for table in chunks():
        rows += len(table)
        for at, column in enumerate(table.columns):
            blanks[at] += column.null_count
            if not _is_number(column.type):
                widths[at] = max(widths.get(at, 1), pc.max(pc.binary_length(_utf8(column))).as_py() or 0)
    with path.open("wb") as file, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for table in chunks():
            hdu = _encode(table, widths, blanks)
            hdu.writeto(encoded := BytesIO())
            size = len(table) * hdu.header["NAXIS1"]
            start = encoded.tell() - size - -size % BLOCK_BYTES
            if not file.tell():
                _describe(hdu, table.schema)
                hdu.header["NAXIS2"] = rows
                file.write(encoded.getbuffer()[:BLOCK_BYTES])
                file.write(hdu.header.tostring().encode())
            file.write(encoded.getbuffer()[start : start + size])
        file.write(bytes(-file.tell() % BLOCK_BYTES))


def _encode(table: pa.Table, widths: Mapping[int, int], blanks: Mapping[int, int]) -> "BinTableHDU":
    from astropy.io import fits
    from astropy.table import Column, MaskedColumn, Table

    columns = []
    for at, (field, array) in enumerate(zip(table.schema, table.columns, strict=True)):
        if at in widths:
            column = Column(_utf8(array).to_numpy().astype(f"S{widths[at]}"))
        else:
            column = to_astropy(pa.table([array], schema=pa.schema([field]))).columns[0]
        if blanks[at] and pa.types.is_integer(field.type):
            limits = np.iinfo(column.dtype)
            column = MaskedColumn(column, fill_value=limits.min or limits.max)
        columns.append(column)
    names = [_in_ascii(name) for name in table.column_names]
    if long := [name for name in names if len(name.replace("'", "''")) > LONGEST_NAME]:
        raise InputError(
            f"{long[0]}: FITS allows {LONGEST_NAME} characters in a name. Shorten it, or write .parquet."
        )
    return fits.table_to_hdu(Table(columns, names=names, copy=False), character_as_bytes=True)


def _describe(hdu: "BinTableHDU", schema: pa.Schema) -> None:
    for at, field in enumerate(schema, 1):
        for card, key in (("TUCD", "ucd"), ("TCOMM", "description")):
            if value := note_of(field, key):
                hdu.header[f"{card}{at}"] = _in_ascii(value)
    if provenance := note_of(schema, PROVENANCE_KEY.decode()):
        hdu.header["SKYSIFT"] = provenance


def _is_number(type: pa.DataType) -> bool:
    return pa.types.is_floating(type) or pa.types.is_integer(type) or pa.types.is_boolean(type)


def _utf8(column: pa.ChunkedArray) -> pa.ChunkedArray:
    return column.cast(pa.string()).fill_null("").cast(pa.binary())


def _in_ascii(words: str) -> str:
    return words.encode("unicode_escape").decode()
