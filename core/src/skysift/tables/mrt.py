"""The journals' machine-readable table.

astropy's writer cannot write an empty table or fill in the header, so the few lines are made here.
"""

import json
import re
import textwrap
from pathlib import Path

import pyarrow as pa

from skysift.tables.conversion import PROVENANCE_KEY, note_of, unit_of

RULE = "-" * 80
LEAD_WIDTH = 41
FLOAT_WIDTH = 11


def write_mrt(table: pa.Table, path: Path) -> None:
    provenance = json.loads(note_of(table.schema, PROVENANCE_KEY.decode()) or "{}")
    columns, descriptions, start = [], [], 1
    for field, column in zip(table.schema, table.columns, strict=True):
        cells, format = _cells(field, column)
        # A format is wider than its decimals, even with no cell to show.
        width = max([FLOAT_WIDTH if "." in format else 1, *map(len, cells)])
        columns.append([cell.ljust(width) if format == "A{}" else cell.rjust(width) for cell in cells])
        label = _words(field.name).replace(" ", "_")
        lead = f"{start:4d}-{start + width - 1:3d} {format.format(width):6s} {_unit(field):6s} {label:17s} "
        meaning = ("? " if column.null_count else "") + _words(note_of(field, "description") or field.name)
        descriptions.append(lead + ("\n" + " " * len(lead)).join(textwrap.wrap(meaning, 80 - LEAD_WIDTH)))
        start += width + 1
    version = provenance.get("versions", {}).get("skysift-core")
    heading = {
        "Title": provenance.get("title", "Stars scored with Skysift"),
        "Authors": provenance.get("authors", "Skysift"),
        "Table": provenance.get("caption", f"{len(table)} rows.")
        + (f" Made with Skysift {version}." if version else ""),
    }
    lines = [
        *(textwrap.fill(f"{key}: {words}", 80, subsequent_indent="    ") for key, words in heading.items()),
        "=" * 80,
        f"Byte-by-byte Description of file: {path.name}",
        RULE,
        "   Bytes Format Units  Label             Explanations",
        RULE,
        *descriptions,
        RULE,
        *(" ".join(row) for row in zip(*columns, strict=True)),
    ]
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")


def _cells(field: pa.Field, column: pa.ChunkedArray) -> tuple[list[str], str]:
    """The cells as text, and the Fortran format with a place for its width."""
    values = column.to_pylist()
    if pa.types.is_floating(field.type):
        style, format = (".8f", "F{}.8") if unit_of(field) == "deg" else (".7E", "E{}.7")
        return ["" if value is None or value != value else f"{value:{style}}" for value in values], format
    if pa.types.is_integer(field.type) or pa.types.is_boolean(field.type):
        return ["" if value is None else str(int(value)) for value in values], "I{}"
    return ["" if value is None else _words(str(value)) for value in values], "A{}"


def _unit(field: pa.Field) -> str:
    from astropy.units import Unit

    try:
        return Unit(unit_of(field)).to_string("cds")
    except ValueError:
        return "---"


def _words(text: str) -> str:
    return re.sub(r"\s", " ", text)
