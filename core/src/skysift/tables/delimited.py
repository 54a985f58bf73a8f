"""CSV and its kin, as archives and spreadsheets write them. Every cell is read as text, so ids stay exact."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from skysift.tables.conversion import FIRST_OF_SEVERAL

COMMA_DECIMAL = r"^\s*([+\-\x{2212}]?\d*),(\d+(?:[eE][+-]?\d+)?)\s*$"
GUARDED_FORMULA = r"^'([=+\-@\t\r])"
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
