"""Opens a table of any format, told by its content, and reads chosen columns in chunks."""

import gzip
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from io import BufferedIOBase
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from skysift.errors import InputError, suggest
from skysift.tables.astropy_formats import read_with_astropy
from skysift.tables.delimited import HEAD_BYTES, Dialect, find_dialect
from skysift.tables.inputs import Input, as_input, expand, name_of

CHUNK_ROWS = 250_000

Chunk = Callable[[], pa.Table]
"""Reads some rows when called. It pickles."""


@dataclass(frozen=True)
class Catalogue:
    name: str
    schema: pa.Schema
    chunks: Callable[[Sequence[str]], Iterable[Chunk]]
    """At least one chunk of the given columns, in row order."""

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

    def read(self, columns: Sequence[str] | None = None) -> pa.Table:
        columns = list(dict.fromkeys(self.schema.names if columns is None else columns))
        return pa.concat_tables([chunk() for chunk in self.chunks(columns)])


def open_catalogues(inputs: Iterable[Input]) -> Iterator[Catalogue]:
    """One for each table, each file, and each match of a pattern."""
    for one in inputs:
        if isinstance(one, Path):
            yield from map(_open_file, expand(one))
        else:
            yield _in_memory(name_of(one), one)


def read_table(table: Any) -> pa.Table:
    """A whole table. A CSV's columns are text: see `numbers` and `identifiers`."""
    return pa.concat_tables([catalogue.read() for catalogue in open_catalogues([as_input(table)])])


def _open_file(path: Path) -> Catalogue:
    if path.is_dir():
        raise InputError(f"{path}: is a folder. Name the files in it, or a pattern such as {path}/*.fits.")
    with _explaining(path, "a table"), _open_bytes(path) as file:
        head = file.read(HEAD_BYTES)
    format = _format_of(head, path)
    with _explaining(path, format):
        if format == "CSV":
            dialect = find_dialect(head, path.name)
            return Catalogue(
                path.name, dialect.schema, lambda names: [partial(_read_text, path, dialect, names)]
            )
        if format == "Parquet" and path.suffix != ".gz":
            return Catalogue(path.name, pq.read_schema(path), partial(_parquet_chunks, path))
        with _open_bytes(path) as file:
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


def _open_bytes(path: Path) -> BufferedIOBase:
    return gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb")


@contextmanager
def _explaining(path: Path, format: str) -> Iterator[None]:
    """The parsers raise every kind of exception on a damaged file."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        if isinstance(error, UnicodeError) or "invalid UTF8" in str(error):
            raise InputError(f"{path.name}: is not UTF-8 text. Save it as UTF-8.") from None
        cause = " ".join(str(error).split())
        raise InputError(
            f"{path.name}: cannot be read as {format}: {cause:.200}. It may be cut short or damaged; "
            "correct it or download it again."
        ) from None


def _in_memory(name: str, table: pa.Table) -> Catalogue:
    def chunks(columns: Sequence[str]) -> Iterator[Chunk]:
        for start in range(0, max(len(table), 1), CHUNK_ROWS):
            # A slice would pickle with its whole parent.
            rows = pa.array(range(start, min(start + CHUNK_ROWS, len(table))), pa.int64())
            yield partial(pa.table, table.select(columns).take(rows))

    return Catalogue(name, table.schema, chunks)


def _read_text(path: Path, dialect: Dialect, columns: Sequence[str]) -> pa.Table:
    with _explaining(path, "CSV"), _open_bytes(path) as file:
        file.seek(dialect.body_start)
        return dialect.parse(file.read(), columns)


def _parquet_chunks(path: Path, columns: Sequence[str]) -> list[Chunk]:
    groups = [[group] for group in range(pq.read_metadata(path).num_row_groups)]
    return [partial(_read_row_groups, path, some, columns) for some in groups or [[]]]


def _read_row_groups(path: Path, groups: list[int], columns: Sequence[str]) -> pa.Table:
    with _explaining(path, "Parquet"), pq.ParquetFile(path) as file:
        return file.read_row_groups(groups, columns)


def _folded(name: str) -> str:
    return re.sub(r"[\s_]+", "_", name.strip()).casefold()
