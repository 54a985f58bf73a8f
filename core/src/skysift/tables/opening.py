"""Opens a table of any format, told by its content."""

from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa

from skysift.errors import InputError
from skysift.tables.astropy_formats import read_with_astropy
from skysift.tables.catalogue import Catalogue, in_memory
from skysift.tables.chunks import explaining, open_bytes
from skysift.tables.delimited import Dialect
from skysift.tables.ecsv import ecsv_dialect
from skysift.tables.fits_chunks import open_fits
from skysift.tables.folders import tables_in
from skysift.tables.inputs import Input, as_input, expand, name_of
from skysift.tables.parquet_chunks import open_parquet
from skysift.tables.sniffing import HEAD_BYTES, find_dialect
from skysift.tables.text_chunks import text_chunks
from skysift.tables.votable_reading import open_votable

TYPED_FORMATS = {"FITS": open_fits, "Parquet": open_parquet, "VOTable": open_votable}


def open_catalogues(inputs: Iterable[Input], table: str | None = None) -> Iterator[Catalogue]:
    """One for each table, each file, each match of a pattern and each table in a folder.

    Where a file holds several tables or sheets, `table` picks one by its name or its number from 1.
    """
    for one in inputs:
        if isinstance(one, Path):
            for path in expand(one):
                files = tables_in(path) if path.is_dir() else [path]
                yield from (_open_file(file, table) for file in files)
        else:
            yield in_memory(name_of(one), one)


def read_table(table: Any) -> pa.Table:
    """A whole table. A CSV's columns are text: see `numbers` and `identifiers`."""
    return pa.concat_tables([catalogue.read() for catalogue in open_catalogues([as_input(table)])])


def _open_file(path: Path, table: str | None) -> Catalogue:
    with explaining(path, "a table"), open_bytes(path) as file:
        head = file.read(HEAD_BYTES)
    format = _format_of(head, path)
    with explaining(path, format):
        if format == "CSV":
            return _as_text(path, find_dialect(head, path.name))
        if format == "ECSV" and (dialect := ecsv_dialect(head, path)):
            return _as_text(path, dialect)
        if format in TYPED_FORMATS:
            return TYPED_FORMATS[format](path, table)
        with open_bytes(path) as file:
            content = file.read()
        return in_memory(path.name, read_with_astropy(content, format, path))


def _format_of(head: bytes, path: Path) -> str:
    start = head.removeprefix(b"\xef\xbb\xbf").lstrip()
    for magic, format in {b"PAR1": "Parquet", b"SIMPLE  =": "FITS", b"# %ECSV": "ECSV"}.items():
        if start.startswith(magic):
            return format
    if start.startswith(b"<"):
        if b"VOTABLE" not in head:
            raise InputError(f"{path.name}: is a web page, perhaps a login or error page. Download it again.")
        return "VOTable"
    if b"\0" in head:
        raise InputError(f"{path.name}: is not a table format, nor UTF-8 text. Save it as CSV in UTF-8.")
    if b"Byte-by-byte Description" in head:
        return "MRT"
    readme, name = path.with_name("ReadMe"), path.name.removesuffix(".gz")
    return "CDS" if name.endswith(".dat") and readme.is_file() else "CSV"


def _as_text(path: Path, dialect: Dialect) -> Catalogue:
    return Catalogue(path.name, dialect.schema, partial(text_chunks, path, dialect))
