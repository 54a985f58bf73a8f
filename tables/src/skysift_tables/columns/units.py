"""Converts a column from the unit that its file declares, however that is spelled."""

import re
import warnings
from contextlib import suppress
from functools import cache
from itertools import product
from typing import Any

import numpy as np
import pyarrow as pa

from skysift_tables.columns.conversion import unit_of
from skysift_tables.errors import InputError

# Each unit as astropy writes it, and the ways that files write it, in any letter case.
SPELLINGS = {
    "deg": r"(decimal[ _]?)?deg(ree)?s?|ddeg|°",
    "rad": r"rad(ian)?s?",
    "h": r"(decimal[ _]?)?(h|hrs?|hours?|hourangle)",
    "arcmin": r"arc[ _-]?min(ute)?s?",
    "arcsec": r"(arc[ _-]?|a)sec(ond)?s?",
    "mas": r"mas|m(illi)?[ _-]?arc[ _-]?sec(ond)?s?",
    "uas": r"(u|mu|µ|μ)as|(u|micro)[ _-]?arc[ _-]?sec(ond)?s?",
    "yr": r"yrs?|years?",
    "hyr": r"cy|century",
    "mag": r"((ab|vega)[ _]?)?mag(nitude)?s?([ _]?\(?(ab|vega)\)?)?|ab|vega",
    "mmag": r"m(illi)?mags?",
    "K": r"kelvin",
}
# One named group for each unit. A match may not be next to a letter, or `mag` would match in `nanomaggies`.
ANY_SPELLING = re.compile(
    "(?<![a-z])(?:{})(?![a-z])".format("|".join(f"(?P<{unit}>{ways})" for unit, ways in SPELLINGS.items())),
    re.IGNORECASE,
)
NO_UNIT = {"-", "--", "---", "none", "null", "n/a", "unitless", "dimensionless", "unknown"}


def declared_unit(field: pa.Field, in_names: tuple[str, ...] = ("arcsec", "mas", "uas")) -> str:
    """Return a column's unit in its standard spelling, or an empty string.

    If the column declares none, its name may end in one of the units `in_names`, as `plx_mas` does.
    """
    # Gaia's earlier files write `Angle[deg]`, and some others add the frame.
    unit = re.sub(r"^[A-Z][A-Za-z ]{3,}\[(.*)\]$", r"\1", unit_of(field).strip(" '"))
    unit = re.sub(r"(?i)[ _]*\(?(J2000|ICRS)\)?$", "", unit)
    if unit and unit.casefold() not in NO_UNIT:
        return _respelled(unit)
    last_word = re.search(r"[(\[_ ]([a-zA-Z]+)[)\]]?$", field.name)
    return unit if last_word and (unit := _respelled(last_word[1])) in in_names else ""


def in_unit(values: np.ndarray, unit: str, wanted: str, place: str) -> np.ndarray:
    """Convert `values` from `unit` to `wanted`. If `unit` is empty, they are returned unchanged.

    Raises an `InputError` that begins with `place` if the units are not convertible.
    """
    if not unit or unit == wanted or np.isnan(values).all():
        return values
    # In a right ascension, an hour is an angle.
    if (unit, wanted) == ("h", "deg"):
        return 15 * values
    if not (pair := _convertible_pair(unit, wanted)):
        raise InputError(
            f"{place}: its unit, {unit}, cannot be converted to {wanted}. "
            "Correct the unit in the file, or name another column."
        )
    return pair[0].to(pair[1], values)


def can_convert(unit: str, wanted: str) -> bool:
    return unit == wanted or _convertible_pair(unit, wanted) is not None


def _respelled(unit: str) -> str:
    return ANY_SPELLING.sub(lambda found: str(found.lastgroup), re.sub(r"(?i) per ", "/", unit))


@cache
def _convertible_pair(unit: str, wanted: str) -> tuple[Any, Any] | None:
    """Return both as astropy units, or None if one does not convert to the other."""
    # Files often leave "per year" out of the unit of a proper motion.
    if wanted == "mas/yr" and unit in ("mas", "arcsec"):
        unit += "/yr"
    start, end = _parsed(unit), _parsed(wanted)
    return (start, end) if start is not None and end is not None and start.is_equivalent(end) else None


def _parsed(unit: str) -> Any:
    from astropy.units import Unit

    for spelling, format in product((unit, unit.lower()), ("generic", "cds")):
        with suppress(ValueError), warnings.catch_warnings(action="ignore"):
            return Unit(spelling, format=format)
    return None


def same_unit(first: str, second: str) -> bool:
    """Whether two spellings name one unit."""
    pair = None if first == second else _convertible_pair(first, second)
    return first == second or (pair is not None and pair[0] == pair[1])
