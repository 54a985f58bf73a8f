"""Features from magnitudes."""

import re
from collections.abc import Mapping
from itertools import combinations, pairwise
from typing import Any, ClassVar, Literal

import numpy as np
from pydantic import Field

from skysift import FeatureStep, InputError, Stars, State
from skysift.tables import in_unit


class Colours(FeatureStep):
    """Differences of magnitudes. Colours in the file are kept and combined: u-g and g-r also give u-r."""

    in_older_models: ClassVar[Mapping[str, Any]] = {"most_bands": None}

    pairs: Literal["all", "adjacent"] = "all"
    """Whether to use every pair of bands, or only adjacent bands."""
    most_bands: int | None = Field(32, ge=2)
    """With more bands than this, "all" uses adjacent pairs, plus all pairs of this many evenly spaced bands.
    """

    def apply(self, stars: Stars, state: State) -> Stars:
        pairs = self._pairs(stars.bands)
        colours = {f"{blue}-{red}": stars.columns[blue] - stars.columns[red] for blue, red in pairs}
        colours |= {name: stars.columns[name] for name in stars.colours}
        if self.pairs == "all" and (self.most_bands is None or len(stars.colours) < self.most_bands):
            colours |= {name: values for name, values in _chained(stars).items() if name not in colours}
        if not colours:
            raise InputError("features: colours needs two bands or a colour. Name more in data.columns.")
        return stars.with_named_features(colours)

    def _pairs(self, bands: tuple[str, ...]) -> list[tuple[str, str]]:
        if self.pairs == "adjacent":
            return list(pairwise(bands))
        if self.most_bands is None or len(bands) <= self.most_bands:
            return list(combinations(bands, 2))
        spaced = [bands[round(at)] for at in np.linspace(0, len(bands) - 1, self.most_bands)]
        return list(dict.fromkeys([*pairwise(bands), *combinations(spaced, 2)]))


def _chained(stars: Stars) -> dict[str, np.ndarray]:
    """Add up consecutive colours that share a band, so that u-g and g-r give u-r."""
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
    """M = m + 5 + 5 log10(parallax / 1000). The value is missing where the parallax is zero or less.

    Use it only where all classes were drawn from one catalogue. Otherwise distance can leak the label.
    """

    band: str = "G"
    """The apparent magnitude."""
    parallax: str = "parallax"
    """The parallax column. It is in mas, unless its file declares another unit."""

    def apply(self, stars: Stars, state: State) -> Stars:
        place = f"features: absolute-magnitude: {self.parallax}"
        parallax = in_unit(stars.column(self.parallax), stars.units.get(self.parallax, ""), "mas", place)
        absolute = stars.column(self.band) - distance_modulus(parallax)
        return stars.with_named_features({f"M_{self.band}": absolute})


def distance_modulus(parallax: np.ndarray) -> np.ndarray:
    """Return the distance modulus for a parallax in mas, or NaN where the parallax is not positive."""
    return 10 - 5 * np.log10(np.where(parallax > 0, parallax, np.nan))
