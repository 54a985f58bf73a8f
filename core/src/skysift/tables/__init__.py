"""Catalogues in and out. Inside they are Arrow tables, whose fields carry units, UCDs and descriptions."""

from skysift.tables.catalogue import Catalogue
from skysift.tables.cells import identifiers, numbers, text
from skysift.tables.chunks import Chunk
from skysift.tables.conversion import described, from_astropy, note_of, to_astropy, unit_of
from skysift.tables.inputs import Input, as_input, expand, name_of, require_files
from skysift.tables.layout import Layout, read_identities
from skysift.tables.opening import open_catalogues, read_table
from skysift.tables.positions import Positions, find_positions
from skysift.tables.star_columns import identity_columns
from skysift.tables.writing import check_table_output, write_chunks, write_table

__all__ = [
    "Catalogue",
    "Chunk",
    "Input",
    "Layout",
    "Positions",
    "as_input",
    "check_table_output",
    "described",
    "expand",
    "find_positions",
    "from_astropy",
    "identifiers",
    "identity_columns",
    "name_of",
    "note_of",
    "numbers",
    "open_catalogues",
    "read_identities",
    "read_table",
    "require_files",
    "text",
    "to_astropy",
    "unit_of",
    "write_chunks",
    "write_table",
]
