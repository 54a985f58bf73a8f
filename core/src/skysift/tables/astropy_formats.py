"""FITS, VOTable, ECSV and CDS/MRT, through astropy. Of several tables in a file, the first is read."""

import warnings
from io import BytesIO
from pathlib import Path

import pyarrow as pa

from skysift.errors import InputError
from skysift.tables.conversion import FIRST_OF_SEVERAL, PROVENANCE_KEY, from_astropy


def read_with_astropy(content: bytes, format: str, path: Path) -> pa.Table:
    from astropy.io import ascii

    with warnings.catch_warnings():
        # Archives' units and headers are seldom to the letter of the standards; a cut file must not pass.
        warnings.simplefilter("ignore")
        warnings.filterwarnings("error", "File may have been truncated")
        if format == "FITS":
            return _read_fits(content, path)
        if format == "VOTable":
            return _read_votable(content, path)
        lines = content.decode("utf-8-sig").splitlines()
        if format == "ECSV":
            return from_astropy(ascii.read(lines, format="ecsv", fill_values=[("", "0"), ("null", "0")]))
        if not content.endswith(b"\n") and len(lines) > 1 and len(lines[-1]) < len(lines[-2].rstrip()):
            raise ValueError("its last row is incomplete")
        if format == "MRT":
            return from_astropy(ascii.read(lines, format="cds", guess=False))
        reader = ascii.get_reader(ascii.Cds, readme=str(path.with_name("ReadMe")))
        reader.data.table_name = path.name.removesuffix(".gz")
        return from_astropy(reader.read(lines))


def _read_fits(content: bytes, path: Path) -> pa.Table:
    from astropy.io import fits
    from astropy.table import Table

    with fits.open(BytesIO(content), character_as_bytes=True) as hdus:
        tables = [hdu for hdu in hdus if isinstance(hdu, fits.BinTableHDU | fits.TableHDU)]
        if not tables:
            raise InputError(f"{path.name}: this FITS file holds no table, or is cut short. Check the file.")
        table = Table.read(tables[0])
        for at, column in enumerate(table.itercols(), 1):
            column.meta["ucd"] = tables[0].header.get(f"TUCD{at}", "")
        return from_astropy(table).replace_schema_metadata({"caution": FIRST_OF_SEVERAL * (len(tables) > 1)})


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
    table = from_astropy(document.get_first_table().to_table(use_names_over_ids=True))
    provenance = next((info.value for info in document.iter_info() if info.name == "skysift"), "")
    return table.replace_schema_metadata({b"caution": caution, PROVENANCE_KEY: provenance})
