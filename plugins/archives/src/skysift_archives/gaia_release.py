"""Which Gaia release a column of ids is from. One number may name different stars in two releases."""

import re

import pyarrow as pa
import pyarrow.compute as pc

from skysift.tables import note_of, text
from skysift_archives.star_table import StarTable, single_spaced

DESIGNATION = r"(?i)^gaia[ _]*e?dr(?P<release>\d)[ _]+(?P<id>\d+)$"
DESIGNATION_NAMES = ("designation", "DR2Name", "DR3Name", "EDR3Name")
ID_WORD = "(?:source|id|name|desig)"
# Finds the release in a column name whose punctuation has been removed. It must not match the releases of
# other surveys, as in lamost_dr2_gaia_id.
IN_NAME = rf"(?:gaia{ID_WORD}*|^{ID_WORD}+|^(?=e?dr\d{ID_WORD}))e?dr([1-4])(?!0)"
IN_DESCRIPTION = r"(?i)gaia\W*e?dr(\d)"
OF_EPOCH: dict[float | None, str] = {2015.5: "2", 2016.0: "3"}


def gaia_releases(table: StarTable, rows: pa.Table, column: str) -> set[str]:
    """Return the Gaia releases that a column of ids comes from. EDR3 counts as DR3, whose ids it shares.

    The column's name and values are tried first, then its description, any designations and the epoch.
    """
    column = table.column(column)
    name, place = re.sub(r"[\W_]", "", column.lower()), f"{table.name}: {column}"
    numerals = {*re.findall(IN_NAME, name)}
    if not pa.types.is_integer(rows[column].type):
        numerals |= _numerals(pc.extract_regex(single_spaced(text(rows[column], place)), DESIGNATION))
    if not numerals:
        hints = {*re.findall(IN_DESCRIPTION, note_of(rows.field(column), "description"))}
        if name in ("sourceid", "source"):
            hints |= _of_designations(table, rows, column) | {*OF_EPOCH.get(table.epoch(rows), "")}
        numerals = hints if len(hints) == 1 else set()
    return {f"dr{numeral}" for numeral in numerals}


def _of_designations(table: StarTable, rows: pa.Table, column: str) -> set[str]:
    """Return the releases named in any designation column that holds the same ids as `column`."""
    numerals = set()
    for other in filter(None, map(table.first.find, DESIGNATION_NAMES)):
        parts = pc.extract_regex(text(rows[other]), DESIGNATION)
        if pc.all(pc.equal(pc.struct_field(parts, "id"), text(rows[column]))).as_py():
            numerals |= _numerals(parts)
    return numerals


def _numerals(designations: pa.StructArray) -> set[str]:
    return {*designations.drop_null().field("release").unique().to_pylist()}
