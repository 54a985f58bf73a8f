"""Opens a table of any format. The format is detected from the file's content."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa

from skysift_tables.catalogue import Catalogue, in_memory
from skysift_tables.cautions import with_caution
from skysift_tables.columns.decoding import decode_file
from skysift_tables.errors import InputError, explaining
from skysift_tables.files.atomic_writes import split_table
from skysift_tables.files.folders import files_in, tables_among
from skysift_tables.files.inputs import Input, as_input, expand, name_of
from skysift_tables.files.unpacking import is_compressed, open_bytes, read_whole
from skysift_tables.files.zip_members import members_of
from skysift_tables.formats.csv.dialect import HEAD_BYTES
from skysift_tables.formats.detection import format_of
from skysift_tables.formats.fits.reading import open_fits
from skysift_tables.formats.parquet import open_parquet
from skysift_tables.formats.table_choice import choose_table
from skysift_tables.formats.text_tables import open_text, open_workbook, read_text
from skysift_tables.formats.votable_reading import open_votable
from skysift_tables.formats.workbooks import is_workbook

TYPED_FORMATS = {"FITS": open_fits, "Parquet": open_parquet, "VOTable": open_votable, "Excel": open_workbook}
# Opening a member reads the zip's whole index, so the total time is quadratic in the number of members.
MOST_ZIP_MEMBERS = 1000


def open_catalogues(inputs: Iterable[Input], table: str | None = None) -> Iterator[Catalogue]:
    """Yield a `Catalogue` for each table in `inputs`, without reading its rows yet where the format allows.

    An input is a table in memory, a file, a glob pattern, a folder or a zip. If a file holds several tables
    or sheets, `table` picks one by its name or by its number, counting from 1. A path such as `book.xlsx#2`
    picks one for that file alone.
    """
    for one in inputs:
        if not isinstance(one, Path):
            yield in_memory(name_of(one), one)
            continue
        for path in expand(one):
            if path.is_dir():
                yield from _open_files(*tables_among(files_in(path), path), table)
            else:
                yield from _open_file(path, split_table(one)[1] or table)


def read_table(table: Any) -> pa.Table:
    """Read a path, an astropy table or a DataFrame into one Arrow table.

    The columns of a CSV are read as text. Convert them with `numbers` or `identifiers`.
    """
    source = as_input(table)
    parts = [catalogue.read() for catalogue in open_catalogues([source])]
    if not all(part.schema.equals(parts[0].schema) for part in parts):
        raise InputError(f"{name_of(source)}: its files differ in their columns. Read them one at a time.")
    return pa.concat_tables(parts)


def _open_files(files: list[Path], caution: str, table: str | None) -> Iterator[Catalogue]:
    catalogues = (catalogue for file in files for catalogue in _open_file(file, table))
    yield with_caution(next(catalogues), caution)
    yield from catalogues


def _open_file(path: Path, table: str | None) -> Iterable[Catalogue]:
    with explaining(path, "a table"), open_bytes(path) as file:
        head = file.read(HEAD_BYTES)
    format = format_of(head, path.name)
    with explaining(path, format):
        if format == "zip" and not is_workbook(path):
            return _open_zip(path, table)
    format = "Excel" if format == "zip" else format
    with explaining(path, format):
        if format in TYPED_FORMATS:
            return [TYPED_FORMATS[format](path, table)]
        if format == "UTF-16":
            content = decode_file(read_whole(path)).encode()
            if (format := format_of(content[:HEAD_BYTES], path.name)) == "VOTable":
                return [open_votable(path, table)]
            return [read_text(content, format, path.name, table)]
        return [open_text(path, format, head, table)]


def _open_zip(path: Path, table: str | None) -> Iterable[Catalogue]:
    if is_compressed(path):
        raise InputError(f"{path.name}: is a zip inside another packed file. Unpack the outer one.")
    members = members_of(path)
    if len(members) > MOST_ZIP_MEMBERS:
        raise InputError(
            f"{path.name}: holds {len(members):,} files, and the limit for a zip is {MOST_ZIP_MEMBERS:,}. "
            "Unpack it, and name the folder."
        )
    # pandas gives the only file in pool.zip the name pool, with no extension.
    files, caution = (members, "") if len(members) == 1 else tables_among(members, path)
    names = [file.relative_to(path).as_posix() for file in files]
    if table and (len(files) > 1 or table in names):
        index, _ = choose_table(names, table, path.name)
        return _open_file(files[index], None)
    return _open_files(files, caution, table)
