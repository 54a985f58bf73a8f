"""Parses decimal or sexagesimal coordinates, whether in separate columns or both in one."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from skysift_tables.columns.cells import Column, numbers, text
from skysift_tables.errors import InputError

# Hours or degrees, then minutes, then seconds. A coarse position may leave out the seconds.
SEXAGESIMAL = (
    r"^(?P<sign>[+-]?)\s*(?P<whole>\d{1,3})[\s:hd°]+(?P<minutes>\d{1,2}(?:\.\d*)?)"
    r"(?:[\s:m'\x{2032}]+(?P<seconds>\d{1,2}(?:\.\d*)?))?[sm'\"\x{2032}\x{2033}]*$"
)
SIGNED_PAIR = r"^(?P<longitude>\+?\d[^+,;-]*)[,;]?\s*(?P<latitude>[+-].+)$"
UNSIGNED_PAIR = r"^([^\s,;]+|\S+\s+\S+\s+[^\s,;]+)[\s,;]+(\d\S*|\d+\s+\d+\s+\S+)$"


@dataclass(frozen=True)
class Angles:
    degrees: np.ndarray
    step: np.ndarray
    """The size of one step in the last digit written, in arcseconds. It is 0 where that is unknown."""


def split_pair(column: Column, place: str) -> tuple[pa.Array, pa.Array]:
    """The two coordinates of cells such as `10 04 19.8 +12 02 52` or `151.0826 12.0478`."""
    cells = _with_plain_minus(text(column, place))
    # SIMBAD's words for an object whose position is unknown.
    cells = pc.if_else(pc.starts_with(cells, "No Coord"), None, cells)
    signed = pc.match_substring_regex(cells, SIGNED_PAIR)
    pairs = pc.extract_regex(
        pc.if_else(signed, cells, pc.replace_substring_regex(cells, UNSIGNED_PAIR, r"\1 +\2")), SIGNED_PAIR
    )
    if odd := cells.filter(pairs.is_null()).drop_null()[:1].to_pylist():
        raise InputError(
            f"{place}: {odd[0]!r} is not two coordinates, such as 10 04 19.8 +12 02 52. Correct it, "
            "or name the position columns with the keys ra and dec."
        )
    longitude, latitude = pairs.flatten()
    return longitude, latitude


def from_text(column: Column, in_hours: bool, place: str) -> Angles:
    """Parse decimal degrees or sexagesimal text.

    With `in_hours`, the first part of a sexagesimal cell is in hours, unless it is marked as degrees.
    """
    cells = _with_plain_minus(text(column, place))
    parts = pc.extract_regex(cells, SEXAGESIMAL)
    others = pc.if_else(parts.is_null(), cells, None)
    # In a column of sexagesimal hours, a plain number could be either hours or degrees.
    if in_hours and parts.null_count < len(cells) and others.null_count < len(cells):
        odd = others.drop_null()[0].as_py()
        raise InputError(f"{place}: {odd!r} stands among sexagesimal positions. Use one form.")
    sign, whole, minutes, seconds = parts.flatten()
    degrees_per_unit = np.where(_marked_as_degrees(cells), 1, 15) if in_hours else 1
    sexagesimal = from_parts(sign, [whole, minutes, seconds], degrees_per_unit, place)
    has_seconds = pc.utf8_length(seconds).fill_null(0).to_numpy() > 0
    step = degrees_per_unit * np.where(has_seconds, _last_digit(seconds), 60 * _last_digit(minutes))
    is_decimal = others.is_valid().to_numpy(zero_copy_only=False)
    return Angles(
        np.where(is_decimal, numbers(others, place), sexagesimal.degrees),
        np.where(is_decimal, 3600 * _last_digit(others), step),
    )


def from_parts(sign: Column, parts: list[Column], degrees_per_unit: np.ndarray | int, place: str) -> Angles:
    """Combine sexagesimal parts. `degrees_per_unit` is 15 if the first is in hours, and 1 for degrees."""
    whole, minutes, seconds = (numbers(part, place) for part in parts)
    size = degrees_per_unit * (whole + minutes / 60 + np.nan_to_num(seconds) / 3600)
    step = np.where(np.isnan(seconds) & (minutes % 1 == 0), 60 * degrees_per_unit, 0)
    negative = pc.is_in(text(sign, place), pa.array(["-", "\N{MINUS SIGN}"])).to_numpy(zero_copy_only=False)
    return Angles(np.where(negative, -size, size), step)


def _last_digit(cells: pa.Array) -> np.ndarray:
    """Return the place value of each cell's last digit: 0.01 for `12.34`, and 1 for `12`."""
    point = pc.find_substring(cells, ".").fill_null(-1).to_numpy()
    length = pc.utf8_length(cells).fill_null(0).to_numpy()
    return 10.0 ** np.where(point < 0, 0, point + 1 - length)


def _marked_as_degrees(cells: pa.Array) -> np.ndarray:
    return pc.match_substring_regex(cells, "[d°]").fill_null(False).to_numpy(zero_copy_only=False)


def _with_plain_minus(cells: pa.Array) -> pa.Array:
    return pc.replace_substring(cells, "\N{MINUS SIGN}", "-")
