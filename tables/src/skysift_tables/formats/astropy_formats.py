"""The text formats that astropy reads: ECSV, CDS/MRT, IPAC, RDB, TDAT and SExtractor's catalogues."""

import re
import warnings
from itertools import takewhile
from pathlib import Path
from typing import Any

import pyarrow as pa

from skysift_tables.columns.conversion import from_astropy
from skysift_tables.columns.decoding import text_lines
from skysift_tables.files.unpacking import read_whole
from skysift_tables.formats.csv.parsing import Dialect

PACKING_SUFFIX = re.compile(r"\.(gz|bz2|xz)$", re.IGNORECASE)


def read_with_astropy(lines: list[str], format: str, **options: Any) -> pa.Table:
    from astropy.io import ascii

    # The units and headers in archives' files seldom follow the standards exactly, so ignore the warnings.
    with warnings.catch_warnings(action="ignore"):
        return from_astropy(ascii.read(lines, format=format, guess=False, **options))


def read_mrt(content: bytes) -> pa.Table:
    return read_with_astropy(_whole_lines(content), "cds")


def read_cds(content: bytes, path: Path) -> pa.Table:
    """A table whose columns are described in the ReadMe beside it."""
    from astropy.io import ascii

    readme = text_lines(read_whole(path.with_name("ReadMe")))
    with warnings.catch_warnings(action="ignore"):
        reader = ascii.get_reader(ascii.Cds, readme=readme)
        reader.data.table_name = PACKING_SUFFIX.sub("", path.name)
        return from_astropy(reader.read(_whole_lines(content)))


def read_ipac(content: bytes) -> pa.Table:
    # A cell that overflows its column lies under the bar to its left, as cells are aligned to the right.
    return read_with_astropy(_whole_lines(content), "ipac", definition="right")


def read_rdb(content: bytes) -> pa.Table:
    return read_with_astropy(text_lines(content), "rdb")


def read_tdat(content: bytes) -> pa.Table:
    return read_with_astropy(text_lines(content), "tdat")


def sextractor_dialect(head: bytes, place: str) -> Dialect:
    """Read the header with astropy, so that the rows can be read in chunks.

    astropy also needs the first row, to find the length of the last column if that is a vector.
    """
    lines = [line for line in text_lines(head) if line.strip()]
    header = [*takewhile(lambda line: line.startswith("#"), lines)]
    fields = read_with_astropy(lines[: len(header) + 1], "sextractor").schema
    schema = pa.schema([field.with_type(pa.string()) for field in fields])
    return Dialect(place, " ", schema, body_start=head.index(b"#"), header=b"")


def _whole_lines(content: bytes) -> list[str]:
    """Split a fixed-width table into lines. Refuse a truncated last line, which would read wrongly."""
    lines = text_lines(content)
    if not content.endswith(b"\n") and len(lines) > 1 and len(lines[-1]) < len(lines[-2].rstrip()):
        raise ValueError("its last row is incomplete")
    return lines
