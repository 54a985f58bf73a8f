"""Tells from a text table's first lines where its header is, and how its cells are separated."""

import re
from codecs import BOM_UTF8
from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice, takewhile

import pyarrow as pa

from skysift_tables.columns.conversion import described
from skysift_tables.columns.decoding import decode
from skysift_tables.columns.id_names import has_id
from skysift_tables.errors import InputError
from skysift_tables.formats.csv.aligned import UNIT, cut_cells, find_columns
from skysift_tables.formats.csv.chunking import MOST_LINE_BYTES, refuse_long_lines
from skysift_tables.formats.csv.name_lists import SPACED_HEADER, is_designation, is_list_header, is_name
from skysift_tables.formats.csv.parsing import (
    BLANK_LINE,
    COMMENT,
    GUARDED_FORMULA,
    VALUE,
    Dialect,
    split_cells,
)

HEAD_BYTES = MOST_LINE_BYTES
HEAD_LINES = 20_000
HEAD_ROWS = 200
MOST_TITLES = 4
MOST_COLUMNS = 20_000
# Matches one comment line or one row. A quoted cell in a row may hold line breaks.
LINE = re.compile(
    rb'(?:#[^\r\n]*+|(?:[^\r\n"]++|(?<![^\r\n\t,;|])(?:"[^"]*+")++(?![^\r\n\t,;|])|")*+)(?:\r\n?|\n|\Z)'
)
# A line of dashes that underlines the header, with delimiters between the columns.
RULE = re.compile(r"(?=.*--)-++(?:([\t;|,])-++)++")
COMMA_NUMBER = re.compile(r"[+-]?\d*+,\d++([eE][+-]?\d++)?")
THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")
USUAL_UNITS = {"deg", "degree", "degrees", "rad", "mag", "mas", "arcsec", "dex", "km/s", "h:m:s"}


@dataclass(frozen=True)
class _Line:
    raw: bytes
    start: int
    end: int

    @cached_property
    def is_comment(self) -> bool:
        return bool(re.match(COMMENT, self.raw))

    @cached_property
    def text(self) -> str:
        """The decoded line. A comment may be the header, so its leading # marks are replaced by spaces."""
        text = decode(b" ".join(self.raw.splitlines()))
        if (spaced := SPACED_HEADER.match(text)) and re.match(r"  +\w", text[spaced.end() :]):
            # In the header of aligned columns, a phrase such as "Star name" is one column name.
            return text.replace(spaced[0], spaced[0].replace(" ", "_"), 1)
        return re.sub(r"^ *#+", lambda marks: " " * len(marks[0]), text) if self.is_comment else text

    @property
    def only_cell(self) -> str:
        return self.text.strip().strip('"')

    def cells(self, delimiter: str) -> list[str]:
        return split_cells(self.text.lstrip(" "), delimiter)


def find_dialect(head: bytes, place: str) -> Dialect:
    """Detect the dialect from the first `HEAD_BYTES`. Refuse text that is not a table or list of names."""
    refuse_long_lines(head, place)
    lines = _first_lines(head)
    if not (rows := _rows(lines)):
        raise InputError(f"{place}: is empty, or holds only comments. Export the table again.")
    if delimiter := _find_delimiter(rows):
        dialect = _delimited(lines, delimiter, place)
    else:
        dialect = _headed_list(rows, place) or _spaced(lines, place) or _bare_list(rows, place)
    if not dialect:
        raise InputError(
            f"{place}: is not understood as a table or a list of names: no header names its columns, or its "
            f"rows do not match the header. It begins {rows[0].text.strip()[:50]!r}. Save it as CSV with "
            "column names in the first row, or put the word name above a list of names."
        )
    return dialect


def _first_lines(head: bytes) -> list[_Line]:
    """Return the lines that are not blank, stopping after `HEAD_ROWS` lines that are not comments."""
    filled, rows = list[_Line](), 0
    for line in islice(LINE.finditer(head, len(BOM_UTF8) if head.startswith(BOM_UTF8) else 0), HEAD_LINES):
        # The head of a longer file ends in the middle of a line.
        if line.end() < HEAD_BYTES and not re.fullmatch(BLANK_LINE, raw := line[0].rstrip(b"\r\n")):
            filled.append(_Line(raw, *line.span()))
            if not filled[-1].is_comment:
                rows += 1
            if rows == HEAD_ROWS:
                break
    return filled


def _rows(lines: list[_Line]) -> list[_Line]:
    return [line for line in lines if not line.is_comment]


def _find_delimiter(rows: list[_Line]) -> str:
    """Return the delimiter that splits the most rows into the same number of cells.

    Returns an empty string if the most common number of cells is 1 for every delimiter.
    """
    usual = {delimiter: _usual_width(rows, delimiter) for delimiter in "\t;|,"}
    splitting = {delimiter: count for delimiter, (count, width) in usual.items() if width > 1}
    return max(splitting, key=lambda delimiter: splitting[delimiter], default="")


def _usual_width(rows: list[_Line], delimiter: str) -> tuple[int, int]:
    """Return how many rows have the most common number of cells, and that number.

    If a line of dashes underlines the header, only that line is counted.
    """
    rules = [line for line in rows if RULE.fullmatch(line.text)]
    widths = Counter(len(line.cells(delimiter)) for line in rules[:1] or rows)
    return max((count, width) for width, count in widths.items())


def _delimited(lines: list[_Line], delimiter: str, place: str) -> Dialect | None:
    _, width = _usual_width(_rows(lines), delimiter)
    if width > MOST_COLUMNS:
        raise InputError(
            f"{place}: has {width:,} columns, and the limit for a text table is {MOST_COLUMNS:,}. "
            "Check that it has one star a line, or save it as Parquet."
        )
    whole = {line: cells for line in lines if len(cells := line.cells(delimiter)) == width}
    if not (header := _find_header(whole)):
        return None
    below = {
        line: cells
        for line, cells in whole.items()
        if line.end > header.end and (not line.is_comment or _is_units_comment(cells))
    }
    return _with_header(header, whole[header], below, delimiter, place)


def _find_header(whole: dict[_Line, list[str]]) -> _Line | None:
    """Return the header: the first filled row, or else a comment above the rows.

    `whole` maps each line that has a cell for every column to its cells.
    """
    filled = {line: sum(map(bool, cells)) for line, cells in whole.items() if not line.is_comment}
    # Titles come first, and fill fewer cells than the header, which may leave an index column unnamed.
    fullest = max(filled.values())
    first = next(line for line, count in filled.items() if count >= max(fullest - 1, min(2, fullest)))
    comments = reversed([*takewhile(lambda line: line.is_comment, whole)])
    # Another comment may have the right number of words by chance, so prefer one that names an id or RA
    # column.
    comment = max(
        (line for line in comments if _could_be_names(whole[line])),
        key=lambda line: has_id(whole[line]) or "ra" in map(str.lower, whole[line]),
        default=None,
    )
    if _holds_values(whole[first]) or RULE.fullmatch(first.text):
        return comment
    # If no row holds a number, the header can only be told from a data row by the name of an id column.
    only_words = not any(map(_holds_values, whole.values()))
    return comment if comment and only_words and has_id(whole[comment]) > has_id(whole[first]) else first


def _spaced(lines: list[_Line], place: str) -> Dialect | None:
    """Detect columns separated by spaces: each row has one word per name, or the columns are aligned."""
    rows = _rows(lines)
    words = {line: line.cells(" ") for line in rows}
    names_an_id = any(has_id(line.cells(" ")) for line in lines if line.end <= rows[0].end)
    words_above_values = not _holds_values(words[rows[0]]) and any(map(_holds_values, words.values()))
    if not names_an_id and not words_above_values and all(is_name(line.only_cell) for line in rows):
        return None
    dialect, lined_up = _delimited(lines, " ", place), _lined_up(lines, place)
    if dialect and not any(map(UNIT.fullmatch, dialect.schema.names)):
        widths = {len(words[line]) for line in rows if line.start >= dialect.body_start}
        if len(dialect.schema) > 1 and widths <= {len(dialect.schema)}:
            return lined_up if lined_up and _words_mislead(lined_up, rows) else dialect
    return lined_up


def _words_mislead(lined_up: Dialect, rows: list[_Line]) -> bool:
    """Whether splitting at spaces would give the right number of cells but put them in the wrong columns.

    That happens when an aligned row has both a name of two words and an empty cell.
    """
    texts = [line.text.expandtabs() for line in rows if line.start >= lined_up.body_start]
    cells = [cut_cells(text, lined_up.cuts) for text in texts]
    # Short rows under long column names can look aligned by accident. Cutting them then leaves a column
    # empty, or puts padding inside a cell.
    is_aligned = all(map(any, zip(*cells, strict=True))) and not any(
        "  " in cell for row in cells for cell in row
    )
    return is_aligned and any(
        "  " in text.strip() and "" in row for text, row in zip(texts, cells, strict=True)
    )


def _lined_up(lines: list[_Line], place: str) -> Dialect | None:
    """Detect aligned columns. The header is a row of words, or else a comment, above the first values."""
    above = [*takewhile(lambda line: line.is_comment or not _holds_values(line.cells(" ")), lines)]
    for header in _rows(above)[: MOST_TITLES + 1] or above[-1:]:
        texts = {line: line.text.expandtabs() for line in _rows(lines) if line.end > header.end}
        if texts and (columns := find_columns(header.text.expandtabs(), [*texts.values()])):
            names, cuts = columns
            below = {line: cut_cells(text, cuts) for line, text in texts.items()}
            return replace(_with_header(header, names, below, "\t", place), cuts=cuts)
    return None


def _headed_list(rows: list[_Line], place: str) -> Dialect | None:
    """Detect a list with a header such as `name`. Every line below that header is taken as a name."""
    for line in rows[: MOST_TITLES + 1]:
        if is_list_header(name := line.only_cell):
            return _with_header(line, [name if has_id([name]) else "id"], {}, ",", place)
    return None


def _bare_list(rows: list[_Line], place: str) -> Dialect | None:
    """Detect a list of names that has no recognised header.

    A single word on the first line may be a header or a star. It is read as the header, and `list_layout`
    also returns it as an id.
    """
    if not all(is_name(line.only_cell) for line in rows):
        return None
    if is_designation(first := rows[0].only_cell) or " " in first:
        return Dialect(place, ",", pa.schema({"id": pa.string()}), rows[0].start, b"id")
    return None if _holds_values([first]) else _with_header(rows[0], [first], {}, ",", place)


def _with_header(
    header: _Line, names: list[str], below: dict[_Line, list[str]], delimiter: str, place: str
) -> Dialect:
    """Build the dialect, taking the units and the decimal mark from the lines below the header."""
    ruled = any(RULE.fullmatch(line.text) for line in islice(below, 2))
    units, start = [""] * len(names), header.end
    for line, cells in islice(below.items(), 2):
        if not _holds_units(cells) and not (ruled and not _holds_values(cells)):
            break
        start = line.end
        if RULE.fullmatch(line.text):
            break
        if any(_without_brackets(cells)):
            # In VizieR's units, brackets mean a logarithm.
            units = cells if ruled else _without_brackets(cells)
    commas = [
        cell for cells in below.values() for cell in cells if "," in cell and COMMA_NUMBER.fullmatch(cell)
    ]
    names = [re.sub(GUARDED_FORMULA, r"\1", name) or f"column{at}" for at, name in enumerate(names, 1)]
    fields = [described(name, pa.string(), unit=unit) for name, unit in zip(names, units, strict=True)]
    return Dialect(
        place,
        delimiter,
        pa.schema(fields),
        body_start=start,
        header=header.raw,
        decimal_comma=bool(commas) and (delimiter == ";" or not all(map(THOUSANDS.fullmatch, commas))),
        keeps_blank_rows=ruled or not has_id(names),
        ruled=ruled,
    )


def _could_be_names(cells: list[str]) -> bool:
    return not _holds_values(cells) and not _is_units_comment(cells)


def _is_units_comment(cells: list[str]) -> bool:
    """Whether a comment lists units. Most of its words must be, because a column may be named `mag`."""
    usual = [unit.lower() in {*USUAL_UNITS, "h"} for unit in _without_brackets(cells) if unit]
    return not usual or sum(usual) > len(usual) / 2


def _holds_values(cells: list[str]) -> bool:
    return any(map(VALUE.fullmatch, cells))


def _holds_units(cells: list[str]) -> bool:
    """Whether a row holds units or dashes instead of data."""
    units = _without_brackets(cells)
    named = USUAL_UNITS & {*map(str.lower, units)} and not re.search(r"\d\d", "".join(cells))
    return bool(named) or not any(units)


def _without_brackets(cells: list[str]) -> list[str]:
    return [cell.strip("()[]-:") for cell in cells]
