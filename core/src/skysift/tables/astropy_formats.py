"""FITS, VOTable, ECSV and CDS/MRT, through astropy. Of several tables in a file, the first is read."""

import warnings
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING

import pyarrow as pa

from skysift.errors import InputError
from skysift.tables.conversion import from_astropy

if TYPE_CHECKING:
    from astropy.table import Table


def read_with_astropy(content: bytes, format: str, path: Path) -> pa.Table:
    from astropy.io import ascii

    with warnings.catch_warnings():
        # Archives' units and headers are seldom to the letter of the standards; a cut file must not pass.
        warnings.simplefilter("ignore")
        warnings.filterwarnings("error", "File may have been truncated")
        if format == "FITS":
            return from_astropy(_read_fits(content, path))
        if format == "VOTable":
            return from_astropy(_read_votable(content, path))
        lines = content.decode("utf-8-sig").splitlines()
        if format == "ECSV":
            return from_astropy(ascii.read(lines, format="ecsv", fill_values=[("", "0"), ("null", "0")]))
        if format == "MRT":
            return from_astropy(ascii.read(lines, format="cds", guess=False))
        reader = ascii.get_reader(ascii.Cds, readme=str(path.with_name("ReadMe")))
        reader.data.table_name = path.name.removesuffix(".gz")
        return from_astropy(reader.read(lines))


def _read_fits(content: bytes, path: Path) -> "Table":
    from astropy.io import fits
    from astropy.table import Table

    with fits.open(BytesIO(content), character_as_bytes=True) as hdus:
        hdu = next((hdu for hdu in hdus if isinstance(hdu, fits.BinTableHDU | fits.TableHDU)), None)
        if hdu is None:
            raise InputError(f"{path.name}: this FITS file holds no table, or is cut short. Check the file.")
        table = Table.read(hdu)
        for at, column in enumerate(table.itercols(), 1):
            column.meta["ucd"] = hdu.header.get(f"TUCD{at}", "")
        return table


def _read_votable(content: bytes, path: Path) -> "Table":
    from astropy.io import votable

    document = votable.parse(BytesIO(content), verify="ignore")
    statuses = [info for info in document.iter_info() if info.name == "QUERY_STATUS"]
    if failed := next((info for info in statuses if info.value != "OK"), None):
        reason = f"{failed.value} {(failed.content or '').strip():.200}".strip()
        raise InputError(f"{path.name}: the archive marked this result {reason}. Run the query again, whole.")
    return document.get_first_table().to_table(use_names_over_ids=True)
