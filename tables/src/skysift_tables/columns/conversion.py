"""Converts between astropy and Arrow tables, keeping masks, arrays, units, UCDs and coordinate frames."""

import json
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from skysift_tables.columns.declared_frames import frame_in_header, frame_in_words
from skysift_tables.columns.escaping import is_escaped, unescaped_cells, unescaped_field
from skysift_tables.columns.numpy_columns import to_arrow, to_numpy
from skysift_tables.errors import InputError

if TYPE_CHECKING:
    from astropy.table import Column, Table

PROVENANCE_KEY = b"skysift"


def described(name: str, type: pa.DataType, description: str = "", unit: str = "", ucd: str = "") -> pa.Field:
    """Return an Arrow field with a description, a unit and a UCD, which the table writers store."""
    return with_notes(pa.field(name, type), description=description, unit=unit, ucd=ucd)


def with_notes(field: pa.Field, **notes: str) -> pa.Field:
    """Return the field with these metadata keys set. An empty value leaves its key unchanged."""
    stated = {key.encode(): value for key, value in notes.items() if value}
    return field.with_metadata((field.metadata or {}) | stated)


def note_of(field: pa.Field | pa.Schema, key: str) -> str:
    """Return a column's `unit`, `ucd`, `description` or `frame`, or a table's `caution`; empty if absent."""
    return (field.metadata or {}).get(key.encode(), b"").decode()


def unit_of(field: pa.Field) -> str:
    """Return a column's unit as its file spells it, or an empty string."""
    return note_of(field, "unit")


def with_shape(field: pa.Field, shape: tuple[int, ...]) -> pa.Field:
    """Record the shape of multidimensional cells in the metadata, because they are held as flat lists."""
    return with_notes(field, shape=json.dumps(shape)) if len(shape) > 1 else field


def shape_of(field: pa.Field) -> tuple[int, ...]:
    """The shape that every cell has. It is empty for single values and for lists of varying length."""
    if not pa.types.is_fixed_size_list(field.type):
        return ()
    return tuple(json.loads(note_of(field, "shape") or f"[{field.type.list_size}]"))


def from_astropy(table: "Table") -> pa.Table:
    """Convert an astropy table to Arrow, keeping masks, units, UCDs and descriptions.

    An array column becomes a column of lists, and a SkyCoord becomes `name.ra` and `name.dec` in ICRS.
    """
    fields, arrays, declared_frame = [], [], frame_in_header(table.meta)
    for column in _plain_columns(table):
        try:
            array = to_arrow(column)
        except (pa.ArrowException, OverflowError) as error:
            raise InputError(f"{column.name}: cannot be read: {error}. Give its cells one type.") from None
        field = described(column.name, array.type, column.description or "", str(column.unit or ""))
        ucd = column.meta.get("ucd") or ""
        frame = column.meta.get("frame") or frame_in_words(column.description or "") or declared_frame
        field = with_shape(with_notes(field, ucd=str(ucd), frame=str(frame)), column.shape[1:])
        fields.append(unescaped_field(field))
        arrays.append(unescaped_cells(array) if is_escaped(field) else array)
    provenance = table.meta.get("skysift")
    metadata = {PROVENANCE_KEY: json.dumps(provenance)} if provenance else None
    return pa.table(arrays, schema=pa.schema(fields, metadata))


def _plain_columns(table: "Table") -> Iterator["Column"]:
    """The table's columns, with each astropy object taken apart into ordinary columns."""
    from astropy.table import Column, MaskedColumn, Table
    from astropy.time import Time

    for name, column in Table(table, copy=False).columns.items():
        if isinstance(column, Column) and not column.dtype.names:
            yield column
        elif isinstance(column, Time):
            yield MaskedColumn(column.value, name, mask=column.mask, description=column.info.description)
        elif hasattr(column, "icrs"):
            yield from _sky_columns(name, column.icrs)
        else:
            yield from _components(name, column)


def _sky_columns(name: str, icrs: Any) -> Iterator["Column"]:
    from astropy.table import MaskedColumn

    angles = {f"{name}.ra": icrs.spherical.lon, f"{name}.dec": icrs.spherical.lat}
    for axis, angle in angles.items():
        yield MaskedColumn(angle.deg, axis, unit="deg", meta={"frame": "icrs"})
    yield from (column for column in _components(name, icrs) if column.name not in angles)


def _components(name: str, column: Any) -> Iterator["Column"]:
    from astropy.table import Table, represent_mixins_as_columns

    return represent_mixins_as_columns(Table({name: column}, copy=False)).itercols()


def to_astropy(table: pa.Table) -> "Table":
    """Convert an Arrow table to astropy, keeping units, UCDs and descriptions. Nulls become masked."""
    from astropy.table import Table

    columns = [_to_column(field, cells) for field, cells in zip(table.schema, table.columns, strict=True)]
    provenance = note_of(table.schema, PROVENANCE_KEY.decode())
    return Table(columns, meta={"skysift": json.loads(provenance)} if provenance else None, copy=False)


def _to_column(field: pa.Field, cells: pa.ChunkedArray) -> "Column":
    from astropy.table import Column, MaskedColumn
    from astropy.units import Unit

    values = to_numpy(cells)
    if shape := shape_of(field):
        values = values.reshape(len(cells), *shape)
    kind = MaskedColumn if np.ma.isMaskedArray(values) else Column
    return kind(
        values,
        name=field.name,
        description=note_of(field, "description") or None,
        unit=Unit(unit_of(field), parse_strict="silent") if unit_of(field) else None,
        meta={key: note for key in ("ucd", "frame") if (note := note_of(field, key))},
        copy=False,
    )
