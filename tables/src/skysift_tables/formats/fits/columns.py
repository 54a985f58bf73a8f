"""One column of a FITS table: where its bytes lie, and the values that they stand for.

The bytes are decoded here because astropy compares TNULL with the scaled value, reads an undefined logical
as false and a blank ASCII number as zero, and cannot read arrays of varying length in chunks.
"""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from math import ceil, prod
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from skysift_tables.columns.numpy_columns import fixed_lists, to_arrow, varying_lists

# What each letter of a binary table's TFORM stores. L is a logical, X a bit and A a character.
STORED_TYPES = {
    "L": "u1",
    "X": "u1",
    "A": "u1",
    "B": "u1",
    "I": ">i2",
    "J": ">i4",
    "K": ">i8",
    "E": ">f4",
    "D": ">f8",
    "C": ">c8",
    "M": ">c16",
}
# A variable-length array is stored in the heap, after the rows. Its cell holds its length and heap offset.
POINTER_TYPES = {"P": ">u4", "Q": ">u8"}
BINARY_FORMAT = re.compile(r"(?P<repeat>\d*)(?P<pointer>[PQ]?)(?P<code>[LXABIJKEDCM])")
ASCII_FORMAT = re.compile(r"(?P<code>[AIFED])(?P<width>\d+)(?:\.(?P<decimals>\d+))?")
ASTROPY_FILL_VALUE = 999_999

ReadHeap = Callable[[int, int], bytes]
"""A function that returns the heap's bytes between two offsets."""


@dataclass(frozen=True, kw_only=True)
class FitsColumn(ABC):
    offset: int
    """The byte of a row at which the column begins."""
    width: int
    code: str
    scale: float
    zero: float
    null: Any
    shape: tuple[int, ...] = ()
    """The shape of the array in each cell, without the length of its strings."""
    pointer: str = ""

    @abstractmethod
    def decode(self, cells: np.ndarray, read_heap: ReadHeap) -> pa.Array:
        """Decode `cells`, a 2-D array with this column's bytes for each row."""


@dataclass(frozen=True, kw_only=True)
class BinaryColumn(FitsColumn):
    characters: int
    """The length of each string, in a column of text."""

    @classmethod
    def from_header(cls, header: Mapping[str, Any], number: int, offset: int) -> Self:
        form = _parse_format(BINARY_FORMAT, header, number)
        repeat, pointer, code = int(form["repeat"] or 1), form["pointer"], form["code"]
        axes = [int(axis) for axis in re.findall(r"\d+", str(header.get(f"TDIM{number}", "")))]
        if not axes or not 0 < prod(axes) <= repeat:
            axes = [repeat] if repeat > 1 or code == "A" else []
        characters = axes.pop(0) if code == "A" else 0
        pointer_bytes = 2 * np.dtype(POINTER_TYPES[pointer]).itemsize if pointer else 0
        return cls(
            offset=offset,
            width=repeat * pointer_bytes if pointer else _byte_count(code, repeat),
            code=code,
            shape=() if pointer else tuple(reversed(axes)),
            pointer=pointer,
            characters=characters,
            **_scaling(header, number),
        )

    def along_first_axis(self) -> Self:
        """Reinterpret a column that has one array cell, so that its first axis becomes the rows."""
        count = prod(self.shape[1:]) * (self.characters or 1) if self.width else 0
        return replace(self, shape=self.shape[1:], width=_byte_count(self.code, count))

    def decode(self, cells: np.ndarray, read_heap: ReadHeap) -> pa.Array:
        if not self.width:
            return pa.nulls(len(cells), pa.string() if self.code == "A" else pa.float64())
        if self.pointer:
            lengths, starts = cells.view(POINTER_TYPES[self.pointer]).T.tolist()
            return self._decode_varying(lengths, starts, read_heap)
        count = prod(self.shape)
        if self.code == "A":
            values = _text(cells[:, : count * self.characters].reshape(-1, self.characters))
        elif self.code == "X":
            values = pa.array(np.unpackbits(cells, axis=1, count=count).view(bool).ravel())
        else:
            values = self._values(cells.view(STORED_TYPES[self.code])[:, :count].ravel())
        return values if count == 1 else fixed_lists(values, len(cells), count)

    def _decode_varying(self, lengths: list[int], starts: list[int], read_heap: ReadHeap) -> pa.Array:
        ends = [start + _byte_count(self.code, length) for start, length in zip(starts, lengths, strict=True)]
        spans = [(start, end) for start, end in zip(starts, ends, strict=True) if start < end]
        first = min((start for start, _ in spans), default=0)
        heap = read_heap(first, max((end for _, end in spans), default=0))
        cells = [heap[start - first : end - first] for start, end in zip(starts, ends, strict=True)]
        if self.code == "A":
            words = (cell.partition(b"\0")[0].rstrip(b" ").decode(errors="replace") for cell in cells)
            return pa.array([word or None for word in words], pa.string())
        if self.code == "X":
            packed = (np.frombuffer(cell, np.uint8) for cell in cells)
            bits = [np.unpackbits(cell)[:length] for cell, length in zip(packed, lengths, strict=True)]
            return pa.array([cell.view(bool) for cell in bits], pa.list_(pa.bool_()))
        stored = np.frombuffer(b"".join(cells), STORED_TYPES[self.code])
        return varying_lists(self._values(stored), np.array(lengths, np.int64))

    def _values(self, stored: np.ndarray) -> pa.Array:
        if self.code == "L":
            return pa.array(stored == ord("T"), mask=(stored != ord("T")) & (stored != ord("F")))
        stored = stored.astype(stored.dtype.newbyteorder("="))
        if stored.dtype.kind in "fc":
            return _scaled(to_arrow(np.ma.array(stored, mask=np.isnan(stored))), self.scale, self.zero)
        limits, null = np.iinfo(stored.dtype), _integer(self.null)
        is_signed = limits.min < 0
        sign_offset = -limits.min if is_signed else -128
        if self.scale != 1 or self.zero != sign_offset:
            return _scaled(pa.array(stored, mask=stored == null), self.scale, self.zero)
        # This TZERO is the standard's way to store unsigned integers, or signed bytes. Adding it is the same
        # as flipping the top bit.
        kind, top_bit = ("u", limits.min) if is_signed else ("i", 128)
        values = (stored ^ top_bit).view(f"{kind}{stored.itemsize}")
        # The standard compares TNULL with the stored value, but astropy writes the scaled one. Assume it did
        # so if TNULL is astropy's default fill value, or is outside the range of the stored type.
        is_scaled = null is not None and (
            null == ASTROPY_FILL_VALUE % 2**limits.bits or not limits.min <= null <= limits.max
        )
        return pa.array(values, mask=(values if is_scaled else stored) == null)


@dataclass(frozen=True, kw_only=True)
class AsciiColumn(FitsColumn):
    decimals: int

    @classmethod
    def from_header(cls, header: Mapping[str, Any], number: int) -> Self:
        form = _parse_format(ASCII_FORMAT, header, number)
        return cls(
            offset=header[f"TBCOL{number}"] - 1,
            width=int(form["width"]),
            code=form["code"],
            decimals=int(form["decimals"] or 0),
            **_scaling(header, number),
        )

    def decode(self, cells: np.ndarray, read_heap: ReadHeap) -> pa.Array:
        words = pc.ascii_ltrim_whitespace(_text(cells))
        if self.null is not None:
            words = pc.if_else(pc.equal(words, str(self.null).strip()), None, words)
        if self.code == "A":
            return words
        words = pc.ascii_ltrim(words, "+")
        if self.code == "I":
            return _scaled(words.cast(pa.int64()), self.scale, self.zero)
        values = pc.replace_substring(pc.ascii_upper(words), "D", "E").cast(pa.float64())
        # As in Fortran, a number without a point has as many decimals as its format.
        values = pc.if_else(pc.match_substring(words, "."), values, pc.divide(values, 10.0**self.decimals))
        return _scaled(values, self.scale, self.zero)


def _parse_format(pattern: re.Pattern[str], header: Mapping[str, Any], number: int) -> re.Match[str]:
    stated = str(header[f"TFORM{number}"]).strip()
    if not (form := pattern.match(stated.upper())):
        raise ValueError(f"TFORM{number} is {stated!r}, which is not a FITS format")
    return form


def _scaling(header: Mapping[str, Any], number: int) -> dict[str, Any]:
    return {
        "scale": header.get(f"TSCAL{number}") or 1,
        "zero": header.get(f"TZERO{number}") or 0,
        "null": header.get(f"TNULL{number}"),
    }


def _byte_count(code: str, elements: int) -> int:
    return ceil(elements / 8) if code == "X" else elements * np.dtype(STORED_TYPES[code]).itemsize


def _integer(card: object) -> int | None:
    """Parse a header value as an integer, or return None. Some writers quote it, or put a word or nothing."""
    found = re.fullmatch(r"\s*([+-]?\d+)(\.0*)?\s*", str(card))
    return int(found[1]) if found else None


def _scaled(stored: pa.Array, scale: float, zero: float) -> pa.Array:
    if scale == 1 and zero == 0:
        return stored
    if scale == 1 and zero == int(zero) and pa.types.is_integer(stored.type):
        return pc.add_checked(stored.cast(pa.int64()), int(zero))
    return pc.add(pc.multiply(stored.cast(pa.float64(), safe=False), float(scale)), float(zero))


def _text(cells: np.ndarray) -> pa.Array:
    """Decode fixed-width strings. Each ends at its first zero byte, and trailing spaces are removed."""
    ended = cells * np.logical_and.accumulate(cells != 0, axis=1)
    words = np.strings.rstrip(ended.view(f"S{cells.shape[1]}").ravel(), b" ")
    return to_arrow(np.ma.array(words, mask=words == b""))
