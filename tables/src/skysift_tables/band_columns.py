"""Finds the magnitudes and colours that a user named among a table's columns."""

import re
from collections import Counter
from collections.abc import Mapping

from skysift_tables.catalogue import Catalogue
from skysift_tables.errors import InputError, suggest

BAND = r"([ubvgrizyjhk]|bp|rp|ks|[fn]uv|w[1-4])"
COLOUR_NAME = re.compile(rf"{BAND} ?[-_] ?{BAND}", re.IGNORECASE)


def is_colour_name(name: str) -> bool:
    """Whether a column name looks like a colour, such as `g-r` or `bp_rp`."""
    return bool(COLOUR_NAME.fullmatch(name))


def find_bands(catalogue: Catalogue, wanted: Mapping[str, str]) -> dict[str, str]:
    """Map each band to its column, spelled as the table spells it.

    `wanted` maps each band to the column name that the user gave. Raises `InputError` if a column is missing
    or is given for two bands.
    """
    found = {name: column for name in wanted if (column := catalogue.find(wanted[name]))}
    if absent := [name for name in wanted if name not in found]:
        name = absent[0]
        # Do not suggest a column that another band already uses.
        spare = [column for column in catalogue.schema.names if column not in found.values()]
        raise catalogue.error(
            f"no column {wanted[name]!r}. {suggest(wanted[name], spare)} "
            f"If the pool has it under another name, set pool.columns.{name}. "
            "If the pool lacks this band, train without it."
        )
    if twice := [column for column, uses in Counter(found.values()).items() if uses > 1]:
        raise InputError(f"{catalogue.name}: the column {twice[0]} is given for two bands. Name each once.")
    return found
