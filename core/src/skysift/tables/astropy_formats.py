"""ECSV and CDS/MRT, through astropy."""

import warnings
from pathlib import Path

import pyarrow as pa

from skysift.tables.conversion import from_astropy


def read_with_astropy(content: bytes, format: str, path: Path) -> pa.Table:
    from astropy.io import ascii

    with warnings.catch_warnings():
        # Archives' units and headers are seldom to the letter of the standards.
        warnings.simplefilter("ignore")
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
