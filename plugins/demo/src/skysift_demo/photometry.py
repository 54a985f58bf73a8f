"""Simulated Gaia and Pan-STARRS photometry: black bodies with companions, dust and noise."""

import numpy as np
import pyarrow as pa

# For each archive column: the wavelength (nm), the AB minus the published magnitude, A / E(B-V), and the
# magnitude at which S/N is 10.
BANDS = {
    "phot_g_mean_mag": (622, 0.114, 2.740, 23.0),
    "phot_bp_mean_mag": (511, 0.015, 3.374, 20.3),
    "phot_rp_mean_mag": (777, 0.356, 2.035, 19.9),
    "i_mean_psf_mag": (752, 0.0, 1.682, 21.6),
    "z_mean_psf_mag": (866, 0.0, 1.322, 20.9),
    "y_mean_psf_mag": (962, 0.0, 1.087, 19.9),
}
# For each kind of star: its share of the stars that are not subdwarfs, its median temperature (K), the
# scatter of ln(temperature), M_G, the scatter of M_G, and its mean G.
KINDS = {
    "hot subdwarf": (0.0, 31_000, 0.20, 4.4, 0.6, 15.8),
    "horizontal branch": (0.25, 9_500, 0.20, 0.8, 0.5, 16.2),
    "white dwarf": (0.10, 12_000, 0.30, 11.5, 0.9, 18.4),
    "field": (0.65, 6_500, 0.18, 3.8, 1.2, 16.6),
}
SECOND_RADIATION_CONSTANT = 1.4388e7  # nm K


def simulate_photometry(stars: int, subdwarf_share: float, seed: int) -> pa.Table:
    """A table with the Gaia archive's column names, and each star's true `kind`."""
    random = np.random.default_rng(seed)
    shares, *properties = np.array(list(KINDS.values())).T
    kind = random.choice(len(KINDS), stars, p=[subdwarf_share, *(shares[1:] * (1 - subdwarf_share))])
    teff, teff_scatter, absolute, absolute_scatter, brightness = (values[kind] for values in properties)
    wavelength, vega, extinction, depth = np.array(list(BANDS.values())).T

    flux = _black_body(wavelength, teff * np.exp(random.normal(0, teff_scatter)))
    companion = (kind == 0) * (random.random(stars) < 0.25) * random.uniform(0.05, 0.6, stars)
    flux += companion[:, None] * _black_body(wavelength, random.uniform(4500, 6000, stars))
    unreddened = np.clip(random.normal(brightness, 1.1), 13.0, 20.0)
    reddening = random.exponential(0.04, stars)
    magnitudes = unreddened[:, None] - 2.5 * np.log10(flux) - vega + vega[0] + reddening[:, None] * extinction
    magnitudes += random.normal(0, np.hypot(0.012, 0.11 * 10 ** (0.35 * (magnitudes - depth))))
    magnitudes[random.random(stars) < 0.01, -1] = np.nan

    parallax = 10 ** (2 - (unreddened - random.normal(absolute, absolute_scatter)) / 5)
    return pa.table(
        {
            "source_id": random.integers(2**50, 54 * 10**15, stars) * 128,
            "ra": random.uniform(0, 360, stars),
            "dec": np.degrees(np.arcsin(random.uniform(-0.5, 1, stars))),
            "parallax": random.normal(parallax, 0.02 + 10 ** (0.25 * (unreddened - 21))).round(4),
            "ruwe": (0.9 + random.lognormal(-2.3, 0.8, stars)).round(3),
            **{
                name: pa.array(column.round(4), from_pandas=True)
                for name, column in zip(BANDS, magnitudes.T, strict=True)
            },
            "kind": np.array(list(KINDS))[kind],
        }
    )


def _black_body(wavelength: np.ndarray, temperature: np.ndarray) -> np.ndarray:
    """Flux per unit frequency, a row for each star, relative to the first band."""
    flux = wavelength**-3 / np.expm1(SECOND_RADIATION_CONSTANT / (wavelength * temperature[:, None]))
    return flux / flux[:, :1]
