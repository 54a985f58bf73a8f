"""Evens out a verdict file that was typed by hand, where notes are left off or hold the separator."""

import csv
import re
from collections.abc import Iterator
from contextlib import contextmanager
from io import StringIO
from pathlib import Path
from tempfile import TemporaryDirectory

from skysift_tables.files.inputs import Input

# Nobody types a longer file than this.
MOST_BYTES = 2**22
HEADER = re.compile(r"(?im)^[^#\r\n]*?([,;\t]) *\"?confirmed\"? *(?=\1|\r|$)|^\W*confirmed\"? *([,;\t])")
LAST_COLUMN = re.compile(r"(?i)confirmed|notes?|comments?|remarks?")


@contextmanager
def with_even_rows(file: Input) -> Iterator[Input]:
    """The file itself, or a copy of the same name in which every row has a cell for each column."""
    # Latin-1 gives every byte back as it was, so the usual reader still decides on the encoding.
    if not (
        isinstance(file, Path)
        and _may_be_typed(file)
        and (text := _evened(file.read_bytes().decode("latin-1")))
    ):
        yield file
        return
    with TemporaryDirectory() as folder:
        (copy := Path(folder, file.name)).write_bytes(text.encode("latin-1"))
        yield copy


def _may_be_typed(file: Path) -> bool:
    return (
        file.suffix.lower() in (".csv", ".tsv", ".txt")
        and file.is_file()
        and file.stat().st_size <= MOST_BYTES
    )


def _evened(text: str) -> str | None:
    if not (found := HEADER.search(text)):
        return None
    separator = found[1] or found[2]
    try:
        header, *rows = csv.reader(
            StringIO(text[found.start() :], newline=""), delimiter=separator, strict=True
        )
    except csv.Error:
        return None
    rows = [row for row in rows if row and row != header and not row[0].lstrip().startswith("# ")]
    if {len(row) for row in rows} <= {len(header)} or not LAST_COLUMN.fullmatch(header[-1].strip()):
        return None
    header += ["notes"] if header[-1].strip().lower() == "confirmed" else []
    before_notes, even = len(header) - 1, StringIO()
    padded = (row + [""] * (len(header) - len(row)) for row in rows)
    cells = ([*row[:before_notes], separator.join(row[before_notes:])] for row in padded)
    csv.writer(even, delimiter=separator).writerows([header, *cells])
    return text[: found.start()] + even.getvalue()
