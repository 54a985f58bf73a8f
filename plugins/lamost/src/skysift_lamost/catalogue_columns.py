"""Identifies a catalogue's columns by name, and reads their values."""

from collections.abc import Mapping
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from skysift import InputError
from skysift.tables import Catalogue, Positions, find_positions, identifiers, numbers, text
from skysift_lamost import norfolk

Match = Literal["auto", "obsid", "file", "position"]

KEYS: dict[str, tuple[str, ...]] = {"obsid": ("obsid", "obs_id"), "file": ("file", "filename", "file_name")}
MEASUREMENTS = {
    "teff": ("teff",),
    "logg": ("logg", "log_g"),
    "feh": ("feh", "fe_h", "[Fe/H]", "__Fe_H_", "m_h"),
    "redshift": ("redshift", "z"),
    "snr_g": ("snrg", "snr_g"),
    "snr_r": ("snrr", "snr_r"),
}
"""The columns that a catalogue can add, each with its usual names."""

# The archive's web exports prefix each column with its table's name, and TOPCAT's joins append _1.
_PREFIXES = ("", "combined_", "stellar_", "catalogue_", "obsfits_")
_SPELLINGS = (*(prefix + "{}" for prefix in _PREFIXES), "{}_lasp", "{}_1", "cannon_{}_1")


def find_column(catalogue: Catalogue, *names: str) -> str | None:
    return catalogue.find(*(spelling.format(name) for name in names for spelling in _SPELLINGS))


def find_columns(
    catalogue: Catalogue, match: Match, named: Mapping[str, str]
) -> tuple[dict[str, str], Positions | None]:
    """The column for each key and measurement that the catalogue has, and its position columns."""
    named = {"file": norfolk.FILE, **named} if norfolk.recognise(catalogue) else named
    found = {
        role: catalogue.find(named[role]) if role in named else find_column(catalogue, *names)
        for role, names in (KEYS | MEASUREMENTS).items()
        if role not in KEYS or match in ("auto", role)
    }
    positions = None
    if match in ("auto", "position"):
        ra, dec = find_column(catalogue, "ra"), find_column(catalogue, "dec")
        positions = Positions((ra,), (dec,)) if ra and dec else find_positions(catalogue)
    if not (positions or any(found.get(key) for key in KEYS)):
        if match != "auto" or not (id := catalogue.find("id")):
            wanted = "obsid, file or position" if match == "auto" else match
            raise InputError(
                f"{catalogue.name}: no {wanted} column to match spectra by, among "
                f'{", ".join(catalogue.schema.names[:20])}. Name one, as in data.columns.obsid = "NAME".'
            )
        # The id column that Skysift writes holds either obsids or file names.
        found |= dict.fromkeys(KEYS, id)
    return {role: column for role, column in found.items() if column}, positions


def read_column(role: str, cells: pa.Array, place: str) -> np.ndarray:
    """Read obsids as integers (0 where missing), file names as bytes, and measurements as floats."""
    if role == "file":
        # Compare names without the folder and extension, which users often change.
        stems = pc.replace_substring_regex(text(cells), r"(?i)^.*[/\\]|(\.fits?)?(\.gz)?$", "")
        return np.array(stems.cast(pa.binary()).fill_null(b"").to_pylist(), "S")
    return _obsids(cells, place) if role == "obsid" else numbers(cells, place)


def _obsids(cells: pa.Array, place: str) -> np.ndarray:
    ids = identifiers(cells, place)
    if not pa.types.is_integer(ids.type):
        # A file name in place of an obsid is allowed. A number that a spreadsheet has reformatted, such as
        # 1.2E+08, is refused, because it would silently match nothing.
        whole = pc.struct_field(pc.extract_regex(ids, r"^(?P<digits>-?\d{1,15})(?:[.,]0{0,2})?$"), 0)
        reformatted = pc.and_(whole.is_null(), pc.match_substring_regex(ids, r"^\d[^a-df-zA-DF-Z]*$"))
        if len(odd := ids.filter(reformatted)):
            raise InputError(f"{place}: {odd[0].as_py()!r} is not an obsid. Write each as plain digits.")
        ids = whole.cast(pa.int64())
    return ids.fill_null(0).to_numpy().clip(0)
