"""Writes the machine-readable table (MRT) format of the AAS journals.

astropy's writer is not used, because it cannot write an empty table or fill in the header.
"""

import json
import textwrap
from collections.abc import Sequence
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from skysift_tables.columns.conversion import note_of, unit_of
from skysift_tables.columns.declared_frames import frame_in_words
from skysift_tables.columns.escaping import escaped_text
from skysift_tables.columns.numpy_columns import is_list
from skysift_tables.formats.plain_columns import Chunks, cannot_hold
from skysift_tables.formats.stored_columns import StoredTable, unit_in

RULE = "-" * 80
LEAD_WIDTH = 41
NOT_ASCII = "[^ -~]"
# Readers strip spaces from the ends of a cell, and do not take a line that begins with #, ------ or ======
# for a row.
UNSAFE_TEXT = f"{NOT_ASCII}|^[ #]| $|^-{{6}}|^={{6}}"
UNSAFE_LABEL = "[^!-~]"
# The characters of `-1.E-01` that are not digits after the point.
EXPONENT_WIDTH = 7


def write_mrt(chunks: Chunks, path: Path) -> None:
    table = StoredTable(chunks, path.name, UNSAFE_TEXT, unsafe_names=UNSAFE_LABEL)
    columns, descriptions, start = [], [], 1
    for column, parts in zip(table.columns, zip(*table.chunks(), strict=True), strict=True):
        if is_list(column.field.type):
            raise cannot_hold(path.name, column.field, "arrays")
        values = pa.concat_arrays(parts)
        if pa.types.is_floating(values.type) and pc.is_inf(values).true_count:
            raise cannot_hold(path.name, column.field, "an infinite number")
        cells, format, width = _cells(values)
        columns.append([cell.ljust(width) if format[0] == "A" else cell.rjust(width) for cell in cells])
        lead = f"{start:4d}-{start + width - 1:3d} {format:6s} "
        descriptions.append(_description(lead, column.field, has_blanks="" in cells))
        start += width + 1
    lines = [
        *_heading(table),
        "=" * 80,
        f"Byte-by-byte Description of file: {escaped_text(path.name, NOT_ASCII)}",
        RULE,
        "   Bytes Format Units  Label             Explanations",
        RULE,
        *descriptions,
        RULE,
        *(" ".join(row) for row in zip(*columns, strict=True)),
    ]
    path.write_text("\n".join(lines) + "\n", encoding="ascii")


def _heading(table: StoredTable) -> list[str]:
    provenance = json.loads(table.provenance or "{}")
    version = provenance.get("versions", {}).get("skysift-core")
    heading = {
        "Title": provenance.get("title", "Stars scored with Skysift"),
        "Authors": provenance.get("authors", "Skysift"),
        "Table": provenance.get("caption", f"{table.rows} rows.")
        + (f" Made with Skysift {version}." if version else ""),
    }
    lines = (escaped_text(" ".join(f"{key}: {words}".split()), NOT_ASCII) for key, words in heading.items())
    return [textwrap.fill(line, 80, subsequent_indent="    ") for line in lines]


def _description(lead: str, field: pa.Field, has_blanks: bool) -> str:
    unit, meaning = unit_in("cds", unit_of(field)), note_of(field, "description") or field.name
    # The format has no field for a frame or for a non-CDS unit, so they go in the explanation.
    if unit_of(field) and not unit:
        meaning = f"In {unit_of(field)}: {meaning}"
    if (frame := note_of(field, "frame")) and not frame_in_words(meaning):
        meaning = f"Frame {frame}: {meaning}"
    # Limits and blank markers are read from the start of an explanation, unless a bare ? comes first.
    if has_blanks or not meaning[:1].isalnum():
        meaning = f"? {meaning}"
    lead += f"{unit or '---':6s} {field.name:17s} "
    lines = textwrap.wrap(meaning, 80 - LEAD_WIDTH, break_long_words=False, break_on_hyphens=False)
    return lead + ("\n" + " " * len(lead)).join(lines)


def _cells(values: pa.Array) -> tuple[list[str], str, int]:
    """The cells as text, their Fortran format and its width."""
    if pa.types.is_floating(values.type):
        # Arrow spells a float with the fewest digits that give it back exactly.
        words = pc.if_else(pc.is_nan(values), None, values).cast(pa.string()).to_pylist()
        return _float_cells([word and Decimal(word) for word in words])
    if pa.types.is_boolean(values.type):
        values = values.cast(pa.uint8())
    cells = values.cast(pa.string()).fill_null("").to_pylist()
    width = max([1, *map(len, cells)])
    return cells, f"{'A' if pa.types.is_string(values.type) else 'I'}{width}", width


def _float_cells(numbers: Sequence[Decimal | None]) -> tuple[list[str], str, int]:
    """Format floats without losing digits, in fixed-point or exponential notation, whichever is narrower."""
    stated = [number.normalize() for number in numbers if number is not None]
    digits = [len(number.as_tuple().digits) for number in stated]
    powers = [number.adjusted() for number in stated]
    decimals = max([1, *(count - 1 - power for count, power in zip(digits, powers, strict=True))])
    fixed_width = len("-0.") + max([0, *powers]) + decimals
    mantissa = max([2, *digits]) - 1
    letter, decimals = ("F", decimals) if fixed_width <= mantissa + EXPONENT_WIDTH else ("E", mantissa)
    cells = ["" if number is None else f"{number:.{decimals}{letter}}" for number in numbers]
    width = max([len("0.") + decimals, *map(len, cells)])
    return cells, f"{letter}{width}.{decimals}", width
