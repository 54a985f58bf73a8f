"""Writes a table in the format its extension names, with units, UCDs and provenance where it has room."""

import json
import re
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from io import StringIO
from itertools import chain
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq

from skysift.errors import InputError
from skysift.tables.conversion import PROVENANCE_KEY, note_of, to_astropy
from skysift.tables.fits_writing import write_fits
from skysift.tables.mrt import write_mrt
from skysift.whole_files import check_output, writing

Chunks = Callable[[], Iterable[pa.Table]]
"""Gives one or more tables with the same columns. It may be called twice."""

# These are built in memory, a Python object to a cell.
MOST_ROWS = dict.fromkeys([".vot", ".votable", ".xml", ".mrt"], 2_000_000)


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
    write_chunks(lambda: [table], path, protected, provenance)


def write_chunks(
    chunks: Chunks,
    path: str | Path,
    protected: Iterable[object] = (),
    provenance: Mapping[str, Any] | None = None,
) -> None:
    """As `write_table`, for a table larger than memory."""
    path = Path(path)
    check_table_output(path, protected)

    def checked() -> Iterator[pa.Table]:
        metadata, rows = {PROVENANCE_KEY: json.dumps(provenance)}, 0
        for table in chunks():
            check_row_count(path, rows := rows + len(table))
            yield table.replace_schema_metadata(metadata) if provenance else table

    with writing(path) as draft:
        WRITERS[path.suffix.lower()](checked, draft)


def check_row_count(path: Path, rows: int) -> None:
    if rows > (most := MOST_ROWS.get(path.suffix.lower(), rows)):
        raise InputError(f"{path}: over {most:,} rows, the limit for this format. Write .parquet or .fits.")


def as_spreadsheet_text(table: pa.Table) -> pa.Table:
    """With an apostrophe before text that a spreadsheet would run as a formula. Reading removes it."""
    formula = r"^([=@\t\r]|[+\-].*[^\d\s.:eE+\-])"
    for at, field in enumerate(table.schema):
        if pa.types.is_string(field.type) or pa.types.is_large_string(field.type):
            table = table.set_column(at, field, pc.replace_substring_regex(table.column(at), formula, r"'\1"))
    return table.rename_columns([re.sub(formula, r"'\1", name) for name in table.column_names])


def _write_parquet(chunks: Chunks, path: Path) -> None:
    tables = iter(chunks())
    first = next(tables)
    # Measurements and ids seldom repeat, and trying a dictionary on them doubles the time.
    words = [field.name for field in first.schema if pa.types.is_string(field.type)]
    with pq.ParquetWriter(path, first.schema, use_dictionary=words) as writer:
        for table in chain([first], tables):
            writer.write_table(table)


def _write_csv(chunks: Chunks, path: Path) -> None:
    delimiter = "\t" if path.suffix.lower() == ".tsv" else ","
    with path.open("wb") as file:
        for at, table in enumerate(chunks()):
            options = pyarrow.csv.WriteOptions(include_header=at == 0, delimiter=delimiter)
            pyarrow.csv.write_csv(as_spreadsheet_text(table), file, options)


def _write_ecsv(chunks: Chunks, path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        for at, table in enumerate(chunks()):
            to_astropy(table).write(text := StringIO(), format="ascii.ecsv")
            file.write(re.sub(r"\A(#.*\n)*.*\n", "", text.getvalue()) if at else text.getvalue())


def _write_votable(chunks: Chunks, path: Path) -> None:
    from astropy.io.votable import from_table, tree

    table = pa.concat_tables(chunks())
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        document = from_table(to_astropy(table.replace_schema_metadata()))
        if provenance := note_of(table.schema, PROVENANCE_KEY.decode()):
            document.infos.append(tree.Info(name="skysift", value=provenance))
        document.to_xml(str(path))


WRITERS: dict[str, Callable[[Chunks, Path], None]] = {
    ".parquet": _write_parquet,
    ".fits": write_fits,
    ".fit": write_fits,
    ".vot": _write_votable,
    ".votable": _write_votable,
    ".xml": _write_votable,
    ".ecsv": _write_ecsv,
    ".csv": _write_csv,
    ".tsv": _write_csv,
    ".mrt": lambda chunks, path: write_mrt(pa.concat_tables(chunks()), path),
}
