"""Opens one table of a VOTable, through astropy."""

import re
import warnings
from base64 import b64decode
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING
from xml.etree import ElementTree

import pyarrow as pa
import pyarrow.compute as pc

from skysift_tables.catalogue import Catalogue, in_memory
from skysift_tables.columns.conversion import PROVENANCE_KEY, from_astropy
from skysift_tables.errors import InputError
from skysift_tables.files.unpacking import read_whole
from skysift_tables.formats.fits.table import FitsTable, extensions_of
from skysift_tables.formats.table_choice import choose_table
from skysift_tables.formats.votable_notes import column_notes
from skysift_tables.formats.votable_parsing import parse_votable

if TYPE_CHECKING:
    from astropy.io.votable.tree import TableElement, VOTableFile

InlineFits = tuple[bytes, int]
"""A FITS file that holds a table's rows, and the number of their extension."""


def open_votable(path: Path, table: str | None = None) -> Catalogue:
    content, inline_fits = _without_inline_fits(read_whole(path))
    document = parse_votable(content, path.name)
    statuses = {info.value: info.content for info in document.iter_info() if info.name == "QUERY_STATUS"}
    if "ERROR" in statuses:
        reason = (statuses["ERROR"] or "").strip()
        raise InputError(f"{path.name}: holds the archive's error, not stars: {reason:.200}. Query again.")
    if not (tables := [*document.iter_tables()]):
        raise InputError(f"{path.name}: this VOTable holds no table. Check the query that made it.")
    index, caution = choose_table([one.name or one.ID or "" for one in tables], table, path.name)
    cautions = [
        "the archive cut this result short at its row limit" if "OVERFLOW" in statuses else "",
        caution,
    ]
    rows = _to_arrow(document, tables[index])
    if index in inline_fits:
        rows = _rows_from_fits(*inline_fits[index], rows.schema, path.name)
    provenance = next((info.value for info in document.iter_info() if info.name == "skysift"), "")
    notes = {b"caution": "; ".join(filter(None, cautions)), PROVENANCE_KEY: provenance}
    return in_memory(path.name, rows.replace_schema_metadata(notes))


def _to_arrow(document: "VOTableFile", table: "TableElement") -> pa.Table:
    with warnings.catch_warnings(action="ignore"):
        stars = table.to_table(use_names_over_ids=True)
    for name, notes in zip(stars.colnames, column_notes(document, table), strict=True):
        # Older archives give a single number arraysize="1".
        if stars[name].shape[1:] == (1,):
            stars[name] = stars[name][:, 0]
        stars[name].description = notes["description"]
        stars[name].meta["frame"] = notes["frame"]
    rows = from_astropy(stars)
    return pa.table([_blank_if_empty(column) for column in rows.columns], schema=rows.schema)


def _blank_if_empty(column: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.if_else(pc.equal(column, ""), None, column) if pa.types.is_string(column.type) else column


def _without_inline_fits(content: bytes) -> tuple[bytes, dict[int, InlineFits]]:
    """Remove rows that are stored as a base64 FITS file, which astropy cannot read.

    Return the remaining XML, and the FITS files keyed by the index of their table.
    """
    if not re.search(rb"[<:]FITS[\s>]", content):
        return content, {}
    root, found = ElementTree.fromstring(content), {}
    for index, table in enumerate(root.iterfind(".//{*}TABLE")):
        fits, stream = table.find("{*}DATA/{*}FITS"), table.find("{*}DATA/{*}FITS/{*}STREAM")
        if fits is not None and stream is not None and stream.get("encoding") == "base64" and stream.text:
            found[index] = b64decode(stream.text), int(fits.get("extnum", 1))
            table[:] = [child for child in table if fits not in child]
    return ElementTree.tostring(root), found


def _rows_from_fits(content: bytes, extension: int, schema: pa.Schema, place: str) -> pa.Table:
    """The values of the FITS table, with the names and notes of the VOTable."""
    file = BytesIO(content)
    stored = FitsTable.of([*extensions_of(file)][extension], place)
    columns = stored.read(file, range(len(stored.columns)), range(stored.rows))
    fields = [field.with_type(column.type) for field, column in zip(schema, columns, strict=True)]
    return pa.table(columns, schema=pa.schema(fields))
