"""Finds the ids and positions in a list of objects, which may be only a column of names."""

import logging
from collections.abc import Sequence

import pyarrow as pa

from skysift_tables.catalogue import Catalogue
from skysift_tables.columns.cells import text
from skysift_tables.columns.conversion import note_of
from skysift_tables.columns.id_names import ID_NAMES
from skysift_tables.formats.table_choice import SEVERAL_TABLES
from skysift_tables.layout import Layout
from skysift_tables.positions import find_positions


def list_layout(catalogue: Catalogue, id_names: Sequence[str] = ID_NAMES) -> tuple[Layout, pa.Array | None]:
    """Find the id and position columns of a list of objects. Return its `Layout` and any extra id.

    A bare list of names has no header, so its first name may have been read as the column's name. That name
    is then returned as an array of one id. Otherwise the second value is None.
    """
    positions, id, header = find_positions(catalogue), catalogue.find(*id_names), None
    caution = note_of(catalogue.schema, "caution")
    # In a file with several tables, a single column with an unknown name is more likely a page of notes.
    if not id and not positions and len(catalogue.schema) == 1 and SEVERAL_TABLES not in caution:
        id = catalogue.schema.names[0]
        header = text(pa.array([id]))
    if not id and not positions:
        raise catalogue.error("no ids or positions. Name a column id, or name two columns ra and dec.")
    if caution:
        # Warn, because the listed stars that were not read would be reported as new.
        logging.getLogger(__name__).warning("%s: %s", catalogue.name, caution)
    return Layout(catalogue.name, id, positions), header
