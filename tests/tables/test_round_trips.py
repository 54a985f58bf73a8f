"""Random tables are written to every output format, and must read back with the same values."""

import json
from math import prod

import numpy as np
import pyarrow as pa
import pytest
from astropy.units import Unit
from hypothesis import given, settings, strategies as st

from skysift import InputError
from skysift.tables import described, note_of, read_table, unit_of, write_chunks
from skysift_tables.columns.conversion import shape_of, with_notes, with_shape

INTEGERS = ["int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64"]
UNITS = [
    "",
    "deg",
    "mag",
    "mas / yr",
    "km / s",
    "0.5 mas",
    "1e-17 erg / (Angstrom s cm2)",
    "dex",
    "electrons",
]
FRAMES = ["", "icrs", "fk4:B1950", "fk5:J1975", "galactic"]
AWKWARD_TEXT = [
    "β Cep",
    "a\tb",
    "a\nb",
    " a ",
    "null",
    "#15",
    r"\u03b1",
    'a "b"',
    "=1+1",
    "'=x",
    "a\n\n# b\n,\n",
    "\r\n",
    ",",
    '"',
    "<&>",
    "-" * 9,
    "🌟",
]
TEXT = st.sampled_from(AWKWARD_TEXT) | st.text(min_size=1, max_size=8)
WITHOUT_ZERO_BYTES = TEXT.filter(lambda text: "\0" not in text)
NAMES = st.lists(
    st.sampled_from(["g", "G", "RR Lyr", "RR_Lyr", "β Cep", "[Fe/H]", "O'Neil", 'a"b', "#n", "a&b"]),
    min_size=1,
    max_size=5,
    unique=True,
)


def values_of(kind, text, finite):
    if kind in INTEGERS:
        limits = np.iinfo(kind)
        return st.sampled_from([limits.min, limits.max]) | st.integers(limits.min, limits.max)
    if kind.startswith("float"):
        return st.floats(width=int(kind[-2:]), allow_infinity=not finite)
    return st.booleans() if kind == "bool" else text


@st.composite
def columns(draw, name, rows, arrays, text):
    kind = draw(st.sampled_from([*INTEGERS, *["bool", "float32", "float64", "string"] * 3]))
    type, cells = pa.type_for_alias(kind), st.none() | values_of(kind, text, finite=not arrays)
    shape = draw(st.sampled_from([(), (), (3,), (2, 3), None])) if arrays else ()
    if shape is None:
        type, cells = pa.list_(type), st.none() | st.lists(cells, max_size=3)
    elif shape:
        size = prod(shape)
        type, cells = pa.list_(type, size), st.none() | st.lists(cells, min_size=size, max_size=size)
    description = draw(
        st.sampled_from(["", "?=0 Width in Å", "The star's " + "long & winding name, " * 6 + "or none"])
    )
    unit = draw(st.sampled_from(UNITS)) if kind.startswith("float") else ""
    field = described(name, type, description, unit, draw(st.sampled_from(["", "meta.code"])))
    field = with_shape(with_notes(field, frame=draw(st.sampled_from(FRAMES))), shape or ())
    return field, pa.array(draw(st.lists(cells, min_size=rows, max_size=rows)), type)


@st.composite
def tables(draw, arrays=True, text=TEXT):
    rows = draw(st.integers(0, 5))
    drawn = [draw(columns(name, rows, arrays, text)) for name in draw(NAMES)]
    drawn.append((pa.field("row", pa.int64()), pa.array(range(rows), pa.int64())))
    return pa.table([cells for _, cells in drawn], schema=pa.schema(field for field, _ in drawn))


def written_and_read(table, path):
    write_chunks(lambda: [table[:0], table[:2], table[2:]], path)
    return read_table(path)


def comparable(cell, type):
    """The value in its first type. Outside Parquet, NaN and an array of nothing but blanks are blanks."""
    if pa.types.is_nested(type):
        elements = np.array(json.loads(cell) if isinstance(cell, str) else cell or [], object).ravel()
        values = [comparable(element, type.value_type) for element in elements]
        return [] if pa.types.is_fixed_size_list(type) and set(values) == {None} else values
    if cell is None or pa.types.is_string(type):
        return cell
    if pa.types.is_floating(type):
        return None if np.isnan(float(cell)) else type.to_pandas_dtype()(cell)
    return {"true": True, "false": False}.get(cell, cell) if pa.types.is_boolean(type) else int(cell)


def assert_same_values(found, table):
    assert found.column_names == table.column_names
    for field in table.schema:
        cells, expected = (
            [comparable(cell, field.type) for cell in one[field.name].to_pylist()] for one in (found, table)
        )
        assert cells == expected


def has_lists_of_text(table):
    """Integers that no signed type holds beside a blank are stored as text too."""
    wide = (pa.string(), pa.int64(), pa.uint64())
    return any(pa.types.is_nested(field.type) and field.type.value_type in wide for field in table.schema)


@pytest.mark.parametrize("extension", ["parquet", "fits", "vot", "ecsv"])
@settings(max_examples=60)
@given(table=tables())
def test_typed_formats_keep_values_and_notes(tmp_path_factory, extension, table):
    try:
        found = written_and_read(table, tmp_path_factory.mktemp("typed") / f"stars.{extension}")
    except InputError as refusal:
        assert extension in ("fits", "vot") and has_lists_of_text(table) and "lists of text" in str(refusal)
        return
    assert_same_values(found, table)
    for field, expected in zip(found.schema, table.schema, strict=True):
        assert Unit(unit_of(field), parse_strict="silent") == Unit(unit_of(expected), parse_strict="silent")
        for key in ("description", "ucd", "frame"):
            assert note_of(field, key) == note_of(expected, key)
        if extension != "ecsv":
            assert shape_of(field) == shape_of(expected)


@settings(max_examples=60)
@given(table=tables(arrays=False))
def test_mrt_keeps_values_units_and_frames(tmp_path_factory, table):
    found = written_and_read(table, path := tmp_path_factory.mktemp("mrt") / "stars.mrt")
    assert path.read_bytes().isascii()
    assert_same_values(found, table)
    for field, expected in zip(found.schema, table.schema, strict=True):
        assert note_of(field, "frame") == note_of(expected, "frame")
        unit = unit_of(expected)
        assert f"In {unit}:" in note_of(field, "description") or Unit(unit_of(field)) == Unit(unit)


@pytest.mark.parametrize("extension", ["csv", "tsv"])
@settings(max_examples=60)
@given(table=tables(text=WITHOUT_ZERO_BYTES))
def test_delimited_text_keeps_values(tmp_path_factory, extension, table):
    assert_same_values(written_and_read(table, tmp_path_factory.mktemp("text") / f"stars.{extension}"), table)
