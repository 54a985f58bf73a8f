"""Writes an ECSV table chunk by chunk.

Astropy's writer leaves a tab unquoted, trims text, and infers a column's type from the current chunk.
"""

import json
import re
import sys
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from skysift_tables.columns.conversion import PROVENANCE_KEY, note_of, shape_of
from skysift_tables.columns.numpy_columns import elements_of, is_list
from skysift_tables.errors import InputError
from skysift_tables.formats.plain_columns import Chunks, as_json, element_type, joined_lines, plain_table

# Readers trim a cell, split the file at every kind of line break, take `null` for a blank, and may remove
# an apostrophe that guards against formulas. A column with such text is stored as JSON, which ECSV allows.
FRAGILE_TEXT = "[\\x00-\\x08\\x0a-\\x1f\\x85\u2028\u2029]|^[ \t]|[ \t]$|^null$|^'[=+\\-@\t]"


def write_ecsv(chunks: Chunks, path: Path) -> None:
    rows, in_json = 0, set[int]()
    for chunk in chunks():
        table = plain_table(chunk, path.name)
        rows += len(table)
        in_json |= {at for at, column in enumerate(table.columns) if _needs_json(column.combine_chunks())}
    if not rows:
        # Astropy cannot read a typed array column that has no rows.
        in_json |= {at for at, field in enumerate(table.schema) if is_list(field.type)}
    with path.open("w", encoding="utf-8", newline="") as file:
        file.writelines(f"# {line}\n" for line in _header(table.schema, in_json))
        file.write(" ".join(_name(name, path.name) for name in table.column_names) + "\n")
        for chunk in chunks():
            table = plain_table(chunk, path.name)
            cells = [_cells(field, table.column(at), at in in_json) for at, field in enumerate(table.schema)]
            file.writelines(f"{row}\n" for row in joined_lines(cells, " "))


def _needs_json(cells: pa.Array) -> bool:
    values = elements_of(cells)
    if pa.types.is_string(values.type):
        return is_list(cells.type) or pc.match_substring_regex(values, FRAGILE_TEXT).true_count > 0
    # In a typed array of varying length, astropy would read a missing boolean as false.
    return pa.types.is_list(cells.type) and pa.types.is_boolean(values.type) and values.null_count > 0


def _header(schema: pa.Schema, in_json: set[int]) -> list[str]:
    from astropy.io.misc import yaml

    header: dict[str, Any] = {"datatype": [_column(field, at in in_json) for at, field in enumerate(schema)]}
    if provenance := note_of(schema, PROVENANCE_KEY.decode()):
        header["meta"] = {"skysift": json.loads(provenance)}
    return ["%ECSV 1.0", "---", *yaml.dump(header, sort_keys=False, width=sys.maxsize).splitlines()]


def _column(field: pa.Field, in_json: bool) -> dict[str, Any]:
    type = element_type(field)
    datatype = f"float{type.bit_width}" if pa.types.is_floating(type) else str(type)
    column: dict[str, Any] = {"name": field.name, "datatype": datatype}
    if in_json:
        column |= {"datatype": "string", "subtype": "json"}
    elif is_list(field.type):
        shape = json.dumps(shape_of(field) or [None], separators=(",", ":"))
        column |= {"datatype": "string", "subtype": datatype + shape}
    notes = {
        "unit": note_of(field, "unit"),
        "description": " ".join(note_of(field, "description").split()),
        "meta": {key: note for key in ("ucd", "frame") if (note := note_of(field, key))},
    }
    return column | {key: note for key, note in notes.items() if note}


def _name(name: str, place: str) -> str:
    if not name or not name.isprintable() or name != name.strip():
        raise InputError(
            f"{place}: ECSV cannot store the column name {name!r}. Rename it, or write .parquet."
        )
    return name if re.fullmatch(r"[\w.+-]+", name) else '"' + name.replace('"', '""') + '"'


def _cells(field: pa.Field, column: pa.ChunkedArray, in_json: bool) -> pa.Array:
    words = as_json(field, column) if in_json or is_list(field.type) else column.combine_chunks()
    if pa.types.is_string(words.type):
        words = pc.binary_join_element_wise('"', pc.replace_substring(words, '"', '""'), '"', "")
    elif pa.types.is_boolean(words.type):
        words = pc.if_else(words, "True", "False")
    return words.cast(pa.string()).fill_null('"null"' if in_json else '""')
