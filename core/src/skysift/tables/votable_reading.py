"""Opens a VOTable, through astropy."""

import warnings
from io import BytesIO
from pathlib import Path

import pyarrow as pa

from skysift.errors import InputError
from skysift.tables.catalogue import Catalogue, in_memory
from skysift.tables.chunks import open_bytes
from skysift.tables.conversion import FIRST_OF_SEVERAL, PROVENANCE_KEY, from_astropy
from skysift.tables.declared_frames import frame_named


def open_votable(path: Path, table: str | None = None) -> Catalogue:
    with open_bytes(path) as file, warnings.catch_warnings(action="ignore"):
        return in_memory(path.name, _read_votable(file.read(), path))


def _read_votable(content: bytes, path: Path) -> pa.Table:
    from astropy.io import votable

    document = votable.parse(BytesIO(content), verify="ignore")
    statuses = {info.value: info.content for info in document.iter_info() if info.name == "QUERY_STATUS"}
    if "ERROR" in statuses:
        reason = (statuses["ERROR"] or "").strip()
        raise InputError(f"{path.name}: holds the archive's error, not stars: {reason:.200}. Query again.")
    caution = FIRST_OF_SEVERAL * (len([*document.iter_tables()]) > 1)
    if "OVERFLOW" in statuses:
        caution = "the archive cut this result short at its row limit"
    first = document.get_first_table()
    stars = first.to_table(use_names_over_ids=True)
    frames = {one.ID: frame_named(one.system or "", one.equinox) for one in document.iter_coosys()}
    for field, column in zip(first.fields, stars.itercols(), strict=True):
        column.meta["frame"] = frames.get(field.ref, "")
    table = from_astropy(stars)
    provenance = next((info.value for info in document.iter_info() if info.name == "skysift"), "")
    return table.replace_schema_metadata({b"caution": caution, PROVENANCE_KEY: provenance})
