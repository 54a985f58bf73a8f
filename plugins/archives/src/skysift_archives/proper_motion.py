"""Carries positions from one epoch to another."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from skysift.tables import Catalogue, Layout

# The motion in RA is that on the sky, with its factor of cos(Dec), as Gaia gives it.
NAME_PAIRS = [
    ("pmra", "pmdec"),
    ("pmra", "pmde"),
    ("pm_ra_cosdec", "pm_dec"),
    ("pmra_gaia", "pmdec_gaia"),
    ("gaia_pmra", "gaia_pmdec"),
]


@dataclass(frozen=True)
class Motion:
    """The proper motion columns of a table, and the time to apply them for."""

    columns: tuple[str, str]
    years: float

    def read(self, table: pa.Table, place: str) -> np.ndarray:
        """Return the proper motions east and north, in milliarcseconds per year."""
        names = {name: name for name in self.columns}
        layout = Layout(place, None, None, others=names, units=dict.fromkeys(names, "mas/yr"))
        motions = layout.read(table).measurements
        return np.column_stack([motions[name] for name in self.columns])

    def apply(self, positions: np.ndarray, table: pa.Table, place: str) -> np.ndarray:
        """Move each star in a straight line in space, with no radial velocity. This works at the poles."""
        east, north = np.radians(np.nan_to_num(self.read(table, place)) * self.years / 3.6e6).T
        ra, dec = np.radians(positions).T
        sine, cosine = np.sin(dec), np.cos(dec)
        outward, upward = cosine - north * sine, sine + north * cosine
        ra, dec = ra + np.arctan2(east, outward), np.arctan2(upward, np.hypot(east, outward))
        return np.column_stack([np.degrees(ra) % 360, np.degrees(dec)])


def find_motion(catalogue: Catalogue, years: float) -> Motion | None:
    for east, north in NAME_PAIRS:
        if (first := catalogue.find(east)) and (second := catalogue.find(north)):
            return Motion((first, second), years)
    return None
