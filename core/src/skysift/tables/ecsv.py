"""ECSV as delimited text with typed columns, so that Gaia's bulk files are read in chunks."""

import re
from pathlib import Path

from skysift.tables.astropy_formats import read_with_astropy
from skysift.tables.delimited import Dialect

HEADER = re.compile(rb"(?:\xef\xbb\xbf)?(?:#.*\n|\s*\n)*+(?P<names>.*?)\r?\n")
# Columns that only astropy can rebuild: arrays, sky coordinates, times and rare number types.
NOT_PLAIN = re.compile(rb"subtype:|__serialized_columns__|datatype: *(float16|float128|complex)")


def ecsv_dialect(head: bytes, path: Path) -> Dialect | None:
    """From a file's first bytes, if they hold its whole header and every column is plain."""
    header = HEADER.match(head)
    if not header or NOT_PLAIN.search(header[0]):
        return None
    return Dialect(
        delimiter="," if re.search(rb"(?m)^# +delimiter: *['\"]?,", header[0]) else " ",
        schema=read_with_astropy(header[0], "ECSV", path).schema,
        body_start=header.end(),
        header=header["names"],
        blanks=("", "null"),
    )
