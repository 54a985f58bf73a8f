"""Simulated LAMOST spectra of giants: black bodies under a made-up forest of lines. No star is real."""

import gzip
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
from astropy.io import fits

from skysift import Spectra, Stars
from skysift_demo.photometry import SECOND_RADIATION_CONSTANT
from skysift_features.spectral.injection import inject_lines
from skysift_features.spectral.lines import LINES, Line, gaussian

LOG_START, LOG_STEP, PIXELS = 3.5682, 1e-4, 3909
WAVELENGTHS = 10 ** (LOG_START + LOG_STEP * np.arange(PIXELS))
BALMER = (3890.2, 3971.2, 4102.9, 4341.7, 4862.7, 6564.6)
CALCIUM_AND_MAGNESIUM = (3934.8, 3969.6, 5168.8, 5174.1, 5185.0)


def simulate_spectra(added_barium: np.ndarray, seed: int) -> Stars:
    """Simulate one giant for each value of `added_barium`, the extra width of Ba II 4554 in angstrom."""
    random, count = np.random.default_rng(seed), len(added_barium)
    columns = {
        "ra": random.uniform(0, 360, count),
        "dec": random.uniform(-10, 60, count),
        "teff": random.normal(4900, 250, count),
        "logg": random.uniform(1.5, 3.3, count),
        "feh": random.normal(-0.3, 0.3, count),
        "redshift": random.normal(0, 2e-4, count),
        "snr_g": np.exp(random.uniform(np.log(25), np.log(150), count)),
    }
    columns["snr_r"] = columns["snr_g"]
    relative_teff, gravity, metals = (
        columns["teff"] / 4900,
        columns["logg"] - 2.5,
        10 ** (0.4 * columns["feh"]),
    )
    strengths = np.column_stack(
        [
            metals / relative_teff**4,
            metals * 10 ** (-0.15 * gravity),
            metals * 10 ** (0.15 * gravity),
            relative_teff**6,
        ]
    )
    depths = strengths @ _optical_depths()
    shifted = [
        np.interp(WAVELENGTHS / (1 + redshift), WAVELENGTHS, depth)
        for redshift, depth in zip(columns["redshift"], depths, strict=True)
    ]
    teff = columns["teff"][:, None]
    planck = WAVELENGTHS**-5 / np.expm1(10 * SECOND_RADIATION_CONSTANT / WAVELENGTHS / teff)
    continuum = 1000 * planck / planck.mean(axis=1, keepdims=True)
    flux = (continuum * np.exp(-np.array(shifted))).astype(np.float32)
    noise = flux[:, 900:1400].mean(axis=1, keepdims=True) / columns["snr_g"][:, None]
    gap = abs(np.arange(PIXELS) - random.integers(PIXELS, size=(count, 1))) < 5
    ivar = (~gap / noise**2).astype(np.float32)

    spectra = Spectra(flux, ivar, np.full(count, LOG_START), np.full(count, LOG_STEP), "vacuum")
    obsid = pa.array(1_000_000 * seed + np.arange(1, count + 1))
    stars = inject_lines(Stars(obsid, columns, spectra=spectra), added_barium)
    assert stars.spectra is not None
    observed = (stars.spectra.flux + noise * random.normal(size=flux.shape)) * ~gap
    return replace(stars, spectra=replace(spectra, flux=observed.astype(np.float32)))


def _optical_depths() -> np.ndarray:
    """Return optical depths for neutral metals, ions, pressure-broadened lines and hydrogen, in four rows."""
    random = np.random.default_rng(0)

    def forest(centres: np.ndarray | tuple[float, ...], width: float, broadening: float = 1) -> np.ndarray:
        lines = [Line("", centre) for centre in centres]
        profiles = [gaussian(WAVELENGTHS - line.wavelength, broadening * line.sigma(1800)) for line in lines]
        return width * np.sum(profiles, axis=0)

    neutral, ionised = (3700 + random.exponential(1200, count) for count in (900, 300))
    return np.array(
        [
            forest(neutral, 0.25),
            forest(ionised, 0.15) + forest(tuple(LINES.values()), 0.25),
            forest(CALCIUM_AND_MAGNESIUM, 3, broadening=3),
            forest(BALMER, 2, broadening=2),
        ]
    )


def write_lamost_files(stars: Stars, folder: Path) -> None:
    """Write one gzipped file for each star, laid out as in DR8."""
    assert stars.spectra is not None
    folder.mkdir(parents=True, exist_ok=True)
    header = fits.PrimaryHDU(np.zeros((5, PIXELS), np.float32)).header
    header.update(ORIGIN="Simulated by skysift demo", PLANID="SIMULATED", COEFF0=LOG_START, COEFF1=LOG_STEP)
    cards = {"RA": "ra", "DEC": "dec", "Z": "redshift", "SNRG": "snr_g", "SNRR": "snr_r"}
    image = np.zeros((5, PIXELS), ">f4")
    image[2] = WAVELENGTHS
    for row, obsid in enumerate(stars.id.to_pylist()):
        header.update({card: stars.columns[name][row] for card, name in cards.items()}, OBSID=obsid)
        image[:2] = stars.spectra.flux[row], stars.spectra.ivar[row]
        padding = bytes(-image.nbytes % 2880)  # FITS data is padded to a multiple of 2,880 bytes.
        content = header.tostring().encode() + image.tobytes() + padding
        (folder / f"spec-simulated-{obsid}.fits.gz").write_bytes(gzip.compress(content, 1, mtime=0))
