"""Finds each quantity's column, and never takes one survey's band for another's."""

import tomllib
from importlib.resources import files

import pyarrow as pa

from skysift.tables import Catalogue

QUANTITIES = tomllib.loads(files(__package__).joinpath("columns.toml").read_text(encoding="utf-8"))
ID_NAMES = tuple(QUANTITIES.pop("ids"))
BANDS = ("BP", "G", "RP", "i", "z", "y")


def match(catalogue: Catalogue, quantity: str) -> str | None:
    found = _by_name(catalogue, quantity)
    # Gaia's epoch photometry uses the same names for arrays, which are not mean magnitudes.
    return None if found and pa.types.is_nested(catalogue.field(found).type) else found


def _by_name(catalogue: Catalogue, quantity: str) -> str | None:
    if found := catalogue.find(*QUANTITIES[quantity]["names"]):
        return found
    belongs = _is_gaia if quantity == "G" else _is_panstarrs
    for name in QUANTITIES[quantity].get("shared", ()):
        if (found := _find_exact(catalogue, name)) and (
            found == "Gmag" or belongs(catalogue, suffix=name[1:])
        ):
            return found
    return None


def looked_for(quantity: str) -> str:
    known = QUANTITIES[quantity]
    names, shared = ", ".join(known["names"][:4]), " or ".join(known.get("shared", ()))
    return f"{names}, or {shared} where no other survey could be meant" if shared else names


def _find_exact(catalogue: Catalogue, name: str) -> str | None:
    """Find the column with exactly this name. Case is ignored only if the whole header is in one case."""
    if name in catalogue.schema.names:
        return name
    return catalogue.find(name) if _is_single_case(catalogue) else None


def _is_single_case(catalogue: Catalogue) -> bool:
    header = "".join(catalogue.schema.names)
    return header.isupper() or header.islower()


def _is_gaia(catalogue: Catalogue, suffix: str) -> bool:
    # An ambiguous g is Gaia's G only if there is a BP or RP column with the same suffix. In a single-case
    # header, an r column with that suffix means that it is another survey's g.
    return bool(catalogue.find(f"BP{suffix}", f"RP{suffix}")) and not (
        _is_single_case(catalogue) and catalogue.find(f"r{suffix}")
    )


def _is_panstarrs(catalogue: Catalogue, suffix: str) -> bool:
    # Pan-STARRS has i, z and y but no u; SDSS and SkyMapper have u and no y.
    return all(_find_exact(catalogue, band + suffix) for band in "izy") and not _find_exact(
        catalogue, "u" + suffix
    )
