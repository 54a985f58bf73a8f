"""Writes a table in the format its extension names, with units, UCDs and provenance if that allows them."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq

from skysift_tables.columns.conversion import PROVENANCE_KEY, note_of
from skysift_tables.columns.numpy_columns import is_list
from skysift_tables.errors import InputError
from skysift_tables.files.atomic_writes import check_output, writing
from skysift_tables.formats.ecsv_writing import write_ecsv
from skysift_tables.formats.fits.writing import write_fits
from skysift_tables.formats.mrt import write_mrt
from skysift_tables.formats.plain_columns import Chunks, as_json, cannot_hold, plain_table
from skysift_tables.formats.votable_writing import write_votable

# These formats can only be read whole, with a Python object for each cell.
MOST_ROWS = dict.fromkeys([".vot", ".votable", ".xml", ".mrt"], 2_000_000)


def check_table_output(path: Path, protected: Iterable[object] = ()) -> None:
    """Raise `InputError` if the extension is not a table format, or if `check_output` rejects the path."""
    if path.suffix.lower() not in WRITERS:
        raise InputError(f"{path}: the extension picks the format. Use one of {', '.join(WRITERS)}.")
    check_output(path, protected)


def write_table(
    table: pa.Table,
    path: str | Path,
    protected: Iterable[object] = (),
    provenance: Mapping[str, Any] | None = None,
) -> None:
    """Write a table in the format that the extension of `path` names.

    The write is atomic, and never replaces one of the `protected` inputs. `provenance` is stored as JSON in
    the formats that have metadata.
    """
    write_chunks(lambda: [table], path, protected, provenance)


def write_chunks(
    chunks: Chunks,
    path: str | Path,
    protected: Iterable[object] = (),
    provenance: Mapping[str, Any] | None = None,
) -> None:
    """Like `write_table`, for a table larger than memory.

    `chunks` is a function that returns one or more tables with the same columns. It may be called twice.
    """
    path = Path(path)
    check_table_output(path, protected)

    def checked() -> Iterator[pa.Table]:
        rows = 0
        for table in chunks():
            check_row_count(path, rows := rows + len(table))
            # Keep only the provenance. Any other metadata describes the file that the rows came from.
            record = json.dumps(provenance) if provenance else note_of(table.schema, PROVENANCE_KEY.decode())
            yield table.replace_schema_metadata({PROVENANCE_KEY: record} if record else None)

    with writing(path) as draft:
        WRITERS[path.suffix.lower()](checked, draft)


def has_row_limit(path: Path) -> bool:
    """Whether the format that the extension names has a limit on its number of rows."""
    return path.suffix.lower() in MOST_ROWS


def check_row_count(path: Path, rows: int) -> None:
    """Raise `InputError` if `rows` exceeds the limit of the format that the extension names."""
    if rows > (most := MOST_ROWS.get(path.suffix.lower(), rows)):
        raise InputError(f"{path}: over {most:,} rows, the limit for this format. Write .parquet or .fits.")


def as_spreadsheet_text(table: pa.Table) -> pa.Table:
    """Put an apostrophe before text that a spreadsheet would run as a formula. The CSV reader removes it."""
    # Text that already has such an apostrophe gets a second, so that its own survives reading.
    formula = r"^([=@\t\r]|[+\-].*[^\d\s.:eE+\-]|'+[=+\-@\t\r])"
    for at, field in enumerate(table.schema):
        if pa.types.is_string(field.type):
            table = table.set_column(at, field, pc.replace_substring_regex(table.column(at), formula, r"'\1"))
    return table.rename_columns([re.sub(formula, r"'\1", name) for name in table.column_names])


def _write_parquet(chunks: Chunks, path: Path) -> None:
    tables = iter(chunks())
    first = next(tables)
    # Dictionary-encode only text. Measurements and ids seldom repeat, and trying it on them doubles the time.
    text_columns = [field.name for field in first.schema if pa.types.is_string(field.type)]
    with pq.ParquetWriter(path, first.schema, use_dictionary=text_columns) as writer:
        for table in chain([first], tables):
            writer.write_table(table)


def _write_csv(chunks: Chunks, path: Path) -> None:
    delimiter = "\t" if path.suffix.lower() == ".tsv" else ","
    with path.open("wb") as file:
        for at, table in enumerate(chunks()):
            options = pyarrow.csv.WriteOptions(include_header=at == 0, delimiter=delimiter)
            pyarrow.csv.write_csv(as_spreadsheet_text(_delimited_cells(table, path.name)), file, options)


def _delimited_cells(table: pa.Table, place: str) -> pa.Table:
    """Convert the columns to types that CSV can hold. Arrays become JSON."""
    table = plain_table(table, place)
    for at, field in enumerate(table.schema):
        if is_list(field.type):
            table = table.set_column(at, field.name, as_json(field, table.column(at)))
        elif pa.types.is_string(field.type) and pc.any(pc.match_substring(table.column(at), "\0")).as_py():
            raise cannot_hold(place, field, "a zero byte")
    return table


WRITERS: dict[str, Callable[[Chunks, Path], None]] = {
    ".parquet": _write_parquet,
    ".fits": write_fits,
    ".fit": write_fits,
    ".vot": write_votable,
    ".votable": write_votable,
    ".xml": write_votable,
    ".ecsv": write_ecsv,
    ".csv": _write_csv,
    ".tsv": _write_csv,
    ".mrt": write_mrt,
}
