"""Features from magnitudes."""

import re
from itertools import combinations, pairwise
from typing import Literal

import numpy as np
from pydantic import Field

from skysift import FeatureStep, InputError, Names, Stars, State


class Magnitudes(FeatureStep):
    """Apparent magnitudes, as they are."""

    bands: Literal["all", "middle"] | Names = "all"
    """Which ones: "all", a list, or "middle" for the one that stands for brightness beside colours."""

    def apply(self, stars: Stars, state: State) -> Stars:
        middle = stars.bands[len(stars.bands) // 2 :][:1]
        names = stars.bands if self.bands == "all" else middle if self.bands == "middle" else self.bands
        return _with_named(stars, {name: stars.column(name) for name in names})


class Columns(FeatureStep):
    """Any of the source's numeric columns, as they are. List them in `data.other_columns` too."""

    names: Names
    """The columns."""

    def apply(self, stars: Stars, state: State) -> Stars:
        return _with_named(stars, {name: stars.column(name) for name in self.names})


class Colours(FeatureStep):
    """Differences of magnitudes. Colours in the file are kept, and chained: u-g and g-r also give u-r."""

    pairs: Literal["all", "adjacent"] = "all"
    """Every pair of bands, or only neighbours."""

    def apply(self, stars: Stars, state: State) -> Stars:
        pairs = combinations(stars.bands, 2) if self.pairs == "all" else pairwise(stars.bands)
        colours = {f"{blue}-{red}": stars.columns[blue] - stars.columns[red] for blue, red in pairs}
        colours |= {name: stars.columns[name] for name in stars.colours}
        if self.pairs == "all":
            colours |= {name: values for name, values in _chained(stars).items() if name not in colours}
        if not colours:
            raise InputError("features: colours needs two bands or a colour. Name more in data.columns.")
        return _with_named(stars, colours)


def _chained(stars: Stars) -> dict[str, np.ndarray]:
    """Sums along each run of colours in which one ends at the band where the next begins."""
    chained: dict[str, np.ndarray] = {}
    open_runs: list[tuple[str, str, np.ndarray]] = []
    for name in stars.colours:
        if len(ends := re.split(r" ?[-_] ?", name)) == 2:
            values = stars.columns[name]
            open_runs = [(blue, ends[1], total + values) for blue, red, total in open_runs if red == ends[0]]
            chained |= {f"{blue}-{red}": total for blue, red, total in open_runs}
            open_runs.append((ends[0], ends[1], values))
    return chained


class AbsoluteMagnitude(FeatureStep):
    """M = m + 5 + 5 log10(parallax / 1000). A parallax of zero or less gives none.

    Use it only where all classes were drawn from one catalogue: otherwise distance gives the label away.
    """

    band: str = "G"
    """The apparent magnitude."""
    parallax: str = "parallax"
    """The parallax column, in mas."""

    def apply(self, stars: Stars, state: State) -> Stars:
        absolute = stars.column(self.band) - distance_modulus(stars.column(self.parallax))
        return _with_named(stars, {f"M_{self.band}": absolute})


class Deredden(FeatureStep):
    """Subtracts coefficient x E(B-V) from each band. Put it before the steps that use them."""

    column: str = "ebv"
    """The E(B-V) column. A star without a value is flagged and not scored."""
    coefficients: dict[str, float] = Field(default_factory=dict)
    """A / E(B-V) for each band or colour. Gaia's, SDSS's and Pan-STARRS's bands need none."""

    def apply(self, stars: Stars, state: State) -> Stars:
        if stars.features is not None:
            raise InputError("features: deredden comes too late to act. Make it the first step.")
        known = COEFFICIENTS_SDSS if "u" in stars.bands else COEFFICIENTS_GAIA_PS1
        coefficients, reddening = known | self.coefficients, stars.column(self.column)
        names = [*stars.bands, *stars.colours]
        if unknown := [name for name in names if name not in coefficients]:
            raise InputError(
                f"features: deredden has no coefficient for {unknown[0]}. Add it to coefficients."
            )
        corrected = {name: stars.columns[name] - coefficients[name] * reddening for name in names}
        return stars.with_columns(corrected).flag("no_reddening", np.isnan(reddening), fatal=True)


# For Schlegel et al. (1998) E(B-V) and R_V = 3.1: Schlafly & Finkbeiner (2011), and for Gaia,
# Casagrande & VandenBerg (2018).
COEFFICIENTS_SDSS = {"u": 4.239, "g": 3.303, "r": 2.285, "i": 1.698, "z": 1.263}
COEFFICIENTS_GAIA_PS1 = {
    "G": 2.740,
    "BP": 3.374,
    "RP": 2.035,
    "g": 3.172,
    "r": 2.271,
    "i": 1.682,
    "z": 1.322,
    "y": 1.087,
}


def distance_modulus(parallax: np.ndarray) -> np.ndarray:
    """From a parallax in mas; NaN where it is not positive."""
    return 10 - 5 * np.log10(np.where(parallax > 0, parallax, np.nan))


def _with_named(stars: Stars, features: dict[str, np.ndarray]) -> Stars:
    return stars.with_features(list(features), np.array(list(features.values())).T) if features else stars
