"""Tells from a text table's first lines where its header is, and how its cells are separated."""

import csv
import re
from collections import Counter
from dataclasses import dataclass
from itertools import islice

import pyarrow as pa

from skysift.errors import InputError
from skysift.tables.conversion import described
from skysift.tables.delimited import BLANK_LINE, GUARDED_FORMULA, Dialect

HEAD_BYTES = 2**20
HEAD_ROWS = 200
NUMERIC = re.compile(r"[+-]?\d*[.,]?\d+([eE][+-]?\d+)?")
# HD 1234, Gaia DR3 4472832130942575873, 2MASS J01234567+0123456: a bare list begins with one, and no header.
STAR_NAME = re.compile(r"[A-Za-z]+ \d+|(\S*[A-Za-z]\S* ){0,2}\S*\d{6}\S*")
THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")
USUAL_UNITS = {"deg", "degree", "degrees", "rad", "mag", "mas", "arcsec", "dex", "km/s", "h:m:s"}


@dataclass(frozen=True)
class _Line:
    raw: bytes
    end: int

    def cells(self, delimiter: str) -> list[str]:
        line = self.raw.decode("utf-8-sig").lstrip("#")
        line = " ".join(line.split()) if delimiter == " " else line
        return [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter), [])]

    @property
    def is_comment(self) -> bool:
        return self.raw.decode("utf-8-sig").startswith("#")


def find_dialect(head: bytes, place: str) -> Dialect:
    """From a file's first `HEAD_BYTES`."""
    found = re.finditer(rb"([^\r\n]*)(?:\r\n?|\n%s)" % (rb"|\Z" if len(head) < HEAD_BYTES else b""), head)
    lines = (_Line(line[1], line.end()) for line in found)
    filled = [
        line for line in islice(lines, 20_000) if not re.fullmatch(rb"(\xef\xbb\xbf)?" + BLANK_LINE, line.raw)
    ]
    rows = [line for line in filled if not line.is_comment][:HEAD_ROWS]
    if not rows:
        raise InputError(f"{place}: is empty, or holds only comments. Export the table again.")
    if rule := next((line for line in rows[1:3] if re.fullmatch(rb"-+([\t;|,]-+)*", line.raw)), None):
        return _vizier_dialect(rows[0], rule, head)

    delimiter, width = _find_delimiter(rows)
    cells = [line.cells(delimiter) for line in rows]
    # Titles come first, and fill fewer cells than the header, which may leave an index column unnamed.
    fullest = max(sum(map(bool, row)) for row in cells if len(row) == width)
    fewest = max(fullest - 1, min(2, fullest))
    at = next(at for at, row in enumerate(cells) if len(row) == width and sum(map(bool, row)) >= fewest)
    header, names, start = rows[at], cells[at], rows[at].end
    star_name = (delimiter == " " or width == 1) and STAR_NAME.fullmatch(" ".join(names))
    if star_name or any(NUMERIC.fullmatch(name) for name in names):
        above = filled[filled.index(header) - 1] if header is not filled[0] else None
        start = above.end if above else 3 * head.startswith(b"\xef\xbb\xbf")
        if above and above.is_comment and len(above.cells(delimiter)) == width > 1:
            header, names = above, above.cells(delimiter)
        elif star_name or width == 1:
            header, names, delimiter, width = _Line(b"id", 0), ["id"], ",", 1
        else:
            raise InputError(
                f"{place}: no header names all {width} columns; the first full row holds numbers "
                f"({header.raw.decode():.50}). Put a row of column names above it."
            )
    units = [""] * width
    if header is rows[at] and (stated := _units_in(cells[at + 1 : at + 2], width)):
        units, start = stated, rows[at + 1].end
    commas = [cell for row in cells[at:] for cell in row if "," in cell and NUMERIC.fullmatch(cell)]
    decimal_comma = delimiter == ";" or not all(THOUSANDS.fullmatch(cell) for cell in commas)
    names = [re.sub(GUARDED_FORMULA, r"\1", name) for name in names]
    schema = _schema([name or f"column{at + 1}" for at, name in enumerate(names)], units)
    return Dialect(delimiter, schema, start, header.raw, decimal_comma and bool(commas))


def _find_delimiter(rows: list[_Line]) -> tuple[str, int]:
    """The separator that gives most rows the same number of cells, and that number."""

    def usual_width(delimiter: str) -> tuple[int, int]:
        widths = Counter(len(line.cells(delimiter)) for line in rows)
        return max((count, width) for width, count in widths.items())

    usual = {delimiter: usual_width(delimiter) for delimiter in "\t;|,"}
    splitting = [delimiter for delimiter, (_, width) in usual.items() if width > 1]
    if splitting:
        delimiter = max(splitting, key=lambda delimiter: usual[delimiter][0])
        return delimiter, usual[delimiter][1]
    # Spaces separate columns only where they also split the header; otherwise they are inside names.
    count, width = usual_width(" ")
    return (" ", width) if width > 1 and count == len(rows) else (",", 1)


def _units_in(below_header: list[list[str]], width: int) -> list[str] | None:
    """The row under the header, if it holds units or dashes, and no star."""
    for row in below_header:
        units = [cell.strip("()[]-") for cell in row]
        named = USUAL_UNITS & {*map(str.lower, units)} and not re.search(r"\d\d", "".join(row))
        if len(row) == width and (named or not any(units)):
            return units
    return None


def _schema(names: list[str], units: list[str]) -> pa.Schema:
    return pa.schema(
        [described(name, pa.string(), unit=unit) for name, unit in zip(names, units, strict=True)]
    )


def _vizier_dialect(header: _Line, rule: _Line, head: bytes) -> Dialect:
    delimiter = rule.raw.decode().strip("-")[:1] or "\t"
    names = header.cells(delimiter)
    units = _Line(head[header.end : rule.end].splitlines()[0], 0).cells(delimiter)
    if len(units) != len(names) or units == rule.cells(delimiter):
        units = [""] * len(names)
    return Dialect(delimiter, _schema(names, units), rule.end, header.raw, vizier=True)
