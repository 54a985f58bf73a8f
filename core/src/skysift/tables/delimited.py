"""CSV and its kin, as archives and spreadsheets write them. Every cell is read as text, so ids stay exact."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from skysift.errors import InputError
from skysift.tables.conversion import FIRST_OF_SEVERAL, described

HEAD_BYTES = 2**20
HEAD_ROWS = 200
NUMERIC = re.compile(r"[+-]?\d*[.,]?\d+([eE][+-]?\d+)?")
COMMA_DECIMAL = r"^\s*([+\-\x{2212}]?\d*),(\d+(?:[eE][+-]?\d+)?)\s*$"
# HD 1234, Gaia DR3 4472832130942575873, 2MASS J01234567+0123456: a bare list begins with one, and no header.
STAR_NAME = re.compile(r"[A-Za-z]+ \d+|(\S*[A-Za-z]\S* ){0,2}\S*\d{6}\S*")
GUARDED_FORMULA = r"^'([=+\-@\t\r])"
THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")
USUAL_UNITS = {"deg", "degree", "degrees", "rad", "mag", "mas", "arcsec", "dex", "km/s", "h:m:s"}
# Not a spreadsheet's #N/A or #REF!, with which a row may begin.
COMMENT = rb"#(?!N/A|[A-Z/0]+[!?])[^\n]*"
BLANK_LINE = rb'[ \t,;|"]*'


@dataclass(frozen=True)
class Dialect:
    """Where a text table's rows begin, and how they are written."""

    delimiter: str
    schema: pa.Schema
    body_start: int
    """The byte at which the rows begin."""
    header: bytes
    decimal_comma: bool = False
    vizier: bool = False
    """A VizieR export, whose first table ends where the next one is announced."""
    blanks: tuple[str, ...] = ("",)

    def parse(self, body: bytes, columns: Sequence[str]) -> pa.Table:
        """Whole lines from below the header, without comments, empty rows or repeats of the header."""
        body = b"\n" + (body if b"\n" in body else body.replace(b"\r", b"\n"))
        body, *later = re.split(rb"\n#(?:RESOURCE|Table)", body, maxsplit=1) if self.vizier else [body]
        body = re.sub(
            rb"\n(?:%s|%s|%s)\r?(?=\n|\Z)" % (COMMENT, BLANK_LINE, re.escape(self.header)), b"", body
        )
        if self.delimiter == " ":
            body = _single_spaced(body)
        names = self.schema.names
        schema = pa.schema([self.schema[names.index(name)] for name in columns], self.schema.metadata)
        if not body:
            return schema.empty_table()
        table = pyarrow.csv.read_csv(
            pa.BufferReader(body),
            pyarrow.csv.ReadOptions(column_names=names, block_size=2**22),
            pyarrow.csv.ParseOptions(
                delimiter=self.delimiter, quote_char=False if self.vizier else '"', newlines_in_values=True
            ),
            pyarrow.csv.ConvertOptions(
                include_columns=columns,
                column_types=schema,
                strings_can_be_null=True,
                null_values=self.blanks,
            ),
        )
        if len(table) < body.count(b"\n"):
            self._refuse_swallowed_rows(body, len(table))
        cells = table.columns
        if self.decimal_comma:
            cells = [pc.replace_substring_regex(column, COMMA_DECIMAL, r"\1.\2") for column in cells]
        if b"'" in body:
            # Undoes the apostrophe that keeps a spreadsheet from running a name as a formula.
            cells = [
                pc.replace_substring_regex(column, GUARDED_FORMULA, r"\1")
                if pa.types.is_string(column.type)
                else column
                for column in cells
            ]
        return pa.table(
            cells, schema=schema.with_metadata({"caution": FIRST_OF_SEVERAL}) if later else schema
        )

    def _refuse_swallowed_rows(self, body: bytes, rows: int) -> None:
        """A quoted cell may hold line breaks, but not whole rows."""
        delimiter, separators = self.delimiter.encode(), len(self.schema) - 1
        whole = [line for line in body.splitlines() if line and line.count(delimiter) >= separators]
        # With two columns, any line of a note with a comma in it looks like a row.
        if len(whole) > rows and (separators > 1 or body.count(b'"') % 2):
            culprit = next((line for line in whole if line.count(b'"') % 2), b"")
            raise ValueError(f"a quotation mark is not closed in the row {culprit.decode():.80}")


def _single_spaced(rows: bytes) -> bytes:
    """Aligned columns with one space between them. A quoted name, such as SIMBAD's, keeps its own."""
    if b"  " in rows or b"\t" in rows:
        rows = re.sub(rb'(?<!\S)((?:"[^"\n]*")+)|[ \t]{2,}|\t', lambda found: found[1] or b" ", rows)
    return rows.replace(b"\r\n", b"\n").replace(b" \n", b"\n").replace(b"\n ", b"\n").rstrip(b" \r")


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
