"""Reads ECSV as delimited text with typed columns, so that Gaia's bulk files can be read in chunks."""

import re

import pyarrow as pa

from skysift_tables.columns.decoding import text_lines
from skysift_tables.formats.astropy_formats import read_with_astropy
from skysift_tables.formats.csv.parsing import Dialect

HEADER = re.compile(rb"(?:\xef\xbb\xbf)?(?:#.*\n|\s*\n)*+(?P<names>.*?)\r?\n")
# Columns that only astropy can rebuild: arrays, sky coordinates, times and rare number types.
NOT_PLAIN = re.compile(rb"subtype:|__serialized_columns__|datatype: *(float16|float128|complex)")


def ecsv_dialect(head: bytes, place: str) -> Dialect | None:
    """Return the dialect, or None if `head` lacks part of the header or a column needs astropy to read it."""
    header = HEADER.match(head)
    if not header or NOT_PLAIN.search(header[0]):
        return None
    return Dialect(
        place,
        delimiter="," if re.search(rb"(?m)^# +delimiter: *['\"]?,", header[0]) else " ",
        schema=read_ecsv(header[0]).schema,
        body_start=header.end(),
        header=header["names"],
        keeps_blank_rows=True,
        ecsv=True,
    )


def read_ecsv(content: bytes) -> pa.Table:
    lines = text_lines(content)
    names_at = next((at for at, line in enumerate(lines) if line.strip() and line[0] != "#"), 0)
    # astropy writes a name such as #15 without quotes, and would then read its row as a comment.
    rows = [re.sub(r"^#[^\s,#]+(?=[ ,]|$)", r'"\g<0>"', line) for line in lines[names_at:]]
    return read_with_astropy(lines[:names_at] + rows, "ecsv", fill_values=[("", "0"), ("null", "0")])
