"""Finds each quantity's column, and never takes one survey's band for another's."""

import tomllib
from importlib.resources import files

from skysift.tables import Catalogue

QUANTITIES = tomllib.loads(files(__package__).joinpath("columns.toml").read_text(encoding="utf-8"))
ID_NAMES = tuple(QUANTITIES.pop("ids"))
BANDS = ("BP", "G", "RP", "i", "z", "y")


def match(catalogue: Catalogue, quantity: str) -> str | None:
    if found := catalogue.find(*QUANTITIES[quantity]["names"]):
        return found
    belongs = _is_gaia if quantity == "G" else _is_panstarrs
    for name in QUANTITIES[quantity].get("shared", ()):
        if (found := _spelled(catalogue, name)) and belongs(catalogue, name, found):
            return found
    return None


def looked_for(quantity: str) -> str:
    known = QUANTITIES[quantity]
    shared = (
        f", or {' or '.join(known['shared'])} where no other survey could be meant"
        if "shared" in known
        else ""
    )
    return ", ".join(known["names"][:4]) + shared


def _spelled(catalogue: Catalogue, name: str) -> str | None:
    """The column of that exact name; or of any case, where the header's case has been flattened."""
    if name in catalogue.schema.names:
        return name
    return catalogue.find(name) if _is_flattened(catalogue) else None


def _is_flattened(catalogue: Catalogue) -> bool:
    header = "".join(catalogue.schema.names)
    return header.isupper() or header.islower()


def _is_gaia(catalogue: Catalogue, name: str, column: str) -> bool:
    if column == "Gmag":
        return True
    # A bare or flattened g needs Gaia's other bands beside it, named alike, and no r of its own family.
    suffix = name[1:]
    return bool(catalogue.find(f"BP{suffix}", f"RP{suffix}")) and not (
        _is_flattened(catalogue) and catalogue.find(f"r{suffix}")
    )


def _is_panstarrs(catalogue: Catalogue, name: str, column: str) -> bool:
    # Pan-STARRS has i, z and y but no u; SDSS and SkyMapper have u and no y.
    suffix = name[1:]
    return all(_spelled(catalogue, band + suffix) for band in "izy") and not _spelled(catalogue, "u" + suffix)
