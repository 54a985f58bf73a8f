"""Flags for doubtful measurements, and the paper's selection box."""

import numpy as np

from skysift import Stars
from skysift_features.photometric import distance_modulus
from skysift_gaia_panstarrs.matching import QUANTITIES

WORST_RUWE = 1.4


def flag_quality(stars: Stars) -> Stars:
    columns = stars.columns
    for band in stars.bands:
        if limit := QUANTITIES[band].get("saturates"):
            stars = stars.flag("saturated", columns[band] < limit)
    if "ruwe" in columns:
        stars = stars.flag("poor_astrometry", columns["ruwe"] > WORST_RUWE)
    if {"excess", "BP", "RP"} <= columns.keys():
        # The band of well-behaved single stars in Gaia Collaboration 2018, A&A 616, A10.
        excess, squared = columns["excess"], (columns["BP"] - columns["RP"]) ** 2
        stars = stars.flag(
            "poor_photometry", (excess <= 1 + 0.015 * squared) | (excess >= 1.3 + 0.06 * squared)
        )
    if "primary" in columns:
        stars = stars.flag("not_primary", columns["primary"] == 0, fatal=True)
    return stars


def in_box(stars: Stars) -> np.ndarray:
    """Where hot subdwarfs lie in Gaia's colour-magnitude diagram. A star with no distance is outside."""
    colour = stars.columns["BP"] - stars.columns["RP"]
    absolute = stars.columns["G"] - distance_modulus(stars.columns["parallax"])
    return (colour >= -0.5) & (colour <= 0.4) & (absolute >= np.maximum(2, 10 * colour + 2)) & (absolute <= 6)
