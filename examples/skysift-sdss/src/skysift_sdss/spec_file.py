"""One `spec` file: a row for each pixel in the first extension, and the pipeline's results in the second."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
from astropy.io import fits
from astropy.table import Table

from skysift import Spectra, Stars

LOG_STEP = 1e-4
EXTRAS = ("plate", "class", "subclass")


def read_spec_file(path: Path) -> Stars:
    """One row. A file that gives no spectrum is flagged, and so cannot stop a scan."""
    try:
        return _read(path)
    except (OSError, EOFError, LookupError, TypeError, ValueError):
        nothing = np.zeros((1, 1), np.float32)
        blank = Stars(pa.array([path.name]), spectra=_spectra(nothing, nothing, 0))
        blank = replace(blank, extra={name: pa.nulls(1, pa.string()) for name in EXTRAS})
        return blank.flag("unreadable", np.array([True]), fatal=True)


def _read(path: Path) -> Stars:
    with fits.open(path, memmap=False) as hdus:
        pixels, facts = hdus[1].data, hdus[2].data[0]
    # Not the header's COEFF0: in some files it lies ten pixels before the first row.
    log_wavelength = pixels["loglam"].astype(float)
    log_start = round(log_wavelength[0] / LOG_STEP) * LOG_STEP
    if not np.allclose(log_wavelength, log_start + LOG_STEP * np.arange(len(pixels)), rtol=0, atol=1e-6):
        raise ValueError("not SDSS's wavelength grid")
    flux, ivar = pixels["flux"], pixels["ivar"]
    good = np.isfinite(flux) & np.isfinite(ivar) & (ivar > 0) & (pixels["and_mask"] == 0)
    # The header's RA and DEC are the plate's centre, not the star.
    columns = {"ra": "PLUG_RA", "dec": "PLUG_DEC", "redshift": "Z", "snr": "SN_MEDIAN_ALL", "mjd": "MJD"}
    stars = Stars(
        id=pa.array([str(facts["SPECOBJID"]).strip()]),
        columns={name: np.array([facts[column]], float) for name, column in columns.items()},
        extra={name: pa.array([str(facts[name]).strip()]) for name in EXTRAS},
        spectra=_spectra(np.where(good, flux, 0)[None], np.where(good, ivar, 0)[None], log_start),
    )
    stars = stars.flag("not_a_star", np.array([facts["CLASS"].strip() != "STAR"]))
    return stars.flag("doubtful_redshift", np.array([facts["ZWARNING"] != 0]))


def _spectra(flux: np.ndarray, ivar: np.ndarray, log_start: float) -> Spectra:
    start, step = np.array([[log_start], [LOG_STEP]])
    return Spectra(flux.astype(np.float32), ivar.astype(np.float32), start, step, "vacuum")


def write_spec_file(stars: Stars, path: Path) -> None:
    """The first of some simulated stars in this layout, for checks and tests."""
    assert stars.spectra is not None
    spectra, first = stars.spectra, {name: values[0] for name, values in stars.columns.items()}
    pixels = {"flux": spectra.flux[0], "ivar": spectra.ivar[0], "and_mask": 0 * spectra.ivar[0].astype(int)}
    pixels["loglam"] = np.log10(spectra.wavelengths(0)).astype(np.float32)
    facts = {
        **{"SPECOBJID": f"{stars.id[0].as_py():>22}", "PLUG_RA": first["ra"], "PLUG_DEC": first["dec"]},
        **{"Z": first["redshift"], "ZWARNING": 0, "SN_MEDIAN_ALL": 50.0, "MJD": 52672},
        **{"PLATE": 1230, "CLASS": "STAR", "SUBCLASS": "K1"},
    }
    tables = [fits.table_to_hdu(Table(pixels)), fits.table_to_hdu(Table([facts]))]
    fits.HDUList([fits.PrimaryHDU(), *tables]).writeto(path)
