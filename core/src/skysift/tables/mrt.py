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


def write_mrt(table: pa.Table, path: Path) -> None:
    provenance = json.loads((table.schema.metadata or {}).get(PROVENANCE_KEY, "{}"))
    columns, descriptions, start = [], [], 1
    for field, column in zip(table.schema, table.columns, strict=True):
        cells, format = _cells(field, column)
        width = max(map(len, cells), default=1) or 1
        columns.append([cell.ljust(width) if format == "A{}" else cell.rjust(width) for cell in cells])
        blank = "? " if column.null_count else ""
        descriptions.append(
            f"{start:4d}-{start + width - 1:3d} {format.format(width):6s} {_unit(field):6s} "
            f"{_words(field.name).replace(' ', '_'):17s} {blank}{_words(note_of(field, 'description') or field.name)}"
        )
        start += width + 1
    versions = ", ".join(f"{name} {version}" for name, version in provenance.get("versions", {}).items())
    heading = {
        "Title": provenance.get("title", "Stars scored with Skysift"),
        "Authors": provenance.get("authors", "Skysift"),
        "Table": provenance.get("caption", f"{len(table)} rows")
        + (f" (made with {versions})" if versions else ""),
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
