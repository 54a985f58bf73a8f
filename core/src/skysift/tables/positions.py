"""Finds a table's RA and Dec unasked, and reads them as degrees."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from skysift.errors import InputError
from skysift.tables.catalogue import Catalogue
from skysift.tables.cells import numbers, text, without_markers
from skysift.tables.conversion import note_of, unit_of

# Best first; compared without case, punctuation or a trailing unit.
NAME_PAIRS = [
    ("ra", "dec"),
    ("radeg", "dedeg"),
    ("radeg", "decdeg"),
    ("raicrs", "deicrs"),
    ("raicrs", "decicrs"),
    ("ramean", "decmean"),
    ("rastack", "decstack"),
    ("raj2000", "dej2000"),
    ("raj2000", "decj2000"),
    ("alphaj2000", "deltaj2000"),
    ("rightascension", "declination"),
    ("ra", "de"),
]
NOT_A_POSITION = {
    "e",
    "err",
    "error",
    "unc",
    "sig",
    "sigma",
    "std",
    "ivar",
    "corr",
    "pm",
    "mu",
    "d",
    "delta",
    "diff",
    "offset",
}
CDS_RA, CDS_DEC = ("RAh", "RAm", "RAs"), ("DE-", "DEd", "DEm", "DEs")
SEXAGESIMAL = (
    r"^(?P<sign>[+\-\x{2212}]?)\s*(?P<whole>\d{1,3})[\s:hd°]+(?P<minutes>\d{1,2}(?:\.\d*)?)"
    r"(?:[\s:m'\x{2032}]+(?P<seconds>\d{1,2}(?:\.\d*)?))?[sm'\"\x{2032}\x{2033}]*$"
)
DEGREES_PER = {"rad": 180 / np.pi, "h": 15.0, "hourangle": 15.0, "hour": 15.0, "hours": 15.0, "hr": 15.0}


@dataclass(frozen=True)
class Positions:
    """The columns that hold each coordinate: one, or the parts that CDS tables split it into."""

    ra: tuple[str, ...]
    dec: tuple[str, ...]

    def read(self, table: pa.Table, place: str, missing: Sequence[float | str] = ()) -> dict[str, np.ndarray]:
        for name in (*self.ra, *self.dec) if missing else ():
            cells = without_markers(table[name], missing)
            table = table.set_column(table.column_names.index(name), table.field(name), cells)
        ra = _degrees(table, self.ra, 15, f"{place}: {self.ra[0]}")
        dec = _degrees(table, self.dec, 1, f"{place}: {self.dec[0]}")
        for name, values, limit in ((self.ra[0], ra, 360), (self.dec[0], dec, 90)):
            if (beyond := values[np.abs(values) > limit]).size:
                raise InputError(
                    f"{place}: {name} holds {beyond[0]:g}, beyond {limit} degrees. "
                    "Correct it, or name the position columns with the keys ra and dec."
                )
        return {"ra": np.where(ra < 0, ra + 360, ra), "dec": dec}


def find_positions(catalogue: Catalogue, ra: str | None = None, dec: str | None = None) -> Positions | None:
    """The named columns; else a pair with a usual name; else by UCD; else any ra beside its dec."""
    if ra or dec:
        return Positions((catalogue.require(ra or "ra"),), (catalogue.require(dec or "dec"),))
    names = catalogue.schema.names
    # A leading underscore marks what a service computed or was asked, such as a cone's centre.
    plain = {
        re.sub(r"[(\[].*|[\W_]", "", name).casefold() + "added" * name.startswith("_"): name
        for name in reversed(names)
    }
    pairs = [
        (first + suffix, second + suffix)
        for suffix in ("", "1", "x", "obs", "added")
        for first, second in NAME_PAIRS
    ]
    for first, second in pairs:
        if first in plain and second in plain:
            return Positions((plain[first],), (plain[second],))
    if {*CDS_RA, *CDS_DEC} <= {*names}:
        return Positions(CDS_RA, CDS_DEC)
    marked = [
        next((field.name for field in catalogue.schema if note_of(field, "ucd").startswith(ucd)), None)
        for ucd in ("pos.eq.ra", "pos.eq.dec")
    ]
    if marked[0] and marked[1]:
        return Positions((marked[0],), (marked[1],))
    by_words = {tuple(re.findall(r"[a-z\d]+", name.casefold())): name for name in names}
    for words, name in by_words.items():
        if "ra" in words and not NOT_A_POSITION & {*words}:
            for spelling in ("dec", "de"):
                if twin := by_words.get(tuple(spelling if word == "ra" else word for word in words)):
                    return Positions((name,), (twin,))
    return None


def _degrees(table: pa.Table, columns: tuple[str, ...], per_whole: int, place: str) -> np.ndarray:
    if len(columns) > 1:
        sign = table[columns[0]] if len(columns) == 4 else pa.nulls(len(table))
        return per_whole * _sum_parts(sign, [table[name] for name in columns[-3:]], place)
    column = table[columns[0]]
    in_name = re.search(r"[(\[_ ]([a-z]+)[)\]]?$", columns[0].casefold())
    unit = unit_of(table.field(columns[0])) or (in_name[1] if in_name else "")
    try:
        return numbers(column, place) * DEGREES_PER.get(unit, 1.0)
    except InputError:
        cells = text(column)
        parts = pc.extract_regex(cells, SEXAGESIMAL)
        if parts.null_count == len(cells):
            raise
        if parts.null_count > cells.null_count:
            odd = cells.filter(pc.and_(parts.is_null(), cells.is_valid()))[0].as_py()
            raise InputError(f"{place}: {odd!r} stands among sexagesimal positions. Use one form.") from None
        sign, *sixtieths = parts.flatten()
        in_degrees = pc.match_substring_regex(cells, "[d°]").fill_null(False).to_numpy(zero_copy_only=False)
        return np.where(in_degrees, 1, per_whole) * _sum_parts(sign, sixtieths, place)


def _sum_parts(sign: pa.Array, parts: list[pa.Array], place: str) -> np.ndarray:
    whole, minutes, seconds = (numbers(part, place) for part in parts)
    negative = pc.is_in(text(sign), pa.array(["-", "\N{MINUS SIGN}"])).to_numpy(zero_copy_only=False)
    return np.where(negative, -1, 1) * (whole + minutes / 60 + np.nan_to_num(seconds) / 3600)
