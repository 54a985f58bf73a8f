"""Opens a table that is text, or whose cells are read as text, as a spreadsheet's are."""

import csv
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from io import StringIO
from pathlib import Path

import pyarrow as pa

from skysift_tables.catalogue import Catalogue, in_memory
from skysift_tables.cautions import with_caution
from skysift_tables.columns.decoding import decode
from skysift_tables.errors import InputError
from skysift_tables.files.unpacking import read_whole
from skysift_tables.files.zip_members import exists
from skysift_tables.formats.astropy_formats import (
    PACKING_SUFFIX,
    read_cds,
    read_ipac,
    read_mrt,
    read_rdb,
    read_tdat,
    sextractor_dialect,
)
from skysift_tables.formats.csv.chunking import refuse_long_lines, text_pieces
from skysift_tables.formats.csv.dialect import HEAD_BYTES, find_dialect
from skysift_tables.formats.csv.parsing import Dialect
from skysift_tables.formats.ecsv import ecsv_dialect, read_ecsv
from skysift_tables.formats.latex import latex_rows, latex_tables
from skysift_tables.formats.table_choice import choose_table
from skysift_tables.formats.workbooks import read_sheet

DIALECTS = {"CSV": find_dialect, "ECSV": ecsv_dialect, "SExtractor": sextractor_dialect}
READ_WHOLE: dict[str, Callable[[bytes], pa.Table]] = {
    "ECSV": read_ecsv,
    "MRT": read_mrt,
    "IPAC": read_ipac,
    "RDB": read_rdb,
    "TDAT": read_tdat,
}
BINARY_SUFFIXES = {".fits", ".fit", ".parquet", ".vot", ".xlsx", ".zip"}
VIZIER_TABLE = re.compile(rb"(?m)^#Table\t")


def open_text(path: Path, format: str, head: bytes, table: str | None) -> Catalogue:
    """Open a text table. It is read in chunks if its format allows that, and otherwise whole."""
    is_dat = PACKING_SUFFIX.sub("", path.name).endswith(".dat")
    if format == "CSV" and is_dat and exists(path.with_name("ReadMe")):
        return in_memory(path.name, read_cds(read_whole(path), path))
    # Choosing one table of a VizieR export needs the whole file.
    vizier_tables = len(VIZIER_TABLE.findall(head))
    picks_from_vizier = vizier_tables > 1 or (vizier_tables == 1 and bool(table))
    if format in DIALECTS and not picks_from_vizier and (dialect := DIALECTS[format](head, path.name)):
        if len(dialect.schema) == 1 and path.suffix.lower() in BINARY_SUFFIXES:
            raise InputError(f"{path.name}: holds lines of text, not what its name says. Download it again.")
        return _in_dialect(dialect, partial(_open_rows, path))
    return read_text(read_whole(path), format, path.name, table)


def read_text(content: bytes, format: str, place: str, table: str | None = None) -> Catalogue:
    """Open a text table from the whole content of its file."""
    if format in READ_WHOLE:
        return in_memory(place, READ_WHOLE[format](content))
    if format == "LaTeX":
        tables = latex_tables(content)
        index, caution = choose_table([""] * len(tables), table, place)
        return with_caution(_read_cells(latex_rows(tables[index]), place), caution)
    caution = ""
    if tables_in_export := VIZIER_TABLE.split(content)[1:]:
        names = [decode(re.findall(rb"#Name: *(\S*)|\Z", one)[0]) for one in tables_in_export]
        index, caution = choose_table(names, table, place)
        content = b"#" + tables_in_export[index].partition(b"\n#RESOURCE")[0]
    find = sextractor_dialect if format == "SExtractor" else find_dialect
    return with_caution(_in_dialect(find(content[:HEAD_BYTES], place), partial(_read_rows, content)), caution)


def open_workbook(path: Path, table: str | None) -> Catalogue:
    rows, sheet, caution = read_sheet(path, table)
    # Every message then shows which sheet was read, in case it is only a page of notes.
    place = f"{path.name} (sheet {sheet})" if caution else path.name
    return with_caution(_read_cells(rows, place), caution)


def _read_cells(rows: Sequence[Sequence[str]], place: str) -> Catalogue:
    """Convert rows of cells to CSV and read that, so titles, units and blank rows are handled alike."""
    csv.writer(text := StringIO(), delimiter="\t").writerows(rows)
    return read_text(text.getvalue().encode(), "CSV", place)


def _in_dialect(dialect: Dialect, opened: Callable[[Dialect], Catalogue]) -> Catalogue:
    if dialect.keeps_blank_rows:
        return opened(dialect)
    return replace(opened(dialect), with_blank_rows=partial(opened, replace(dialect, keeps_blank_rows=True)))


def _open_rows(path: Path, dialect: Dialect) -> Catalogue:
    return Catalogue(path.name, dialect.schema, partial(text_pieces, path, dialect))


def _read_rows(content: bytes, dialect: Dialect) -> Catalogue:
    refuse_long_lines(content, dialect.place)
    return in_memory(dialect.place, dialect.parse(content[dialect.body_start :], dialect.schema.names))
