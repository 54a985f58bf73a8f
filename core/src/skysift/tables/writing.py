"""Writes a table in the format its extension names, with units, UCDs and provenance where it has room."""

import json
import warnings
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq

from skysift.errors import InputError
from skysift.tables.conversion import PROVENANCE_KEY, note_of, to_astropy
from skysift.tables.mrt import write_mrt
from skysift.whole_files import check_output, writing


def check_table_output(path: Path, protected: Iterable[object] = ()) -> None:
    if path.suffix.lower() not in WRITERS:
        raise InputError(f"{path}: the extension picks the format. Use one of {', '.join(WRITERS)}.")
    check_output(path, protected)


def write_table(
    table: pa.Table,
    path: str | Path,
    protected: Iterable[object] = (),
    provenance: Mapping[str, Any] | None = None,
) -> None:
    """Write whole or not at all, and never over one of the `protected` inputs."""
    path = Path(path)
    check_table_output(path, protected)
    if provenance:
        table = table.replace_schema_metadata({PROVENANCE_KEY: json.dumps(provenance)})
    with writing(path) as draft:
        WRITERS[path.suffix.lower()](table, draft)


def as_spreadsheet_text(table: pa.Table) -> pa.Table:
    """With an apostrophe before text that a spreadsheet would run as a formula. Reading removes it."""
    formula = r"^([=@\t\r]|[+\-].*[^\d\s.:eE+\-])"
    for at, field in enumerate(table.schema):
        if pa.types.is_string(field.type) or pa.types.is_large_string(field.type):
            table = table.set_column(at, field, pc.replace_substring_regex(table.column(at), formula, r"'\1"))
    return table


def _provenance(table: pa.Table) -> str:
    return (table.schema.metadata or {}).get(PROVENANCE_KEY, b"").decode()


def _write_csv(table: pa.Table, path: Path) -> None:
    delimiter = "\t" if path.suffix.lower() == ".tsv" else ","
    pyarrow.csv.write_csv(as_spreadsheet_text(table), path, pyarrow.csv.WriteOptions(delimiter=delimiter))


def _write_ecsv(table: pa.Table, path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        to_astropy(table).write(file, format="ascii.ecsv")


def _write_fits(table: pa.Table, path: Path) -> None:
    from astropy.io import fits

    def in_ascii(words: str) -> str:
        return words.encode("unicode_escape").decode()

    converted = to_astropy(
        table.replace_schema_metadata().rename_columns([*map(in_ascii, table.column_names)])
    )
    for column in converted.itercols():
        if column.dtype.kind == "U":
            converted[column.name] = np.char.encode(np.ma.filled(column.data, ""), "utf-8")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        hdu = fits.table_to_hdu(converted, character_as_bytes=True)
    for at, field in enumerate(table.schema, 1):
        for card, key in (("TUCD", "ucd"), ("TCOMM", "description")):
            if value := note_of(field, key):
                hdu.header[f"{card}{at}"] = in_ascii(value)
    if provenance := _provenance(table):
        hdu.header["SKYSIFT"] = provenance
    hdu.writeto(path)


def _write_votable(table: pa.Table, path: Path) -> None:
    from astropy.io.votable import from_table, tree

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        document = from_table(to_astropy(table.replace_schema_metadata()))
        if provenance := _provenance(table):
            document.infos.append(tree.Info(name="skysift", value=provenance))
        document.to_xml(str(path))


WRITERS: dict[str, Callable[[pa.Table, Path], None]] = {
    ".parquet": pq.write_table,
    ".fits": _write_fits,
    ".fit": _write_fits,
    ".vot": _write_votable,
    ".votable": _write_votable,
    ".xml": _write_votable,
    ".ecsv": _write_ecsv,
    ".csv": _write_csv,
    ".tsv": _write_csv,
    ".mrt": write_mrt,
}
