"""The ADQL that asks Gaia's archive for sources beside their best Pan-STARRS neighbour."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Release:
    epoch: float
    sources: int
    """The number of sources. It only sizes the pages: the last is open-ended, so an error loses no star."""
    own_columns: tuple[str, ...] = ()


RELEASES = {"dr2": Release(2015.5, 1_692_919_135), "dr3": Release(2016.0, 1_811_709_771, ("ruwe",))}
GAIA_COLUMNS = (
    *("source_id", "random_index", "ref_epoch", "ra", "dec", "parallax", "parallax_error", "pmra", "pmdec"),
    *("phot_g_mean_mag", "phot_bp_mean_mag", "phot_rp_mean_mag", "phot_bp_rp_excess_factor"),
)
PANSTARRS_COLUMNS = (
    *("ps1.obj_id AS ps1_obj_id", "best.angular_distance AS ps1_separation"),
    *("best.number_of_neighbours AS ps1_neighbours", "best.number_of_mates AS ps1_mates"),
    *(f"ps1.{band}_mean_psf_mag{part}" for band in "grizy" for part in ("", "_error")),
)
# Every query uses left joins. If lists kept stars without Pan-STARRS data and samples dropped them, missing
# values would leak the label. The photometry comes from DR2's table because DR3 has no copy of it. DR3's
# `panstarrs1_join` table is avoided because it would repeat sources.
JOINS = (
    "LEFT OUTER JOIN gaia{release}.panstarrs1_best_neighbour AS best ON best.source_id = g.source_id "
    "LEFT OUTER JOIN gaiadr2.panstarrs1_original_valid AS ps1 ON ps1.obj_id = best.original_ext_source_id"
)
# The limits on M_G are written as limits on the parallax, whose logarithm fails where it is negative.
BOX = (
    "g.bp_rp BETWEEN -0.5 AND 0.4 "
    "AND g.parallax >= POWER(10, (12 - g.phot_g_mean_mag) / 5) "
    "AND g.parallax <= POWER(10, (16 - g.phot_g_mean_mag) / 5) "
    "AND g.parallax >= POWER(10, (10 * g.bp_rp + 12 - g.phot_g_mean_mag) / 5)"
)


@dataclass(frozen=True)
class GaiaQuery:
    release: str
    more_columns: Sequence[str]
    cuts: Sequence[str]

    def select(self, *conditions: str, listed_on: str = "") -> str:
        own = dict.fromkeys([*GAIA_COLUMNS, *RELEASES[self.release].own_columns, *self.more_columns])
        columns = ", ".join([*(f"g.{name}" for name in own), *PANSTARRS_COLUMNS])
        return f"SELECT {columns} FROM {self.rows(*conditions, listed_on=listed_on)}"

    def rows(self, *conditions: str, listed_on: str = "") -> str:
        """Return the part of the query after FROM. `listed_on` joins the sources to an uploaded list."""
        sources = f"gaia{self.release}.gaia_source AS g"
        if listed_on:
            sources = f"tap_upload.listed AS listed JOIN {sources} ON {listed_on}"
        where = " AND ".join([*conditions, *self.cuts])
        return f"{sources} {JOINS.format(release=self.release)}" + (f" WHERE {where}" if where else "")


def within(ra: float | str, dec: float | str, degrees: float | str) -> str:
    return f"1 = CONTAINS(POINT('ICRS', g.ra, g.dec), CIRCLE('ICRS', {ra}, {dec}, {degrees}))"
