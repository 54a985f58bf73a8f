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
# A comment, or a row, in which a quoted cell may hold line breaks.
LINE = re.compile(
    rb'(?:#[^\r\n]*+|(?:[^\r\n"]++|(?<![^\r\n\t,;|])(?:"[^"]*+")++(?![^\r\n\t,;|])|")*+)(?:\r\n?|\n|\Z)'
)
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
        """With spaces for the marks of a comment, which may be the header."""
        text = decode(b" ".join(self.raw.splitlines()))
        if (spaced := SPACED_HEADER.match(text)) and re.match(r"  +\w", text[spaced.end() :]):
            # Above lined-up columns, Star name is one name.
            return text.replace(spaced[0], spaced[0].replace(" ", "_"), 1)
        return re.sub(r"^ *#+", lambda marks: " " * len(marks[0]), text) if self.is_comment else text

    @property
    def only_cell(self) -> str:
        return self.text.strip().strip('"')

    def cells(self, delimiter: str) -> list[str]:
        return split_cells(self.text.lstrip(" "), delimiter)


def find_dialect(head: bytes, place: str) -> Dialect:
    """From a file's first `HEAD_BYTES`. Text that is neither a table nor a list of names is refused."""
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
    """Those that are not blank, down to the last of `HEAD_ROWS` rows."""
    filled, rows = list[_Line](), 0
    for line in islice(LINE.finditer(head, len(BOM_UTF8) if head.startswith(BOM_UTF8) else 0), HEAD_LINES):
        # The head of a longer file ends in the middle of a line.
        if line.end() < HEAD_BYTES and not re.fullmatch(BLANK_LINE, raw := line[0].rstrip(b"\r\n")):
            filled.append(_Line(raw, *line.span()))
            if (rows := rows + (not filled[-1].is_comment)) == HEAD_ROWS:
                break
    return filled


def _rows(lines: list[_Line]) -> list[_Line]:
    return [line for line in lines if not line.is_comment]


def _find_delimiter(rows: list[_Line]) -> str:
    """The one that splits the most rows alike. Empty if none splits most of them."""
    usual = {delimiter: _usual_width(rows, delimiter) for delimiter in "\t;|,"}
    splitting = {delimiter: count for delimiter, (count, width) in usual.items() if width > 1}
    return max(splitting, key=lambda delimiter: splitting[delimiter], default="")


def _usual_width(rows: list[_Line], delimiter: str) -> tuple[int, int]:
    """How many rows have the commonest number of cells, and that number. A line of dashes settles it."""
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
        if line.end > header.end and (not line.is_comment or _comments_units(cells))
    }
    return _with_header(header, whole[header], below, delimiter, place)


def _find_header(whole: dict[_Line, list[str]]) -> _Line | None:
    """Among the lines with a cell for each column: the first full row, or else a comment above the rows."""
    filled = {line: sum(map(bool, cells)) for line, cells in whole.items() if not line.is_comment}
    # Titles come first, and fill fewer cells than the header, which may leave an index column unnamed.
    fullest = max(filled.values())
    first = next(line for line, count in filled.items() if count >= max(fullest - 1, min(2, fullest)))
    comments = reversed([*takewhile(lambda line: line.is_comment, whole)])
    # A remark below the header may have as many words by chance, but it names no id or RA.
    comment = max(
        (line for line in comments if _could_be_names(whole[line])),
        key=lambda line: has_id(whole[line]) or "ra" in map(str.lower, whole[line]),
        default=None,
    )
    if _holds_values(whole[first]) or RULE.fullmatch(first.text):
        return comment
    # Where no row holds a value, only the name of an id column tells the header from a star.
    only_words = not any(map(_holds_values, whole.values()))
    return comment if comment and only_words and has_id(whole[comment]) > has_id(whole[first]) else first


def _spaced(lines: list[_Line], place: str) -> Dialect | None:
    """Columns between spaces: every row has a word for each name, or else the columns are lined up."""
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
    """In a padded row, a name of two words and an empty cell add up to the right number of words."""
    texts = [line.text.expandtabs() for line in rows if line.start >= lined_up.body_start]
    cells = [cut_cells(text, lined_up.cuts) for text in texts]
    # Short rows below long names seem to line up too, but leave a column empty or padding inside a cell.
    is_sound = all(map(any, zip(*cells, strict=True))) and not any(
        "  " in cell for row in cells for cell in row
    )
    return is_sound and any(
        "  " in text.strip() and "" in row for text, row in zip(texts, cells, strict=True)
    )


def _lined_up(lines: list[_Line], place: str) -> Dialect | None:
    """The header is a row of words above the first values, or else the comment just above them."""
    above = [*takewhile(lambda line: line.is_comment or not _holds_values(line.cells(" ")), lines)]
    for header in _rows(above)[: MOST_TITLES + 1] or above[-1:]:
        texts = {line: line.text.expandtabs() for line in _rows(lines) if line.end > header.end}
        if texts and (columns := find_columns(header.text.expandtabs(), [*texts.values()])):
            names, cuts = columns
            below = {line: cut_cells(text, cuts) for line, text in texts.items()}
            return replace(_with_header(header, names, below, "\t", place), cuts=cuts)
    return None


def _headed_list(rows: list[_Line], place: str) -> Dialect | None:
    """Whatever stands below a header such as `name` is a name."""
    for line in rows[: MOST_TITLES + 1]:
        if is_list_header(name := line.only_cell):
            return _with_header(line, [name if has_id([name]) else "id"], {}, ",", place)
    return None


def _bare_list(rows: list[_Line], place: str) -> Dialect | None:
    """One word above the rest may be a header or a star. `read_identities` takes it for both."""
    if not all(is_name(line.only_cell) for line in rows):
        return None
    if is_designation(first := rows[0].only_cell) or " " in first:
        return Dialect(place, ",", pa.schema({"id": pa.string()}), rows[0].start, b"id")
    return None if _holds_values([first]) else _with_header(rows[0], [first], {}, ",", place)


def _with_header(
    header: _Line, names: list[str], below: dict[_Line, list[str]], delimiter: str, place: str
) -> Dialect:
    """The dialect, with what the lines below the header tell: the units, and the decimal mark."""
    ruled = any(RULE.fullmatch(line.text) for line in islice(below, 2))
    units, start = [""] * len(names), header.end
    for line, cells in islice(below.items(), 2):
        if not _holds_units(cells) and not (ruled and not _holds_values(cells)):
            break
        start = line.end
        if RULE.fullmatch(line.text):
            break
        if any(_bare(cells)):
            # In VizieR's units, brackets mean a logarithm.
            units = cells if ruled else _bare(cells)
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
    return not _holds_values(cells) and not _comments_units(cells)


def _comments_units(cells: list[str]) -> bool:
    """Whether most of a comment's words are units. One alone may be a column's name, as mag often is."""
    usual = [unit.lower() in {*USUAL_UNITS, "h"} for unit in _bare(cells) if unit]
    return not usual or sum(usual) > len(usual) / 2


def _holds_values(cells: list[str]) -> bool:
    return any(map(VALUE.fullmatch, cells))


def _holds_units(cells: list[str]) -> bool:
    """Whether a row holds units or dashes, and no star."""
    units = _bare(cells)
    named = USUAL_UNITS & {*map(str.lower, units)} and not re.search(r"\d\d", "".join(cells))
    return bool(named) or not any(units)


def _bare(cells: list[str]) -> list[str]:
    return [cell.strip("()[]-:") for cell in cells]
