"""A column's cells as text, numbers or exact ids."""

import re
from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from skysift.errors import InputError

BLANKS = ["", "null", "nan", "na", "n/a", "#n/a", "<na>", "--", "---"]
NO_NUMBER = ["none", "-", "...", "masked", "\\n"]
MARKERS = (-999.0, -9999.0)
NUMBER = r"^[+-]?((\d+\.?\d*|\.\d+)([eE][+-]?\d+)?|(?i:inf|infinity))$"

Column: TypeAlias = pa.Array | pa.ChunkedArray


def text(column: Column) -> pa.Array:
    """Trimmed strings, null where blank."""
    cells = pc.utf8_trim_whitespace(_whole(column).cast(pa.string()))
    return _blank_out(cells, BLANKS)


def numbers(column: Column, place: str, missing: Sequence[float | str] = ()) -> np.ndarray:
    """Float64, NaN where blank, infinite, -999, -9999 or one of `missing`."""
    column, (words, values_missing) = _whole(column), _words_and_numbers(missing)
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


def magnitudes(column: Column, place: str, missing: Sequence[float | str] = ()) -> np.ndarray:
    """As `numbers`, and NaN too for runs of nines (99, -99.99, 999.9) and fill values such as 1e20."""
    values = numbers(column, place, missing)
    suspect = np.flatnonzero(np.abs(values) >= 99)
    size = np.abs(values[suspect])
    values[suspect[(size >= 1e15) | (size / 10 ** np.floor(np.log10(size)) > 9.89)]] = np.nan
    return values


def without_markers(column: Column, missing: Sequence[float | str]) -> pa.Array:
    """Labels, targets or positions, blank at each stated marker but 0 and 1, which are real values there."""
    column, (words, values) = _whole(column), _words_and_numbers(missing)
    if not missing:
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
    try:
        return column.cast(pa.float64())
    except pa.ArrowException:
        if pa.types.is_nested(column.type):
            raise InputError(
                f"{place}: holds {column.type}, not one number a row. Name another column."
            ) from None
    cells = pc.replace_substring(_blank_out(text(column), NO_NUMBER + missing), "\N{MINUS SIGN}", "-")
    if odd := _first(cells, pc.invert(pc.match_substring_regex(cells, NUMBER))):
        cure = (
            "Write numbers with a decimal point and no thousands separator."
            if "," in odd
            else "Correct it or blank it. A table source also takes markers in data.missing."
        )
        raise InputError(f"{place}: {odd!r} is not a number. {cure}")
    return cells.cast(pa.float64())


def identifiers(column: Column, place: str) -> pa.Array:
    """Int64 where every id is a plain integer, else text. Ids that have lost digits are refused."""
    column = _whole(column)
    if pa.types.is_floating(column.type):
        exact_below = 2.0 ** (53 if column.type == pa.float64() else 24)
        if large := _first(column, pc.greater_equal(pc.abs(column), exact_below)):
            raise _ruined(place, large)
        column = pc.if_else(pc.is_nan(column), None, column)
        if pc.all(pc.equal(column, pc.floor(column))).as_py():
            column = column.cast(pa.int64())
    if not pa.types.is_signed_integer(column.type):
        column = text(column)
        rounded = r"^(\d([.,]\d+)?[eE]\+?(1\d|2[0-5])|\d{16,}[.,]0*)$"
        if ruined := _first(column, pc.match_substring_regex(column, rounded)):
            raise _ruined(place, ruined)
        # pandas writes whole numbers as 123.0 beside a blank; up to 15 digits, none is lost.
        if pc.all(pc.match_substring_regex(column, r"^\d{1,15}\.0$")).as_py():
            column = pc.utf8_slice_codeunits(column, 0, -2)
        plain = pc.match_substring_regex(column, r"^(0|-?[1-9]\d{0,17}|[1-8]\d{18}|9[01]\d{17})$")
        if not pc.all(plain, min_count=0).as_py():
            return column
    ids = column.cast(pa.int64())
    if len(ids) > ids.null_count and pc.min(ids).as_py() < 0:
        ids = pc.if_else(pc.is_in(ids, pa.array(MARKERS).cast(pa.int64())), None, ids)
    long = ids.filter(pc.greater_equal(ids, 10**17)).to_numpy()
    if _cut_by_spreadsheet(long) or _rounded_as_floats(long):
        raise _ruined(place, str(long[0]))
    return ids


def _cut_by_spreadsheet(ids: np.ndarray) -> bool:
    """It keeps 15 digits and zeroes the rest."""
    return not (ids % np.where(ids >= 10**18, 10**4, 10**3)).any() and len(np.unique(ids)) >= 3


def _rounded_as_floats(ids: np.ndarray) -> bool:
    """A float zeroes the last 8 bits or more from 2**60, and leaves the next ones random.

    Ids with spare bits by design have 7 (Gaia), or few values in the bits above them (SDSS spectra).
    """
    ids = np.unique(ids[ids >= 2**60][:1000])
    step = np.spacing(ids.astype(float)).astype(np.int64)
    if len(ids) < 30 or (ids % step).any():
        return False
    return any(len(np.unique(ids[step == one] // one % 16)) > 8 for one in np.unique(step))


def _ruined(place: str, example: str) -> InputError:
    return InputError(
        f"{place}: ids such as {example} have lost digits, in a spreadsheet or as floats. Export them again "
        'as text or integers, name another column with the key id, or set id = "" to number the rows.'
    )


def _whole(column: Column) -> pa.Array:
    return column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column


def _blank_out(cells: pa.Array, blanks: list[str]) -> pa.Array:
    return pc.if_else(pc.is_in(pc.ascii_lower(cells), pa.array(blanks)), None, cells)


def _first(cells: pa.Array, chosen: pa.Array) -> str:
    found = cells.filter(chosen)
    return str(found[0].as_py()) if len(found) else ""
