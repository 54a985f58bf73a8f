"""Writes a VOTable chunk by chunk.

Astropy's writer stores booleans as bits, which cannot be blank, and loses the blanks inside arrays of
varying length.
"""

from pathlib import Path
from typing import TYPE_CHECKING, TextIO

import pyarrow as pa
import pyarrow.compute as pc

from skysift_tables.columns.conversion import note_of, shape_of, unit_of
from skysift_tables.columns.declared_frames import VOTABLE_SYSTEMS
from skysift_tables.columns.numpy_columns import elements_of, is_list, with_elements
from skysift_tables.formats.plain_columns import Chunks, cannot_hold, joined_lines
from skysift_tables.formats.stored_columns import StoredColumn, StoredTable, unit_in

if TYPE_CHECKING:
    from astropy.utils.xml.writer import XMLWriter

# XML does not allow control characters, and its readers strip spaces from the ends of a cell.
UNSAFE_TEXT = "[\\x00-\\x1f\\x7f-\\x9f\ufffe\uffff]|^ | $"
DATATYPES = {
    pa.bool_(): "boolean",
    pa.uint8(): "unsignedByte",
    pa.int16(): "short",
    pa.int32(): "int",
    pa.int64(): "long",
    pa.float32(): "float",
    pa.float64(): "double",
    pa.string(): "unicodeChar",
}


def write_votable(chunks: Chunks, path: Path) -> None:
    from astropy.utils.xml.writer import XMLWriter

    table = StoredTable(chunks, path.name, UNSAFE_TEXT)
    with path.open("w", encoding="utf-8") as file:
        xml = XMLWriter(file)
        file.write('<?xml version="1.0" encoding="utf-8"?>\n')
        with xml.tag("VOTABLE", version="1.4", xmlns="http://www.ivoa.net/xml/VOTable/v1.3"):
            if table.provenance:
                xml.element("INFO", name="skysift", value=table.provenance)
            with xml.tag("RESOURCE", type="results"):
                systems = _write_systems(xml, table, path.name)
                with xml.tag("TABLE", nrows=str(table.rows)):
                    for column in table.columns:
                        _write_field(xml, column, systems, path.name)
                    _write_rows(file, table)


def _write_rows(file: TextIO, table: StoredTable) -> None:
    file.write("<DATA><TABLEDATA>\n")
    for chunk in table.chunks():
        rows = joined_lines(map(_cells, table.columns, chunk), "</TD><TD>")
        file.writelines(f"<TR><TD>{row}</TD></TR>\n" for row in rows)
    file.write("</TABLEDATA></DATA>\n")


def _write_systems(xml: "XMLWriter", table: StoredTable, place: str) -> dict[str, str]:
    """Writes a COOSYS for each frame, and returns their IDs."""
    systems: dict[str, str] = {}
    for column in table.columns:
        frame = note_of(column.field, "frame")
        if frame and frame not in systems:
            name, _, equinox = frame.partition(":")
            if name not in VOTABLE_SYSTEMS:
                raise cannot_hold(place, column.field, f"coordinates in the frame {name}")
            systems[frame] = f"frame{len(systems) + 1}"
            xml.element(
                "COOSYS", attrib=_non_empty(ID=systems[frame], system=VOTABLE_SYSTEMS[name], equinox=equinox)
            )
    return systems


def _write_field(xml: "XMLWriter", column: StoredColumn, systems: dict[str, str], place: str) -> None:
    field, is_text = column.field, column.type == pa.string()
    if is_text and is_list(field.type):
        raise cannot_hold(place, field, "lists of text, or of integers beyond 64 signed bits")
    varies = is_text or pa.types.is_list(field.type)
    attributes = _non_empty(
        name=field.name,
        datatype=DATATYPES[column.type],
        arraysize="*" if varies else "x".join(map(str, reversed(shape_of(field)))),
        unit=unit_in("vounit", unit_of(field)) or unit_of(field),
        ucd=note_of(field, "ucd"),
        ref=systems.get(note_of(field, "frame"), ""),
    )
    with xml.tag("FIELD", attrib=attributes):
        if description := note_of(field, "description"):
            xml.element("DESCRIPTION", description)
        if column.null is not None:
            xml.element("VALUES", null=str(column.null))


def _non_empty(**attributes: str) -> dict[str, str]:
    return {name: value for name, value in attributes.items() if value}


def _cells(column: StoredColumn, cells: pa.Array) -> pa.Array:
    values = elements_of(cells)
    words, blank = values.cast(pa.string()), str(column.null)
    if column.type == pa.bool_():
        words, blank = pc.if_else(values, "T", "F"), "?"
    elif pa.types.is_floating(column.type):
        words, blank = _replaced(words, {"nan": "NaN", "inf": "+Inf", "-+": "-"}), "NaN"
    elif column.type == pa.string():
        words = _replaced(words, {"&": "&amp;", "<": "&lt;", ">": "&gt;"})
    if is_list(cells.type):
        words = pc.binary_join(with_elements(cells, words.fill_null(blank)).cast(pa.list_(pa.string())), " ")
    return words.fill_null("")


def _replaced(words: pa.Array, replacements: dict[str, str]) -> pa.Array:
    for old, new in replacements.items():
        words = pc.replace_substring(words, old, new)
    return words
