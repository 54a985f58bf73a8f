"""A column's cells as text, numbers or exact ids."""

import codecs
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from skysift_tables.columns.arrays import require_single_values
from skysift_tables.columns.decoding import decode, decoded_cells
from skysift_tables.columns.rounded_ids import lost_digits, refuse_rounded, written_out
from skysift_tables.errors import InputError

BLANKS = ["", "null", "nan", "na", "n/a", "#n/a", "<na>", "--", "---", "~"]
NO_NUMBER = ["none", "-", "...", "masked", "\\n"]
MARKERS = (-999.0, -9999.0)
NEGATIVE_NINES = (-99, -99.9, -99.99, -99.999, -999.9, -999.99, -999.999, -9999.9, -9999.99, -99999)
PYTHON_BYTES = r"""^b(?:'(.*)'|"(.*)")$"""
NUMBER = r"^[+-]?((\d+\.?\d*|\.\d+)([eE][+-]?\d+)?|(?i:inf|infinity))$"

Column: TypeAlias = pa.Array | pa.ChunkedArray


def text(column: Column, place: str = "The column") -> pa.Array:
    """Read a column as strings without surrounding whitespace. Blanks such as "", "nan" and "--" become null.

    `place` names the column in errors.
    """
    require_single_values(column.type, place)
    cells = _combined(column)
    is_bytes = pa.types.is_binary(cells.type) or pa.types.is_large_binary(cells.type)
    cells = pc.utf8_trim_whitespace(decoded_cells(cells) if is_bytes else cells.cast(pa.string()))
    return _blank_out(_without_bytes_quotes(cells), BLANKS)


def _without_bytes_quotes(cells: pa.Array) -> pa.Array:
    """Undo the bytes literals, such as `b'HD 4539'`, that pandas writes for the text of a FITS table."""
    if not pc.any(pc.starts_with(cells, "b")).as_py():
        return cells
    inner = pc.replace_substring_regex(cells, PYTHON_BYTES, r"\1\2")
    escaped = pc.and_(pc.not_equal(inner, cells), pc.match_substring(inner, "\\")).fill_null(False)
    decoded = [_unescaped(cell) for cell in inner.filter(escaped).to_pylist()]
    return pc.utf8_trim_whitespace(pc.replace_with_mask(inner, escaped, pa.array(decoded, pa.string())))


def _unescaped(cell: str) -> str:
    as_bytes = codecs.decode(cell, "unicode_escape", "replace").encode("latin-1", "replace")
    return decode(as_bytes.rstrip(b"\0"))


def numbers(column: Column, place: str, missing: Sequence[float | str] = ()) -> np.ndarray:
    """Read a column as float64, with NaN where a cell is blank, infinite, -999, -9999 or one of `missing`.

    Any other text that is not a number raises an `InputError` that begins with `place`.
    """
    column, (words, values_missing) = _combined(column), _words_and_numbers(missing)
    if not (pa.types.is_integer(column.type) or pa.types.is_floating(column.type)):
        column = _parse(column, place, words)
    values = column.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False, writable=True)
    markers = np.array([*MARKERS, *values_missing])
    # Compared in single precision, where a float32 column's 99.99 equals the marker.
    suspect = np.flatnonzero(np.abs(values) >= np.abs(markers).min() * 0.999)
    with np.errstate(over="ignore"):
        rounded = values[suspect].astype(np.float32)
    values[suspect[np.isin(rounded, markers.astype(np.float32)) | np.isinf(rounded)]] = np.nan
    return values


def magnitudes(
    column: Column, place: str, missing: Sequence[float | str] = (), large: bool | None = None
) -> np.ndarray:
    """Like `numbers`, but runs of nines (99, -99.99, 999.9) and fill values such as 1e20 also become NaN.

    `large` means that the quantity normally has large values, as a temperature does. Then 9999 is a real
    value, and only negative runs of nines are markers. If `large` is None, it is taken to be true when most
    of the other values are 99 or more.
    """
    values = numbers(column, place, missing)
    suspect = np.flatnonzero(np.abs(values) >= 99)
    size = np.abs(values[suspect])
    fills = size >= 1e15
    nines = ~fills & (size / 10 ** np.floor(np.log10(size)) > 9.89)
    if large is None and nines.any():
        large = bool((~fills & ~nines).sum() > (np.abs(values) < 99).sum())
    if large:
        nines = np.isin(values[suspect].astype(np.float32), np.array(NEGATIVE_NINES, np.float32))
    values[suspect[fills | nines]] = np.nan
    return values


def without_markers(column: Column, missing: Sequence[float | str]) -> pa.Array:
    """Set cells that equal one of `missing` to null, in a column of labels, targets or positions.

    The markers 0 and 1 are ignored, because they are real values in such columns.
    """
    column, (words, values) = _combined(column), _words_and_numbers(missing)
    if not missing or pa.types.is_nested(column.type):
        return column
    cells = text(column)
    numeric = pc.if_else(pc.match_substring_regex(cells, NUMBER), cells, None).cast(pa.float64())
    marked = pc.is_in(numeric, pa.array([value for value in values if value not in (0, 1)], pa.float64()))
    return pc.if_else(
        pc.or_(marked, pc.is_in(pc.ascii_lower(cells), pa.array(words, pa.string()))), None, column
    )


def _words_and_numbers(markers: Sequence[float | str]) -> tuple[list[str], list[float]]:
    spelled = [str(marker).strip().lower() for marker in markers]
    numeric = [marker for marker in spelled if re.match(NUMBER, marker)]
    return [marker for marker in spelled if marker not in numeric], [*map(float, numeric)]


def _parse(column: pa.Array, place: str, missing: list[str]) -> pa.Array:
    require_single_values(column.type, place)
    with suppress(pa.ArrowException):
        return column.cast(pa.float64())
    cells = pc.replace_substring(_blank_out(text(column), NO_NUMBER + missing), "\N{MINUS SIGN}", "-")
    if odd := _first(cells, pc.invert(pc.match_substring_regex(cells, NUMBER))):
        cure = (
            "Write numbers with a decimal point and no thousands separator."
            if "," in odd
            else "Correct it or blank it. A table source also takes markers in data.missing."
        )
        raise InputError(f"{place}: {odd!r} is not a number. {cure}")
    return cells.cast(pa.float64())


def identifiers(column: Column, place: str, multiple_of: int | None = None) -> pa.Array:
    """Read a column of ids: as int64 if every id is a plain integer, and otherwise as text.

    Ids that have lost digits raise an `InputError` that begins with `place`. `multiple_of` is a power of two
    that divides all of a survey's ids. Giving it lets rounding be detected from fewer rows.
    """
    column = _combined(column)
    if pa.types.is_floating(column.type):
        exact_below = 2.0 ** (53 if column.type == pa.float64() else 24)
        if large := _first(column, pc.greater_equal(pc.abs(column), exact_below)):
            raise lost_digits(place, large)
        column = pc.if_else(pc.is_nan(column), None, column)
        if pc.all(pc.equal(column, pc.floor(column))).as_py():
            column = column.cast(pa.int64())
    if not pa.types.is_signed_integer(column.type):
        column = written_out(text(column, place), place)
        # pandas writes integers as 123.0 if the column has a blank. Up to 15 digits, that loses nothing.
        if pc.all(pc.match_substring_regex(column, r"^\d{1,15}\.0$")).as_py():
            column = pc.utf8_slice_codeunits(column, 0, -2)
        # Match integers that have no leading zeros and safely fit in int64.
        plain = pc.match_substring_regex(column, r"^(0|-?[1-9]\d{0,17}|[1-8]\d{18}|9[01]\d{17})$")
        if not pc.all(plain, min_count=0).as_py():
            refuse_rounded(column, place)
            return column
    ids = column.cast(pa.int64())
    if len(ids) > ids.null_count and pc.min(ids).as_py() < 0:
        ids = pc.if_else(pc.is_in(ids, pa.array(MARKERS).cast(pa.int64())), None, ids)
    refuse_rounded(ids, place, multiple_of)
    return ids


def _combined(column: Column) -> pa.Array:
    return column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column


def _blank_out(cells: pa.Array, blanks: list[str]) -> pa.Array:
    return pc.if_else(pc.is_in(pc.ascii_lower(cells), pa.array(blanks)), None, cells)


def _first(cells: pa.Array, chosen: pa.Array) -> str:
    found = cells.filter(chosen)
    return str(found[0].as_py()) if len(found) else ""
