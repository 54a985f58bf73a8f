"""Opens a table of any format, told by its content, and reads chosen columns in chunks."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from skysift.errors import InputError, suggest
from skysift.tables.astropy_formats import read_with_astropy
from skysift.tables.chunks import Chunk, chunk_rows, explaining, is_gzipped, open_bytes
from skysift.tables.conversion import PROVENANCE_KEY, note_of
from skysift.tables.delimited import Dialect
from skysift.tables.ecsv import ecsv_dialect
from skysift.tables.fits_chunks import BinaryTable
from skysift.tables.folders import tables_in
from skysift.tables.inputs import Input, as_input, expand, name_of
from skysift.tables.parquet_chunks import parquet_chunks, stream_parquet
from skysift.tables.sniffing import HEAD_BYTES, find_dialect
from skysift.tables.text_chunks import text_chunks


@dataclass(frozen=True)
class Catalogue:
    name: str
    schema: pa.Schema
    chunks: Callable[[Sequence[str]], Iterable[Chunk]]
    """At least one chunk of the given columns, in row order."""
    stream: Callable[[Sequence[str]], Iterable[pa.Table]] | None = None
    """Their rows, where one process has a quicker way than to read each chunk afresh."""

    @property
    def provenance(self) -> dict[str, Any]:
        """What Skysift recorded, if it wrote this table in a format with room for it."""
        with explaining(Path(self.name), "a Skysift table"):
            return json.loads(note_of(self.schema, PROVENANCE_KEY.decode()) or "{}")

    def find(self, *names: str) -> str | None:
        """The column with the first of these names, in that letter case or else in any other."""
        for name in names:
            alike = [column for column in self.schema.names if _folded(column) == _folded(name)]
            found = [column for column in alike if column == name] or alike
            if len(found) > 1:
                raise InputError(f"{self.name}: {' and '.join(found)} could each be {name}. Rename one.")
            if found:
                return found[0]
        return None

    def require(self, name: str) -> str:
        if found := self.find(name):
            return found
        raise InputError(f"{self.name}: no column {name!r}. {suggest(name, self.schema.names)}")

    def tables(self, columns: Sequence[str]) -> Iterable[pa.Table]:
        """The rows of these columns, read here and now, a chunk at a time."""
        return self.stream(columns) if self.stream else (chunk() for chunk in self.chunks(columns))

    def read(self, columns: Sequence[str] | None = None) -> pa.Table:
        columns = list(dict.fromkeys(self.schema.names if columns is None else columns))
        return pa.concat_tables(self.tables(columns))


def open_catalogues(inputs: Iterable[Input]) -> Iterator[Catalogue]:
    """One for each table, each file, each match of a pattern and each table in a folder."""
    for one in inputs:
        if isinstance(one, Path):
            for path in expand(one):
                yield from map(_open_file, tables_in(path) if path.is_dir() else [path])
        else:
            yield _in_memory(name_of(one), one)


def read_table(table: Any) -> pa.Table:
    """A whole table. A CSV's columns are text: see `numbers` and `identifiers`."""
    return pa.concat_tables([catalogue.read() for catalogue in open_catalogues([as_input(table)])])


def _open_file(path: Path) -> Catalogue:
    with explaining(path, "a table"), open_bytes(path) as file:
        head = file.read(HEAD_BYTES)
    format = _format_of(head, path)
    with explaining(path, format):
        if format == "CSV":
            return _as_text(path, find_dialect(head, path.name))
        if format == "ECSV" and (dialect := ecsv_dialect(head, path)):
            return _as_text(path, dialect)
        if format == "Parquet" and not is_gzipped(path):
            schema = pq.read_schema(path)
            return Catalogue(path.name, schema, partial(parquet_chunks, path), partial(stream_parquet, path))
        if format == "FITS" and (table := BinaryTable.find(path)):
            return Catalogue(path.name, table.schema, table.chunks)
        with open_bytes(path) as file:
            content = file.read()
        if format == "Parquet":
            return _in_memory(path.name, pq.read_table(pa.BufferReader(content)))
        return _in_memory(path.name, read_with_astropy(content, format, path))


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


def _in_memory(name: str, table: pa.Table) -> Catalogue:
    def slices(columns: Sequence[str]) -> Iterator[pa.Table]:
        size = chunk_rows(columns)
        return (table.select(columns).slice(start, size) for start in range(0, max(len(table), 1), size))

    def chunks(columns: Sequence[str]) -> Iterator[Chunk]:
        # Copied, as a slice would pickle with its whole parent.
        return (partial(pa.table, rows.take(np.arange(len(rows)))) for rows in slices(columns))

    return Catalogue(name, table.schema, chunks, slices)


def _folded(name: str) -> str:
    return re.sub(r"[\s_]+", "_", name.strip()).casefold()
