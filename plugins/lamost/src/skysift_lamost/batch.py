"""Many files read into one batch of stars."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from skysift import Spectra, Stars
from skysift_lamost.files import File
from skysift_lamost.spectrum_file import MOST_PIXELS, REASONS, Header, NoSpectrum, parse

FEWEST_GOOD_PIXELS = 1500
_LARGEST = 1e15  # A larger value means a damaged file, and its square would overflow.

_COLUMNS = ("ra", "dec", "redshift", "snr_g", "snr_r", "mjd")
EXTRAS = {"obsid": pa.int64(), "date": pa.string(), "plate": pa.string(), "release": pa.string()}


def read_batch(files: Sequence[File]) -> Stars:
    """Read one row from each file. A file without a usable spectrum gets the reason as a fatal flag."""
    flux, ivar = np.zeros((2, len(files), MOST_PIXELS), np.float32)
    masked = np.zeros(flux.shape, bool)
    log_start, log_step = np.zeros((2, len(files)))
    facts: list[dict[str, Any]] = []
    width = 1
    with np.errstate(all="ignore"):
        for row, file in enumerate(files):
            try:
                spectrum = parse(file.read())
            except NoSpectrum as error:
                facts.append({"fault": error.args[0]})
                continue
            pixels = len(spectrum.flux)
            flux[row, :pixels], ivar[row, :pixels] = spectrum.flux, spectrum.ivar
            np.greater(spectrum.andmask, 0, out=masked[row, :pixels])
            log_start[row], log_step[row], width = spectrum.log_start, spectrum.log_step, max(width, pixels)
            facts.append(_header_values(spectrum.header))
        damaged = ~((flux < _LARGEST) & (flux > -_LARGEST))
        good = (ivar > 0) & (ivar < _LARGEST) & ~(masked | damaged)
    flux[damaged], ivar[~good] = 0, 0

    stars = _catalogue_rows([file.name for file in files], facts)
    few = stars.usable & (good.sum(axis=1, dtype=np.int32) < FEWEST_GOOD_PIXELS)
    spectra = Spectra(flux[:, :width], ivar[:, :width], log_start, log_step, "vacuum")
    return replace(stars.flag("few_good_pixels", few, fatal=True), spectra=spectra)


def _header_values(header: Header) -> dict[str, Any]:
    number, text = header.number, header.text
    release, obsid, redshift = text(b"DATA_V").removeprefix("LAMOST "), number(b"OBSID"), number(b"Z")
    # Some DR3 headers hold the obsid truncated to 16 bits, so a small value does not identify the spectrum.
    has_obsid = (2**15 if release == "DR3" else 0) < obsid < 2**53
    snr_g, snr_r = number(b"SNRG"), number(b"SNRR")
    return {
        "obsid": int(obsid) if has_obsid else None,
        "ra": number(b"RA"),
        "dec": number(b"DEC"),
        "redshift": redshift if redshift > -1 else math.nan,
        "snr_g": number(b"SN_G") if math.isnan(snr_g) else snr_g,
        "snr_r": number(b"SN_R") if math.isnan(snr_r) else snr_r,
        "mjd": number(b"MJD"),
        "date": text(b"DATE-OBS")[:10] or None,
        "plate": text(b"PLANID") or None,
        "release": release or None,
        "class": text(b"CLASS").upper(),
    }


def _catalogue_rows(names: list[str], facts: list[dict[str, Any]]) -> Stars:
    for name, known in zip(names, facts, strict=True):
        stem = name.partition(".")[0]  # Users often name their files <obsid>.fits.
        if known.get("obsid") is None and stem.isascii() and stem.isdigit() and 5 < len(stem) < 16:
            known["obsid"] = int(stem)
    columns = {name: np.array([known.get(name, math.nan) for known in facts]) for name in _COLUMNS}
    off_sky = ~((abs(columns["dec"]) <= 90) & (abs(columns["ra"] - 180) <= 180))
    columns["ra"][off_sky] = columns["dec"][off_sky] = np.nan
    extra = {name: pa.array([known.get(name) for known in facts], kind) for name, kind in EXTRAS.items()}
    obsid, file = extra["obsid"], pa.array(names)
    faults = [known.get("fault") for known in facts]
    reasons = sorted(REASONS.keys() & faults)
    stars = Stars(
        id=obsid.cast(pa.string()).fill_null(file) if obsid.null_count else obsid,
        columns=columns,
        units={"ra": "deg", "dec": "deg"},
        extra={"file": file, **extra},
        notes=tuple(f"A file flagged {reason} has no spectrum: {REASONS[reason]}." for reason in reasons),
    )
    for reason in reasons:
        stars = stars.flag(reason, np.array([fault == reason for fault in faults]), fatal=True)
    return stars.flag("not_a_star", np.array([known.get("class") in ("GALAXY", "QSO") for known in facts]))
