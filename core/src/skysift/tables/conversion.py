"""Between astropy and Arrow tables, keeping masks, units and UCDs."""

import json
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

if TYPE_CHECKING:
    from astropy.table import Table

PROVENANCE_KEY = b"skysift"
FIRST_OF_SEVERAL = "holds several tables, of which the first was read"
"""A reader leaves such words under `caution` in a table's metadata, and they are shown to the user."""


def described(name: str, type: pa.DataType, description: str = "", unit: str = "", ucd: str = "") -> pa.Field:
    notes = {"description": description, "unit": unit, "ucd": ucd}
    return pa.field(name, type, metadata={key: value for key, value in notes.items() if value})


def note_of(field: pa.Field | pa.Schema, key: str) -> str:
    """A column's `unit`, `ucd` or `description`, or a table's `caution`; empty if it has none."""
    return (field.metadata or {}).get(key.encode(), b"").decode()


def unit_of(field: pa.Field) -> str:
    return note_of(field, "unit")


def from_astropy(table: "Table") -> pa.Table:
    """The columns that hold one value a row, and each SkyCoord as two."""
    from astropy.table import Table

    fields, arrays = [], []
    for name, column in Table(table, copy=False).columns.items():
        if hasattr(column, "icrs"):
            for axis in ("ra", "dec"):
                fields.append(described(f"{name}.{axis}", pa.float64(), unit="deg"))
                arrays.append(pa.array(getattr(column.icrs, axis).deg))
        elif isinstance(column, np.ndarray) and (array := _to_array(column)) is not None:
            info: Any = column.info  # type: ignore[attr-defined]
            ucd = str((info.meta or {}).get("ucd") or "")
            fields.append(described(name, array.type, info.description or "", str(info.unit or ""), ucd))
            arrays.append(array)
    provenance = table.meta.get("skysift")
    return pa.table(arrays, schema=pa.schema(fields, provenance and {PROVENANCE_KEY: json.dumps(provenance)}))


def _to_array(column: np.ndarray) -> pa.Array | None:
    values, mask = np.asarray(column), np.ma.getmaskarray(column)
    if values.ndim != 1 or values.dtype.kind not in "biufSUO":
        return None
    if values.dtype.kind == "S":
        values = np.char.decode(values, "utf-8", "replace")
    if values.dtype.kind == "O":
        if any(np.ndim(cell) for cell in values[~mask]):
            return None
        values, mask = values.astype(str), mask | np.array([cell is None for cell in values], bool)
    return pa.array(values.astype(values.dtype.newbyteorder("=")), mask=mask)


def to_astropy(table: pa.Table) -> "Table":
    from astropy.table import Column, MaskedColumn, Table
    from astropy.units import Unit

    columns = []
    for field, array in zip(table.schema, table.columns, strict=True):
        blank = array.is_null().to_numpy()
        options: dict[str, Any] = {}
        if pa.types.is_floating(field.type):
            values = array.to_numpy()
        elif pa.types.is_boolean(field.type):
            values = array.fill_null(False).to_numpy()
        elif pa.types.is_integer(field.type):
            values = array.fill_null(0).to_numpy()
            # FITS and VOTable have no signed byte.
            values = values.astype(np.int16) if values.dtype == np.int8 else values
            limits = np.iinfo(values.dtype)
            options["fill_value"] = limits.min or limits.max
        else:
            values = array.cast(pa.string()).fill_null("").to_numpy().astype(str)
            options["fill_value"] = ""
        unit, ucd = unit_of(field), note_of(field, "ucd")
        column = MaskedColumn(values, mask=blank, **options) if blank.any() else Column(values)
        column.name, column.description = field.name, note_of(field, "description") or None
        column.unit, column.meta = (
            Unit(unit, parse_strict="silent") if unit else None,
            {"ucd": ucd} if ucd else {},
        )
        columns.append(column)
    provenance = note_of(table.schema, PROVENANCE_KEY.decode())
    return Table(columns, meta={"skysift": json.loads(provenance)} if provenance else None, copy=False)
