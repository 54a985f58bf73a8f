"""Finds a table's RA and Dec columns automatically, and reads them as ICRS degrees."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from skysift_tables.catalogue import Catalogue
from skysift_tables.columns.angles import Angles, from_parts, from_text, split_pair
from skysift_tables.columns.cells import numbers, without_markers
from skysift_tables.columns.conversion import note_of
from skysift_tables.columns.frames import ICRS, frame_of, is_equatorial, to_icrs
from skysift_tables.columns.units import declared_unit, in_unit
from skysift_tables.errors import InputError

# In order of preference. Names are compared without letter case, punctuation or a trailing unit.
NAME_PAIRS = [
    ("ra", "dec"),
    ("radeg", "dedeg"),
    ("radeg", "decdeg"),
    ("rahours", "decdeg"),
    ("rahms", "decdms"),
    ("raicrs", "deicrs"),
    ("raicrs", "decicrs"),
    ("ramean", "decmean"),
    ("rastack", "decstack"),
    ("raj2000", "dej2000"),
    ("raj2000", "decj2000"),
    ("ra2000", "de2000"),
    ("ra2000", "dec2000"),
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
COARSE_ARCSEC = 3.0
"""A position is coarse if one step in the last digit of both coordinates is larger than this."""


@dataclass(frozen=True)
class Positions:
    """The names of the columns that hold RA and Dec.

    Each is one column, or the several parts that CDS tables split it into. If both name the same column, that
    column holds the two coordinates side by side, as SIMBAD writes them.
    """

    ra: tuple[str, ...]
    dec: tuple[str, ...]

    def read(self, table: pa.Table, place: str, missing: Sequence[float | str] = ()) -> dict[str, np.ndarray]:
        """Return the arrays `ra` and `dec` in ICRS degrees. `place` names the table in errors."""
        return self.read_with_coarse(table, place, missing)[0]

    def read_with_coarse(
        self, table: pa.Table, place: str, missing: Sequence[float | str] = (), radius: float = 0
    ) -> tuple[dict[str, np.ndarray], np.ndarray]:
        """Like `read`, but also return which rows have too few digits to locate a star to `radius` arcsec."""
        for name in {*self.ra, *self.dec} if missing else ():
            cells = without_markers(table[name], missing)
            table = table.set_column(table.column_names.index(name), table.field(name), cells)
        frame = self.frame(table.schema)
        first, second = self._angles(table, is_equatorial(frame), place)
        for name, values, limit in ((self.ra[0], first.degrees, 360), (self.dec[0], second.degrees, 90)):
            if (beyond := values[np.abs(values) > limit]).size:
                raise InputError(
                    f"{place}: {name} holds {beyond[0]:g}, beyond {limit} degrees. "
                    "Correct it, or name the position columns with the keys ra and dec."
                )
        ra, dec = to_icrs(first.degrees, second.degrees, frame, f"{place}: {self.ra[0]}")
        # Some programs drop trailing zeros, so one short coordinate alone says nothing.
        coarse = np.minimum(first.step, second.step) > max(radius, COARSE_ARCSEC)
        return {"ra": np.where(ra < 0, ra + 360, ra), "dec": dec}, coarse & np.isfinite(ra + dec)

    def frame(self, schema: pa.Schema) -> str:
        """Return the coordinate frame of the columns, such as `icrs`, `fk4:B1950` or `galactic`."""
        return frame_of(schema.field(self.ra[0]))

    def _angles(self, table: pa.Table, equatorial: bool, place: str) -> tuple[Angles, Angles]:
        ra_place, dec_place = f"{place}: {self.ra[0]}", f"{place}: {self.dec[0]}"
        if len(self.ra) > 1:
            sign, *dec_parts = (table[name] for name in self.dec)
            return (
                from_parts(pa.nulls(len(table)), [table[name] for name in self.ra], 15, ra_place),
                from_parts(sign, dec_parts, 1, dec_place),
            )
        ra, dec = table[self.ra[0]], table[self.dec[0]]
        ra_unit, dec_unit = _units(table.field(self.ra[0]), table.field(self.dec[0]))
        in_hours = equatorial and re.sub(r"\W", "", ra_unit).casefold() != "dms"
        if self.ra == self.dec:
            ra, dec = split_pair(ra, ra_place)
            return from_text(ra, in_hours, ra_place), from_text(dec, False, dec_place)
        first, second = _decimal(ra, ra_unit, ra_place), _decimal(dec, dec_unit, dec_place)
        # Galactic coordinates are often rounded, as they only say what part of the sky a star is in.
        if first is None or (not equatorial and ra_unit in ("", "deg")):
            first = from_text(ra, in_hours, ra_place)
            # Read the latitude as text too, so that its digits can be counted.
            second = None if dec_unit in ("", "deg") else second
        return first, second or from_text(dec, False, dec_place)


def _units(ra: pa.Field, dec: pa.Field) -> tuple[str, str]:
    # `ra_h` is in hours, unless there is also a `dec_h`. Then the suffix means the H band.
    in_names = ("rad",) if declared_unit(dec, ("h",)) == "h" else ("rad", "h")
    return declared_unit(ra, in_names), declared_unit(dec, in_names)


def _decimal(column: pa.ChunkedArray, unit: str, place: str) -> Angles | None:
    """Read a column of decimal angles. Return None if any cell is not a number."""
    try:
        values = numbers(column, place)
    except InputError:
        return None
    return Angles(in_unit(values, unit, "deg", place), np.zeros(len(values)))


def find_positions(catalogue: Catalogue, ra: str | None = None, dec: str | None = None) -> Positions | None:
    """Return the columns that hold a catalogue's positions, or None if none are found.

    If `ra` or `dec` names a column, it must exist. Otherwise the search tries, in order: the usual names, the
    CDS sexagesimal parts, UCDs, any matching pair of names, SIMBAD's single column and Galactic coordinates.
    """
    if ra or dec:
        return Positions((catalogue.require(ra or "ra"),), (catalogue.require(dec or "dec"),))
    schema = catalogue.schema
    pair = _by_usual_name(schema)
    if not pair and {*CDS_RA, *CDS_DEC} <= {*schema.names}:
        return Positions(CDS_RA, CDS_DEC)
    pair = (
        pair
        or _by_ucd(schema, "pos.eq.ra", "pos.eq.dec")
        or _by_matching_names(schema)
        or _as_simbad_writes(schema)
        or _galactic(schema)
    )
    return Positions((pair[0],), (pair[1],)) if pair else None


def _by_usual_name(schema: pa.Schema) -> tuple[str, str] | None:
    # A leading underscore marks a column that a service added, such as the centre of a cone search. Such
    # names get the suffix "added", which is tried last.
    plain = {
        re.sub(r"[(\[].*|[\W_]", "", name).casefold() + ("added" if name.startswith("_") else ""): name
        for name in reversed(schema.names)
    }
    for suffix in ("", "1", "x", "obs", "added"):
        for first, second in NAME_PAIRS:
            if first + suffix in plain and second + suffix in plain:
                return plain[first + suffix], plain[second + suffix]
    return None


def _by_ucd(schema: pa.Schema, *ucds: str) -> tuple[str, str] | None:
    first, second = (
        next((field.name for field in schema if note_of(field, "ucd").startswith(ucd)), None) for ucd in ucds
    )
    return (first, second) if first and second else None


def _by_matching_names(schema: pa.Schema) -> tuple[str, str] | None:
    """Find names that differ only in RA and Dec, such as `gaia.ra` and `gaia.dec`. ICRS is preferred."""
    by_words = {_words(field.name): field for field in schema}
    pairs = [
        (field, by_words[twin])
        for words, field in by_words.items()
        if "ra" in words and not NOT_A_POSITION & {*words}
        for twin in (tuple(dec if word == "ra" else word for word in words) for dec in ("dec", "de"))
        if twin in by_words
    ]
    pairs.sort(key=lambda pair: frame_of(pair[0]) != ICRS)
    return (pairs[0][0].name, pairs[0][1].name) if pairs else None


def _words(name: str) -> tuple[str, ...]:
    spaced = re.sub(r"^(ra|dec?)(?=b?1[89]\d\d$)", r"\1 ", name.casefold())
    return tuple(re.findall(r"[a-z\d]+", spaced))


def _as_simbad_writes(schema: pa.Schema) -> tuple[str, str] | None:
    """Find a column such as `coord1` that holds both coordinates. It does not if there is a `coord2`."""
    fields = [field for field in schema if re.match(r"(?i)coord\d($|[\W_])", field.name)]
    if not fields or "coord2" in (field.name.casefold() for field in fields):
        return None
    best = min(fields, key=lambda field: frame_of(field) != ICRS)
    return best.name, best.name


def _galactic(schema: pa.Schema) -> tuple[str, str] | None:
    """`l` and `b` could be magnitudes, so they count only where the file declares their frame."""
    fields = {field.name.casefold(): field for field in schema}
    for first, second in (("glon", "glat"), ("l", "b")):
        if first in fields and second in fields and frame_of(fields[first]) == "galactic":
            return fields[first].name, fields[second].name
    return _by_ucd(schema, "pos.galactic.lon", "pos.galactic.lat")
