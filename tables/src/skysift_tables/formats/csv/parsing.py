"""Parses CSV and similar text from archives and spreadsheets. Cells are read as text, so ids stay exact."""

import csv
import re
from collections.abc import Sequence
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from skysift_tables.columns.decoding import decode, decoded_cells
from skysift_tables.errors import InputError
from skysift_tables.formats.csv.aligned import tab_separated
from skysift_tables.formats.table_choice import SEVERAL_TABLES

COMMA_DECIMAL = r"^\s*([+\-\x{2212}]?\d*),(\d+(?:[eE][+-]?\d+)?)\s*$"
GUARDED_FORMULA = r"^'('*[=+\-@\t\r])"
# A comment line. A spreadsheet's #N/A or #REF!, or a star's number on a chart, such as #15, starts a row and
# not a comment.
COMMENT = rb"[ \t]*+#(?!N/A|[A-Z/0]+[!?]|\d{1,6}[A-Za-z]?(?: *+(?:[\t,;|\r\n]|\Z)| ++[-+\d]))[^\n]*+"
# Empty cells, or a line drawn across the page, as below SIMBAD's tables and around TOPCAT's.
BLANK_LINE = rb'(?:[-+]{4,}+|(?:={3,}+ *+)++)?(?:[ \t,;|]|" *+"(?!"))*+'
# The bytes with which a comment or a blank line may begin. Testing them first halves the time of a search.
FIRST_BYTES = rb'-+=# \t,;|"\r\n'
# A number, a sexagesimal angle or a date: what a row may hold and a header does not.
VALUE = re.compile(
    r"""[-+\u2212]?(?:\d*+[.,]\d++|\d++\.?)(?:[eE][-+]?\d++)?"""
    r"""|[-+\u2212]?\d{1,3}[: hd°] ?\d[-+\d.: dhms°'"]*+|\d{4}-\d\d-\d\d.*"""
)
NEXT_VIZIER_TABLE = re.compile(rb"\n#(?:RESOURCE|Table)")


@dataclass(frozen=True)
class Dialect:
    """Where a text table's rows begin, and how they are written."""

    place: str
    delimiter: str
    schema: pa.Schema
    body_start: int
    """The byte at which the rows begin."""
    header: bytes
    decimal_comma: bool = False
    keeps_blank_rows: bool = False
    """Whether rows of empty cells are kept. Without ids they must be, or later row numbers would shift."""
    cuts: tuple[int, ...] = ()
    """The offset at which each column ends, if the columns have fixed widths."""
    ruled: bool = False
    """Whether dashes underline the header, as in VizieR's and SIMBAD's exports, which never quote a cell."""
    ecsv: bool = False
    """Whether the file is ECSV. Tabs and apostrophes are then part of a cell, and `null` is a blank."""

    def parse(self, body: bytes, columns: Sequence[str]) -> pa.Table:
        """Parse `body`, which holds complete lines from below the header, and return the given columns."""
        body = b"\n" + (body if b"\n" in body else body.replace(b"\r", b"\n"))
        body, *later = NEXT_VIZIER_TABLE.split(body, maxsplit=1) if self.ruled else [body]
        # Of two columns with one name, Arrow reads the first.
        fields = {field.name: field for field in reversed(self.schema)}
        schema = pa.schema([fields[name] for name in columns], self.schema.metadata)
        if later:
            schema = schema.with_metadata({"caution": f"{SEVERAL_TABLES}, of which the first was read"})
        if not (body := self._rows_only(body)):
            return schema.empty_table()
        table = pyarrow.csv.read_csv(
            pa.BufferReader(body),
            pyarrow.csv.ReadOptions(column_names=self.schema.names, block_size=2**22),
            pyarrow.csv.ParseOptions(
                delimiter=self.delimiter, quote_char=False if self.ruled else '"', newlines_in_values=True
            ),
            pyarrow.csv.ConvertOptions(
                include_columns=columns,
                column_types=schema,
                check_utf8=False,
                strings_can_be_null=True,
                null_values=["", "null"] if self.ecsv else [""],
            ),
        )
        if len(table) < body.count(b"\n") and not self.ecsv:
            self._refuse_unclosed_quote(body, len(table))
        cells = table.columns if body.isascii() else [*map(_decoded, table.columns)]
        if self.decimal_comma:
            cells = [pc.replace_substring_regex(column, COMMA_DECIMAL, r"\1.\2") for column in cells]
        if b"'" in body and not self.ecsv:
            # Undoes the apostrophe that keeps a spreadsheet from running a name as a formula.
            cells = [pc.replace_substring_regex(column, GUARDED_FORMULA, r"\1") for column in cells]
        return pa.table(cells, schema=schema)

    def _rows_only(self, body: bytes) -> bytes:
        """Remove comments, blank lines and repeats of the header, and leave one delimiter between cells."""
        header = self.header
        if self.delimiter == " ":
            body, header = (_single_spaced(lines, keep_tabs=self.ecsv) for lines in (body, header))
        non_row = rb"\n(?![^%s%s])(?:(?P<comment>%s)|(?P<blank>%s)|%s)\r?(?=\n|\Z)"
        non_row %= (FIRST_BYTES, re.escape(header[:1]), COMMENT, BLANK_LINE, re.escape(header))
        body = body.rstrip(b"\r\n")
        if re.search(non_row, body):
            # A quoted cell is matched whole, so that no line inside it is taken for a comment or a blank.
            quoted = rb'|"(?<=[\n%s]")(?:[^"]++|"")*+"' % self.delimiter.encode()
            has_quoted_cells = b'"' in body and not self.ruled and not self.cuts
            body = re.sub(non_row + quoted if has_quoted_cells else non_row, self._kept_if_row, body)
        return tab_separated(body, self.cuts) if self.cuts else body

    def _kept_if_row(self, line: re.Match[bytes]) -> bytes:
        """A line that looks blank or commented can still be a row, if it has a cell for each column."""
        if line[0].startswith(b'"'):
            return line[0]
        text = decode(line["comment"] or line["blank"] or b"").strip(" \r")
        cells = split_cells(text, self.delimiter) if text else []
        if len(cells) != len(self.schema):
            return b""
        if line["blank"]:
            return line[0] if self.keeps_blank_rows and not any(cells) else b""
        if self.ruled or re.match(r"#+(\s|$)", text):
            return b""
        # If the line begins with the delimiter, the # is in a later cell and does not start a comment.
        if self.ecsv or text[0] == self.delimiter:
            return line[0]
        if any(map(VALUE.fullmatch, cells[1:])):
            raise InputError(
                f"{self.place}: the line that begins {cells[0]:.40} could be a star or a comment. "
                "Put the name in quotation marks to keep it, or a space after the # to leave it out."
            )
        return b""

    def _refuse_unclosed_quote(self, body: bytes, rows: int) -> None:
        """Raise if a quoted cell contains whole rows, which means that a quotation mark was not closed."""
        delimiter, separators = self.delimiter.encode(), len(self.schema) - 1
        whole = [line for line in body.splitlines() if line and line.count(delimiter) >= separators]
        # With two columns, any line of a note with a comma in it looks like a row.
        if len(whole) > rows and (separators > 1 or body.count(b'"') % 2):
            culprit = next((line for line in whole if line.count(b'"') % 2), b"")
            raise ValueError(f"a quotation mark is not closed in the row {decode(culprit):.80}")


def split_cells(line: str, delimiter: str) -> list[str]:
    line = " ".join(line.split()) if delimiter == " " else line
    if '"' not in line or delimiter not in line:
        # The csv module is not needed, and would refuse a wide row as one overlong cell.
        return [cell.strip().strip('"') for cell in line.split(delimiter)]
    return [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter), [])]


def _decoded(column: pa.ChunkedArray) -> pa.ChunkedArray | pa.Array:
    """Decode any non-ASCII cells. Arrow read them as bytes, without checking that they are UTF-8."""
    if not pa.types.is_string(column.type) or pc.all(pc.string_is_ascii(column), min_count=0).as_py():
        return column
    return decoded_cells(column.combine_chunks())


def _single_spaced(rows: bytes, keep_tabs: bool) -> bytes:
    """Reduce the padding between columns to one space. A quoted name, as in SIMBAD, keeps its spaces."""
    if b"  " in rows or b"\t" in rows:
        gap = rb" {2,}" if keep_tabs else rb"[ \t]{2,}|\t"
        rows = re.sub(rb'(?<!\S)((?:"[^"\n]*")+)|' + gap, lambda found: found[1] or b" ", rows)
    return rows.replace(b"\r\n", b"\n").replace(b" \n", b"\n").replace(b"\n ", b"\n").strip(b" \r")
